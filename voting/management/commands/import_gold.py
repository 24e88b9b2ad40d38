from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from battles.management.base import ArenaCommand, name_argument
from battles.models import Dimension
from infra.lookup import named
from voting.gold.importing import USUAL_COLUMNS, import_gold


class Command(ArenaCommand):
    help = "Import gold tasks: a prompt, two outputs and the known answer in each row."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--dimension", metavar="NAME", type=name_argument, help="the criterion of the answers"
        )
        for role in USUAL_COLUMNS:
            parser.add_argument(f"--{role}-column", metavar="NAME")

    def handle(self, *args: Any, file: Path, dimension: str | None, **options: Any) -> None:
        criterion = named(Dimension.objects.all(), dimension) if dimension else None
        report = import_gold(file, {role: options[f"{role}_column"] for role in USUAL_COLUMNS}, criterion)
        self.stdout.write("\n".join(report.lines()))
