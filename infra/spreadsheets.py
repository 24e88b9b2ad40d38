"""CSV files that a spreadsheet opens as UTF-8, and in which it runs no formula."""

import csv
import io
import re
from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

# A cell that only looks guarded is guarded too, so that one apostrophe can always be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")


def csv_bytes(rows: Iterable[Iterable[object]], dialect: str = "excel") -> bytes:
    text = io.StringIO()
    csv.writer(text, dialect).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def csv_response(name: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.csv") or ""}
    return HttpResponse(csv_bytes(rows), "text/csv; charset=utf-8", headers=headers)


def unguarded(cell: object) -> object:
    """A cell of such a file, as it was before."""
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
