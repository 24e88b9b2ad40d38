from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from battles.importing.cards import CardImport, CardOptions
from battles.management.base import ArenaCommand


class Command(ArenaCommand):
    help = (
        "Import models' sizes, context lengths, release dates, prices, links and descriptions from a table."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--skip-unknown", action="store_true", help="pass over models that are not here")
        parser.add_argument("--model-column", metavar="NAME")
        parser.add_argument("--date-format", metavar="FORM", help="such as %%d/%%m/%%Y")
        parser.add_argument("--dry-run", action="store_true", help="show what would be stored")

    def handle(self, *args: Any, file: Path, dry_run: bool, **options: Any) -> None:
        chosen = CardOptions(options["skip_unknown"], options["model_column"], options["date_format"])
        pending = CardImport(file, chosen)
        if dry_run:
            lines = [": ".join(row) for row in pending.preview()]
            lines += [*pending.report.lines(), "Nothing was stored."]
        else:
            lines = pending.save().lines()
        self.stdout.write("\n".join(lines))
