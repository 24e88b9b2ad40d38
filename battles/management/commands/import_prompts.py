from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from battles.importing.prompts import LIST_READINGS, PromptImport, PromptOptions
from battles.management.base import ArenaCommand, name_argument


class Command(ArenaCommand):
    help = "Import prompts from a CSV, TSV, XLSX, JSON or JSON Lines file. It loads whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--set", dest="set_name", metavar="NAME", type=name_argument, required=True)
        parser.add_argument("--category", metavar="NAME", type=name_argument, help="use this for every row")
        parser.add_argument("--approve", action="store_true", help="approve the file's undecided prompts")
        parser.add_argument(
            "--replace",
            action="store_true",
            help="retire changed prompts, and move unanswered ones to their new category",
        )
        parser.add_argument(
            "--lists", choices=LIST_READINGS, help="read a list of texts as one conversation, or as prompts"
        )
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
        for column in ("id", "text", "category", "tags", "attachment", "context"):
            parser.add_argument(f"--{column}-column", metavar="NAME")

    def handle(self, *args: Any, file: Path, dry_run: bool, **options: Any) -> None:
        chosen = PromptOptions(**{field.name: options[field.name] for field in fields(PromptOptions)})
        pending = PromptImport(file, chosen, folder=file.parent)
        report = pending.report if dry_run else pending.save()
        self.stdout.write("\n".join(report.lines()))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
        elif report.added and not chosen.approve:
            self.stdout.write("They are drafts. Approve them in the admin, or run this again with --approve.")
