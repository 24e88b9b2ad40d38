"""Pages as CSV files."""

from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.text import slugify

from humaneval_ratings.leaderboard import Estimate, RatedModel
from infra.spreadsheets import csv_response
from ratings.pages.addresses import choice
from ratings.pages.meetings import Forecast

ESTIMATE_COLUMNS = Estimate.__struct_fields__
RATED_COLUMNS = (
    *(f"{kind}_{name}" for kind in ("raw", "style_controlled") for name in ESTIMATE_COLUMNS),
    *("shift", "votes", "provisional", "connected", "separated"),
)
VERDICT_COLUMNS = ("expected_lower", "expected_upper", "verdict")


def wants_csv(request: HttpRequest) -> bool:
    return choice(request, "format", ("html", "csv"), "html") == "csv"


def csv_file(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    return csv_response(slugify(title)[:100], (header, *rows))


def rated_cells(model: RatedModel) -> list[object]:
    """The numbers of leaderboard.json, under RATED_COLUMNS."""
    raw, styled = model.raw, model.style_controlled
    return [
        *(getattr(estimate, name, None) for estimate in (raw, styled) for name in ESTIMATE_COLUMNS),
        styled and round(styled.rating - raw.rating, 2),
        *(model.votes, model.provisional, model.connected, model.separated),
    ]


def verdict_cells(forecast: Forecast | None) -> list[object]:
    """Under VERDICT_COLUMNS. The bounds are empty where there was no test."""
    if not (forecast and forecast.difference and (rate := forecast.difference.win_rate)):
        return [None, None, "unclear"]
    return [rate.lower, rate.upper, forecast.verdict]
