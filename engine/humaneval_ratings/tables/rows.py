"""Rows, column names, and finding the header in a grid of cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from ..errors import InputError, quoted

MAX_ROW_LENGTH = 1 << 24
HEADER_SEARCH_ROWS = 30
_TITLE_LINES = 3

Line = tuple[int, Sequence[object]]


@dataclass(frozen=True, slots=True)
class Row:
    """`line` is where the row starts. A `short` row ended early, and its missing cells are None.

    `names` are the columns as they were written, from which `column_key` made the keys of `cells`.
    """

    line: int
    cells: dict[str, object]
    short: bool = False
    names: Collection[object] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Header:
    line: int
    width: int
    matches: int
    first_match: int = 0  # the earliest line with an expected name, which may have been a title


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """A column's name as it is compared: `Model A` and `model-a` are both `model_a`."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled_lines(lines: Iterable[Line]) -> Iterator[Line]:
    return ((line, cells) for line, cells in lines if not all(map(is_blank, cells)))


def find_header(lines: Sequence[Line], expected: Collection[str]) -> Header | None:
    """The first line with an expected name or, failing any, the first that is as wide as most are."""
    headers = [
        Header(line, _width(cells), len(set(_keys(cells)).intersection(expected))) for line, cells in lines
    ]
    for position, first in enumerate(headers):
        if first.matches:
            # A title may itself be a column's name. Then a wider line that is mostly names soon follows.
            later = headers[position + 1 : position + 1 + _TITLE_LINES]
            rivals = [rival for rival in later if first.width < rival.width <= 2 * rival.matches]
            padded = len(lines[position][1]) > first.width  # as a spreadsheet saves a title
            best = max([*rivals, first] if padded else [first, *rivals], key=lambda header: header.matches)
            return replace(best, first_match=first.line)
    widths = Counter(header.width for header in headers)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    return next((header for header in headers if header.width >= usual), None)


def rows_under(path: Path, header: Header, lines: Iterable[Line]) -> Iterator[Row]:
    remaining = (line for line in filled_lines(lines) if line[0] >= header.line)
    _, names = next(remaining)
    keys = _keys(names)
    _refuse_repeats(path, header.line, keys)
    for line, cells in remaining:
        if not all(map(is_blank, cells[len(keys) :])):
            cause = f"{len(cells)} cells under a header of {len(keys)}; quote text that holds the separator"
            raise InputError.at(path, line, cause)
        if header.width > 1 and cells == names:
            continue  # Files that were joined end to end repeat their header.
        by_key = {key: cell for key, cell in zip_longest(keys, cells) if key}
        yield Row(line, by_key, len(cells) < len(keys), names)


def keyed_row(path: Path, line: int, fields: Mapping[str, object]) -> Iterator[Row]:
    """The row for a record that names its own fields, unless it is empty."""
    cells = {column_key(name): value for name, value in fields.items()}
    if len(cells) < len(fields):
        _refuse_repeats(path, line, _keys(list(fields)))
    if not all(map(is_blank, cells.values())):
        yield Row(line, cells, names=fields.keys())


def _width(cells: Sequence[object]) -> int:
    """The number of cells up to the last that is filled."""
    return max((place for place, cell in enumerate(cells, start=1) if not is_blank(cell)), default=0)


def _keys(names: Sequence[object]) -> list[str]:
    return [column_key(str(name)) for name in names]


def _refuse_repeats(path: Path, line: int, keys: list[str]) -> None:
    for key, count in Counter(keys).items():
        if key and count > 1:
            raise InputError.at(path, line, f"there are {count} columns named {quoted(key)}")
