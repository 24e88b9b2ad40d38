"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError, quoted
from ..files import read_bytes
from .rows import HEADER_SEARCH_ROWS, Line, Row, filled_lines, find_header, rows_under

MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 50_000_000
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def read_workbook(path: Path, expected: Collection[str]) -> Iterator[Row]:
    """Read the visible sheet whose header has the most expected names."""
    headed = []
    for sheet in _sheets(path):
        if header := find_header(list(islice(filled_lines(_lines(sheet)), HEADER_SEARCH_ROWS)), expected):
            headed.append((header, sheet))
    if not headed:
        return
    header, sheet = max(headed, key=lambda candidate: candidate[0].matches)
    rivals = [quoted(other.name) for rival, other in headed if rival.matches == header.matches]
    if len(rivals) > 1:
        raise InputError(f"{path}: sheets {', '.join(rivals)} could each be the table; save one to a file")
    yield from rows_under(path, header, _lines(sheet))


def _sheets(path: Path) -> list[CalamineSheet]:
    data = read_bytes(path)
    try:
        _refuse_oversized(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            workbook.get_sheet_by_name(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise InputError(
            f"{path}: not an Excel workbook, or damaged, or locked by a password ({error})"
        ) from None


def _refuse_oversized(path: Path, data: bytes) -> None:
    """Calamine allots memory for every cell up to the last one in use, and aborts if there is too little."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        for name in archive.namelist():
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last is None:
                continue
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
            if columns * int(last[2]) > MAX_CELLS:
                cell = (last[1] + last[2]).decode()
                raise InputError(
                    f"{path}: a sheet reaches cell {cell}, past the limit of {MAX_CELLS:,} cells"
                )


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    # A workbook has only floats, but an id typed as 7 must not become 7.0.
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield line, [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
