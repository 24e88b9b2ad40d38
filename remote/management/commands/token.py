from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from battles.management.base import ArenaCommand, name_argument
from infra.lookup import named
from remote.models import Token
from remote.tokens import USUAL_DAYS, issue


class Command(ArenaCommand):
    help = "Print a new token, with which a program can do what that member of staff can."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", type=name_argument)
        parser.add_argument(
            "--name", type=name_argument, default="From the command line", help="what it is for"
        )
        parser.add_argument(
            "--days", type=int, default=USUAL_DAYS, help=f"how long it lasts (default: {USUAL_DAYS})"
        )
        parser.add_argument(
            "--read-only", action="store_true", help="it can look and download, and change nothing"
        )

    def handle(
        self, *args: Any, username: str, name: str, days: int, read_only: bool, **options: Any
    ) -> None:
        user = named(User.objects.all(), username, field="username", hint=False)
        self.stdout.write(issue(Token(user=user, name=name[:50], read_only=read_only), days))
