from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from battles.importing.outputs import OutputImport, OutputOptions
from battles.management.base import ArenaCommand, name_argument


class Command(ArenaCommand):
    help = "Import models' answers to the prompts of a set. The files load whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
        parser.add_argument("--set", dest="set_name", metavar="NAME", type=name_argument, required=True)
        parser.add_argument("--model", metavar="NAME", type=name_argument, help="use this for every row")
        parser.add_argument("--replace", action="store_true", help="replace outputs whose text has changed")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
        for column in ("prompt", "model", "text"):
            parser.add_argument(f"--{column}-column", metavar="NAME")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        chosen = OutputOptions(**{field.name: options[field.name] for field in fields(OutputOptions)})
        pending = OutputImport(files, chosen)
        report = pending.report if dry_run else pending.save()
        self.stdout.write("\n".join(report.lines()))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
