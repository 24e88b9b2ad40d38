"""One line of progress, on a terminal only."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Show = Callable[[str], None]


@contextmanager
def status_line() -> Iterator[Show]:
    on_terminal = sys.stderr is not None and sys.stderr.isatty()

    def show(text: str) -> None:
        if on_terminal:
            plain = "".join(each if each.isprintable() else " " for each in text)
            sys.stderr.write(f"\r\x1b[K{plain[: shutil.get_terminal_size().columns - 1]}")
            sys.stderr.flush()

    try:
        yield show
    finally:
        show("")


def megabytes(done: int, total: int) -> str:
    return f"{done / 1e6:,.1f} of {total / 1e6:,.1f} MB"
