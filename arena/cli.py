"""The `arena` command."""

import atexit
import gc
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError, connection


def main() -> None:
    atexit.register(gc.freeze)  # or the collector takes all of Django apart, for a quarter of a start
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "arena.settings")
    try:
        import arena.celery  # noqa: F401  (reads the settings, so a bad one is reported here)
    except ImproperlyConfigured as error:
        sys.exit(f"arena: {error}")
    try:
        execute_from_command_line(["arena", *sys.argv[1:]])
    except OperationalError as error:
        if connection.connection is not None:
            raise
        from arena.checks import unreachable_database

        sys.exit(f"arena: {unreachable_database(error)}")
