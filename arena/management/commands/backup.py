from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from arena.backup.making import back_up
from humaneval_ratings.errors import EngineError


class Command(BaseCommand):
    help = "Write the database, the files and the secret key into one file, while voting goes on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as arena.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            contents = back_up(file, self.stdout.write)
        except EngineError as error:
            raise CommandError(error) from error
        self.stdout.write(f"Wrote {contents.summary} to {file}. It holds secrets: keep it private.")
