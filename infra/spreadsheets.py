"""CSV files that a spreadsheet opens as UTF-8, and in which it runs no formula."""

import csv
import io
from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from humaneval_ratings.formulas import guarded


def csv_bytes(rows: Iterable[Iterable[object]], dialect: str = "excel") -> bytes:
    text = io.StringIO()
    csv.writer(text, dialect).writerows(map(guarded, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def csv_response(name: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.csv") or ""}
    return HttpResponse(csv_bytes(rows), "text/csv; charset=utf-8", headers=headers)
