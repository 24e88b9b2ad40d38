from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from arena.backup.archive import checked_archive, dump_settings
from arena.backup.restoring import restore
from arena.environment import text
from humaneval_ratings.errors import EngineError


class Command(BaseCommand):
    help = "Fill an empty arena from a backup, on either database and either file store."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `arena backup`")
        parser.add_argument(
            "--check", action="store_true", help="only read it through, to see that it is whole"
        )

    def handle(self, *args: Any, file: Path, check: bool, **options: Any) -> None:
        try:
            self._check(file) if check else self._restore(file)
        except (EngineError, OSError) as error:
            raise CommandError(error) from error

    def _check(self, file: Path) -> None:
        with checked_archive(file) as (_, contents):
            self.stdout.write(
                f"{file} is whole: {contents.summary}, as of {contents.made:%Y-%m-%d %H:%M} UTC."
            )

    def _restore(self, file: Path) -> None:
        contents = restore(file, self.stdout.write)
        self.stdout.write("Restored.")
        for name, here in dump_settings().items():
            if (there := contents.settings.get(name, here)) != here:
                self.stdout.write(f"{name} was {there} and is now {here}. Set it back to get the same dumps.")
        key_file = settings.ARENA_DATA_DIR / "secret_key"
        given = text("ARENA_SECRET_KEY")
        if given != key_file.read_text() and (given or connection.vendor == "postgresql"):
            self.stdout.write(
                f"To keep everyone signed in, set ARENA_SECRET_KEY to what is now in {key_file}."
            )
