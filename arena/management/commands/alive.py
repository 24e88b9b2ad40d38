from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from arena.health import ROLES, has_pulse


class Command(BaseCommand):
    help = "A health check: fail unless this host's worker or beat has lately reached the broker."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=ROLES)

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if not has_pulse(role):
            raise CommandError(f"No {role} on this host has reached the broker lately.")
        self.stdout.write("ok")
