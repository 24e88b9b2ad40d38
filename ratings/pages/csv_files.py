"""Pages as CSV files."""

import csv
from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from battles.spreadsheets import inert
from humaneval_ratings.leaderboard import Estimate, RatedModel
from ratings.pages.addresses import choice

ESTIMATE_COLUMNS = Estimate.__struct_fields__
RATED_COLUMNS = (
    *(f"{kind}_{name}" for kind in ("raw", "style_controlled") for name in ESTIMATE_COLUMNS),
    *("shift", "votes", "provisional", "connected", "separated"),
)


def wants_csv(request: HttpRequest) -> bool:
    return choice(request, "format", ("html", "csv"), "html") == "csv"


def csv_file(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    response = HttpResponse("\N{BYTE ORDER MARK}", content_type="text/csv; charset=utf-8")  # for Excel
    response["Content-Disposition"] = content_disposition_header(True, f"{slugify(title)[:100]}.csv") or ""
    csv.writer(response).writerows(map(_cell, row) for row in (header, *rows))
    return response


def rated_cells(model: RatedModel) -> list[object]:
    """The numbers of leaderboard.json, under RATED_COLUMNS."""
    raw, styled = model.raw, model.style_controlled
    return [
        *(getattr(estimate, name, None) for estimate in (raw, styled) for name in ESTIMATE_COLUMNS),
        styled and round(styled.rating - raw.rating, 2),
        *(model.votes, model.provisional, model.connected, model.separated),
    ]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return inert(value) if isinstance(value, str) else value
