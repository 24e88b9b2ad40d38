from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from battles.management.base import ArenaCommand, language_argument, name_argument
from battles.translating.importing import import_translations


class Command(ArenaCommand):
    help = "Import translations of a set's prompts, from a table with their ids."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--set", dest="set_name", metavar="NAME", type=name_argument, required=True)
        parser.add_argument("--language", metavar="TAG", help="default: the file's name, as in de.jsonl")
        parser.add_argument("--machine-made", action="store_true", help="tell voters so")
        parser.add_argument("--id-column", metavar="NAME")
        parser.add_argument("--text-column", metavar="NAME")

    def handle(self, *args: Any, file: Path, set_name: str, language: str | None, **options: Any) -> None:
        more = {name: options[name] for name in ("machine_made", "id_column", "text_column")}
        remedy = "" if language else "That is the file's name. Give the language with --language."
        tag = language_argument(language or file.stem, remedy)
        report = import_translations(file, set_name, tag, **more)
        self.stdout.write("\n".join(report.lines()))
