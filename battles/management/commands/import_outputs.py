from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from battles.importing.media import MediaImport
from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions
from battles.management.base import ArenaCommand, name_argument


class Command(ArenaCommand):
    help = (
        "Import models' answers to the prompts of a set: text from tables, or pictures, sound and video from "
        "folders laid out as <prompt id>/<model>.<ext>. The files load whole or not at all."
    )

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # This --settings displaces Django's own, which `arena` has no use for: it has loaded its settings.
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **kwargs)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE_OR_FOLDER", type=Path, nargs="+")
        parser.add_argument("--set", dest="set_name", metavar="NAME", type=name_argument, required=True)
        parser.add_argument("--model", metavar="NAME", type=name_argument, help="use this for every row")
        parser.add_argument(
            "--settings", metavar="NAME", type=name_argument, help="the generation settings that were used"
        )
        parser.add_argument("--replace", action="store_true", help="replace outputs that have changed")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
        for column in ("prompt", "model", "text"):
            parser.add_argument(f"--{column}-column", metavar="NAME")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        chosen = OutputOptions(**{field.name: options[field.name] for field in fields(OutputOptions)})
        folders = [path for path in files if path.is_dir()]
        if folders and (other := next((path for path in files if path not in folders), None)):
            raise CommandError(f"{other} is not a folder. Import folders and tables in separate commands.")
        pending = MediaImport(folders, chosen) if folders else OutputImport(files, chosen)
        report = pending.report if dry_run else pending.save()
        self.stdout.write("\n".join(report.lines()))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
