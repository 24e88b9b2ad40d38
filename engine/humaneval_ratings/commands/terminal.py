"""Tables and progress. Names come from strangers' files, so nothing here interprets them."""

import argparse
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len

MAX_LISTED = 20


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot move the cursor or start a line."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(text: str = "") -> None:
    print(printable(text))


def say_some(lines: Sequence[str], rest: str = "") -> None:
    for line in lines[:MAX_LISTED]:
        say(f"  {line}")
    if len(lines) > MAX_LISTED:
        say(f"  ... and {len(lines) - MAX_LISTED:,} more{rest}")


def say_table(rows: Sequence[Sequence[str]], *, left: Collection[int], indent: str = "") -> None:
    """Print aligned columns, to the right unless their numbers are in `left`. No cell is ever cut short."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [
            cell + gaps[column] if column in left else gaps[column] + cell for column, cell in enumerate(row)
        ]
        print(indent + "  ".join(padded).rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str, total: float | None = 1) -> Iterator[Callable[[float], None] | None]:
    """Yield a function that advances a bar, or None off a terminal. Without a total, it counts rows."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    done = TaskProgressColumn() if total else "{task.completed:,.0f}"
    with Progress(
        label, BarColumn(), done, TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda step: bar.advance(task, step)


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="cores to use (default: all, up to 4); never changes the result",
    )
