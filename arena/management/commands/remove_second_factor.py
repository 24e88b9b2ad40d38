from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management import CommandError

from battles.management.base import ArenaCommand, name_argument


class Command(ArenaCommand):
    help = "Remove the authenticator app and recovery codes of someone who has lost both."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", type=name_argument)

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        removed, _ = Authenticator.objects.filter(user__username=username).delete()
        if not removed:
            raise CommandError(f"No account named {username!r} has a second factor.")
        self.stdout.write(f"{username} can now sign in with the password alone.")
