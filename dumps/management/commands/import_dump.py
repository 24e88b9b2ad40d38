from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from battles.management.base import ArenaCommand, name_argument
from dumps.history import HistoryReport, import_history

PROGRESS_EVERY = 50_000


class Command(ArenaCommand):
    help = "Import battles.jsonl and votes.jsonl from a folder, as history with boards of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument("--source", metavar="NAME", type=name_argument, help="default: the folder's name")
        parser.add_argument("--credit", default="", metavar="TEXT", help="shown with the source's boards")
        parser.add_argument(
            "--into-open-arena", action="store_true", help="mix rows without a round with this site's votes"
        )
        parser.add_argument(
            "--reweigh", action="store_true", help="let the vote-quality pipeline replace the votes' weights"
        )
        parser.add_argument(
            "--replace", action="store_true", help="first remove the votes that the source has"
        )

    def handle(self, *args: Any, folder: Path, source: str | None, **options: Any) -> None:
        try:
            source = source or name_argument(folder.resolve().name)
        except ArgumentTypeError:
            raise CommandError("The folder's name cannot name a source. Give one with --source.") from None
        report = import_history(
            folder,
            source,
            credit=options["credit"],
            into_open_arena=options["into_open_arena"],
            reweigh=options["reweigh"],
            replace=options["replace"],
            progress=self._show_progress,
        )
        self.stdout.write(
            f"{source}: {report.battles_read:,} battles read, {report.battles_added:,} added; "
            f"{report.votes_read:,} votes read, {report.votes_added:,} added."
        )
        for given, stored in report.respelled.items():
            self.stdout.write(f"The model {given!r} was read as {stored!r}.")
        if report.votes_removed:
            self.stdout.write(f"They replace its {report.votes_removed:,} earlier votes.")
        if report.votes_absent:
            self.stdout.write(
                f"The source keeps {report.votes_absent:,} earlier votes that these files lack. If they are "
                "the same votes, converted another way, they now count twice: run this again with --replace."
            )
        if report.reweighed:
            self.stdout.write(
                "The vote-quality pipeline weighs all of this source's votes, at each publication."
            )
        if report.votes_added:
            self.stdout.write("They reach the leaderboard tonight, or now with `arena publish`.")

    def _show_progress(self, report: HistoryReport) -> None:
        if (report.votes_read or report.battles_read) % PROGRESS_EVERY == 0:
            self.stderr.write(f"{report.battles_read:,} battles, {report.votes_read:,} votes", str)
