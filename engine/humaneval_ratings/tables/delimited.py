"""CSV and its relatives, with the separator told from the header."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .rows import HEADER_SEARCH_ROWS, MAX_ROW_LENGTH, Header, Line, Row, filled_lines, find_header, rows_under
from .text import text_lines

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')
_LONE_QUOTE = re.compile(r'[^"]"[^"]')

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))


def read_delimited(path: Path, expected: Collection[str]) -> Iterator[Row]:
    with closing(text_lines(path)) as lines:
        declared = _DECLARATION.fullmatch(next(lines, ""))
    skip = 1 if declared else 0
    candidates = []
    for separator in declared[1] if declared else _SEPARATORS:
        opening = _opening(path, separator, skip)
        header = find_header(opening, expected)
        if header and (header.matches or _is_regular(opening, header)):
            candidates.append((header, separator, dict(opening)[header.line]))
    if not candidates:
        for _ in _lines(path, _SEPARATORS[0], skip):
            pass  # Nothing could be read: the file is empty, or this raises the reason.
        return
    header, separator, names = max(candidates, key=lambda candidate: _merit(candidate[0]))
    if len(names) == 1:
        separator = _NO_SEPARATOR  # In a single column, a comma is part of the text.
    spaced = len(names) > 1 and all(str(name).startswith(" ") for name in names[1:])
    skip = header.line - 1
    tabbed = separator == "\t" or (len(names) == 1 and ".csv" not in path.name.lower())
    bare = tabbed and _has_bare_quotes(path, separator, skip, len(names))
    yield from rows_under(path, header, _lines(path, separator, skip, spaced=spaced, strict=True, bare=bare))


def _has_bare_quotes(path: Path, separator: str, skip: int, width: int) -> bool:
    """TSV has no quoting, but spreadsheets save it with CSV's. Which of the two is this?"""
    lone = False  # a quote inside a cell, which quoting would have doubled
    unpaired = False  # as on the first and last line of a quoted cell
    one_row_a_line = width > 1
    with closing(text_lines(path)) as lines:
        for line in islice(lines, skip, None):
            cells = line.rstrip("\r\n").split(separator)
            one_row_a_line &= len(cells) == width or not line.strip()
            for cell in cells if '"' in line else ():
                if _QUOTED_CELL.fullmatch(cell) and '"' in cell[1:-1]:
                    return False  # only a program writes them so
                lone |= bool(_LONE_QUOTE.search(cell.strip()))
                unpaired |= cell.count('"') % 2 == 1
    if not unpaired:
        return lone
    return one_row_a_line and (lone or _breaks_quoting(path, separator, skip))


def _breaks_quoting(path: Path, separator: str, skip: int) -> bool:
    try:
        deque(_lines(path, separator, skip, strict=True), maxlen=0)
    except InputError:
        return True
    return False


def _merit(header: Header) -> tuple[int, ...]:
    """The earliest match wins, because the wrong separator can find names inside a cell further down."""
    if header.matches:
        return 1, -header.first_match, header.matches, header.width
    return 0, header.width, -header.line


def _is_regular(opening: list[Line], header: Header) -> bool:
    """Whether the lines from the header down split alike, as they do only with the right separator."""
    widths = [len(cells) for line, cells in opening if line >= header.line]
    return widths.count(widths[0]) >= len(widths) / 2


def _opening(path: Path, separator: str, skip: int) -> list[Line]:
    lines: list[Line] = []
    # The wrong separator can make nonsense of the quotes. A real fault is met again in the full reading.
    with suppress(InputError):
        for line in islice(filled_lines(_lines(path, separator, skip)), HEADER_SEARCH_ROWS):
            lines.append(line)
    return lines


def _lines(
    path: Path, separator: str, skip: int, *, spaced: bool = False, strict: bool = False, bare: bool = False
) -> Iterator[Line]:
    with closing(text_lines(path)) as lines:
        reader = csv.reader(
            islice(lines, skip, None),
            delimiter=separator,
            skipinitialspace=spaced,
            strict=strict,
            quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        )
        start = skip + 1
        try:
            for cells in reader:
                yield start, cells
                start = skip + reader.line_num + 1
        except csv.Error as error:
            raise InputError.at(path, start, _cause(error)) from None


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_ROW_LENGTH:,} characters, or a quote is never closed"
    if "end of data" in str(error):
        return "a quote is never closed; is the file cut off?"
    return 'text follows a closing quote; put the whole cell in quotes, and write each quote inside it as ""'
