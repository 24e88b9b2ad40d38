"""Measuring a workbook before calamine loads it, which takes memory without limit and aborts without it."""

import io
import re
import zipfile
from pathlib import Path
from typing import IO
from xml.parsers import expat

from ..errors import InputError
from .unpacking import FREE_REPEATED_BYTES, most_unpacked, too_large

MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 50_000_000
# Calamine allots every cell up to the last that is filled, and a stray one can be a million rows down.
FREE_CELLS = 2_000_000
CELLS_PER_FILLED_CELL = 10
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,10})")


def check_workbook(path: Path, data: bytes) -> None:
    """Raises InputError past a limit, and the errors of zipfile and expat for a damaged file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limit = min(most_unpacked(path), MAX_UNPACKED_BYTES)
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise too_large(path, limit)
        names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
        if not any(name.lower().endswith("workbook.xml") for name in names):
            raise zipfile.BadZipFile("it has no workbook.xml")
        survey = _Survey(path)
        for name in sorted(names, key=lambda name: not name.lower().endswith("sharedstrings.xml")):
            with archive.open(name) as member:
                survey.read(member)
    survey.check_cells()


class _Survey:
    """Counts the text that the cells hold, and the cells that the sheets span."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text_limit = most_unpacked(path, FREE_REPEATED_BYTES)
        self._shared_lengths: list[int] = []
        self._text = 0
        self._filled = 0
        self._spans: list[tuple[int, str]] = []  # each sheet's number of cells, and its last filled one

    def read(self, member: IO[bytes]) -> None:
        self._row = self._column = self._last_row = self._last_column = 0
        self._last_cell = self._cell = self._value = ""
        self._length = 0
        self._is_shared = False
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler = self._open
        parser.CharacterDataHandler = self._take_text
        parser.EndElementHandler = self._close
        parser.ParseFile(member)
        self._spans.append((self._last_row * self._last_column, self._last_cell))

    def check_cells(self) -> None:
        limit = min(FREE_CELLS + CELLS_PER_FILLED_CELL * self._filled, MAX_CELLS)
        if sum(cells for cells, _ in self._spans) > limit:
            raise InputError(
                f"{self._path}: a sheet reaches cell {max(self._spans)[1]}, "
                f"past the limit of {limit:,} cells; delete what lies outside the table"
            )

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        match name.rpartition(" ")[2]:
            case "row":
                given = attributes.get("r", "")
                self._row = int(given[:10]) if given.isdecimal() else self._row + 1
                self._column = 0
            case "c":
                self._column += 1
                self._cell = attributes.get("r", "").upper()
                if reference := _REFERENCE.match(self._cell):
                    self._column = _column_number(reference[1])
                    self._row = int(reference[2])
                self._is_shared = attributes.get("t") == "s"
                self._value = ""
                self._length = 0
            case "si":
                self._length = 0

    def _take_text(self, text: str) -> None:
        self._length += len(text.encode())
        self._value = text

    def _close(self, name: str) -> None:
        match name.rpartition(" ")[2]:
            case "si":
                self._shared_lengths.append(self._length)
            case "v" if self._is_shared and self._value.strip().isdecimal():
                place = int(self._value[:20])
                self._length = sum(self._shared_lengths[place : place + 1])
                self._count_cell()
            case "v" | "is":
                self._count_cell()

    def _count_cell(self) -> None:
        self._filled += 1
        self._text += self._length
        if self._text > self._text_limit:
            raise too_large(self._path, self._text_limit)
        if self._row >= self._last_row or self._column > self._last_column:
            self._last_cell = self._cell[:20]
        self._last_row = max(self._last_row, self._row)
        self._last_column = max(self._last_column, self._column)


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
