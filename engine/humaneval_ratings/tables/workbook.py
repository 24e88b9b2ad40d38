"""Excel workbooks."""

import io
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError, quoted
from ..files import read_bytes
from .rows import HEADER_SEARCH_ROWS, Line, Row, filled_lines, find_header, rows_under
from .workbook_size import check_workbook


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
        check_workbook(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            workbook.get_sheet_by_name(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (zipfile.BadZipFile, zlib.error, ExpatError, CalamineError) as error:
        raise InputError(
            f"{path}: not an Excel workbook, or damaged, or locked by a password ({error})"
        ) from None


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    # A workbook has only floats, but an id typed as 7 must not become 7.0.
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield line, [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
