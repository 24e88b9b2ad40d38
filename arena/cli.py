"""The `arena` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "arena.settings")
    try:
        import arena.celery  # noqa: F401  (reads the settings, so a bad one is reported here)
    except ImproperlyConfigured as error:
        sys.exit(f"arena: {error}")
    execute_from_command_line(["arena", *sys.argv[1:]])
