from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from battles.importing.choosing import read_outputs
from battles.importing.pending import OutputOptions, PendingOutputs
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
        parser.add_argument(
            "--unreleased", action="store_true", help="keep its new models secret, for private rounds alone"
        )
        wide = parser.add_argument_group("a table with a column of prompts and one of answers for each model")
        wide.add_argument("--wide", action="store_true", help="read it so, and make its prompts too")
        wide.add_argument("--approve", action="store_true", help="approve its undecided prompts")
        wide.add_argument(
            "--ignore-column", action="append", default=[], metavar="NAME", help="a column that is no model's"
        )
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
        for column in ("prompt", "model", "text"):
            parser.add_argument(f"--{column}-column", metavar="NAME")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        pending = self._read(files, options)
        report = pending.report if dry_run else pending.save()
        self.stdout.write("\n".join(report.lines()))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
        elif report.of_prompts and report.of_prompts.added and not options["approve"]:
            self.stdout.write(
                "The prompts are drafts. Approve them in the admin, or run this with --approve."
            )

    def _read(self, files: list[Path], options: dict[str, Any]) -> PendingOutputs:
        given = {field.name: options[field.name] for field in fields(OutputOptions) if field.name in options}
        return read_outputs(
            files,
            OutputOptions(**given),
            wide=options["wide"],
            approve=options["approve"],
            ignore=options["ignore_column"],
        )
