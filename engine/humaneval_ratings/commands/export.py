"""Write a dump's battles with their texts, as preference pairs or as one flat table."""

import argparse
from pathlib import Path

from .terminal import counted, progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a dump")
    parser.add_argument(
        "--as",
        dest="shape",
        choices=("preferences", "battles"),
        required=True,
        help="chosen and rejected chats for each decided battle, or every battle with its tallies",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", required=True, help="a name that ends in .jsonl, .csv or .parquet"
    )


def run(options: argparse.Namespace) -> int:
    from ..export import export_table

    with progress_bar("Battles read", total=None) as progress:
        exported = export_table(options.folder, options.out, options.shape, progress=progress)
    say(f"Wrote {counted(exported.rows, 'row')} to {options.out}")
    for reason, count in exported.left_out.items():
        say(f"Left out {counted(count, 'battle')} with {reason}")
    return 0
