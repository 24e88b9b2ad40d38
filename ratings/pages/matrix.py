"""The leading models against each other."""

import math
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from ratings import notation
from ratings.ledger import ledger_by_name
from ratings.pages.addresses import Shown, asked_board, choice
from ratings.pages.csv_files import VERDICT_COLUMNS, csv_file, verdict_cells, wants_csv
from ratings.pages.listing import Filters
from ratings.pages.meetings import Meeting
from ratings.pages.navigation import render_board, render_no_board
from ratings.pages.serving import public_page
from ratings.tallies import Record, tallies_on

SIZES = ("6", "12", "20", "30")
RATES = {"observed": gettext_lazy("Observed"), "expected": gettext_lazy("Expected")}
SHADES_EACH_WAY = 4
SHADE_WIDTH = 0.1


@dataclass(frozen=True)
class Cell:
    url: str
    text: str
    count: str
    shade: str
    verdict: str = ""  # only where it is clear


@public_page
def matrix(request: HttpRequest) -> HttpResponse:
    if (shown := asked_board(request)) is None:
        return render_no_board(request)
    size, rates = choice(request, "top", SIZES, "12"), choice(request, "rates", RATES, "observed")
    filters = Filters.asked(request)
    entries = ledger_by_name()
    matching = [each for each in shown.board.models if filters.admit(each.model, entries.get(each.model))]
    models = sorted(matching, key=lambda model: model.raw.rank is None)[: int(size)]
    tallies = tallies_on(shown.published, shown.board, [each.model for each in models])
    grid = [
        [Meeting.of(shown, each, opponent, tallies.get(each.model)) for opponent in models] for each in models
    ]
    if wants_csv(request):
        return _csv(shown, [each for row in grid for each in row if each.model is not each.opponent])
    kept = filters.query | {"top": size, "rates": rates}
    stem = shown.url("compare")
    context = {
        "rows": [
            (model, shown.url("model", name=model.model), [_cell(each, rates, stem) for each in row])
            for model, row in zip(models, grid, strict=True)
        ],
        "counted": bool(tallies),
        "matches": len(matching),
        "top": size,
        "sizes": SIZES,
        "rates": rates,
        "rate_options": RATES,
        "csv_url": shown.url("matrix", **kept, format="csv"),
        "clear_url": shown.url("matrix"),
        **filters.form(entries.get(each.model) for each in shown.board.models),
    }
    return render_board(request, "matrix", shown, context, **kept)


def _cell(meeting: Meeting, rates: str, stem: str) -> Cell | None:
    if meeting.model is meeting.opponent:
        return None
    url = f"{stem}&{urlencode({'a': meeting.model.model, 'b': meeting.opponent.model})}"
    result = meeting.record if rates == "observed" else meeting.raw
    if result is None:
        return Cell(url, "", "", "")
    count = notation.whole(result.total) if isinstance(result, Record) else ""
    text = notation.percent(result.score)
    side = "a" if result.score > 0.5 else "b"
    if meeting.verdict != side or result.score == 0.5:
        return Cell(url, text, count, "level")
    steps = min(math.ceil(abs(result.score - 0.5) / SHADE_WIDTH), SHADES_EACH_WAY)
    return Cell(url, text, count, f"{'up' if side == 'a' else 'down'}{steps}", meeting.label)


def _csv(shown: Shown, meetings: list[Meeting]) -> HttpResponse:
    def cells(meeting: Meeting) -> list[object]:
        record, forecast = meeting.record, meeting.raw
        counts = (record.wins, record.ties, record.losses) if record else (0, 0, 0)
        scores = (each and round(each.score, 4) for each in (record, forecast))
        return [
            meeting.model.model,
            meeting.opponent.model,
            *counts,
            *scores,
            shown.published.name,
            *verdict_cells(forecast),
        ]

    header = [
        "model",
        "opponent",
        "wins",
        "ties",
        "losses",
        "observed",
        "expected",
        "snapshot",
        *VERDICT_COLUMNS,
    ]
    return csv_file(f"win rates {shown.published.name} {shown.board.title}", header, map(cells, meetings))
