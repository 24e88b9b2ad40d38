"""A board's ranking."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote_plus

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from humaneval_ratings.leaderboard import RatedModel
from ratings.ledger import LedgerEntry, ledger_by_name
from ratings.pages.addresses import Shown, asked_board
from ratings.pages.csv_files import RATED_COLUMNS, csv_file, rated_cells, wants_csv
from ratings.pages.headline import headline
from ratings.pages.listing import Filters, Order, Sorting
from ratings.pages.navigation import render_board, render_no_board
from ratings.pages.serving import public_page
from ratings.tables import Axis, Line, axis_for, shift

ORDERS: dict[str, Order[RatedModel]] = {
    "raw": Order(lambda model: model.raw.rating),
    "style": Order(lambda model: (model.style_controlled or model.raw).rating),
    "shift": Order(shift),
    "votes": Order(lambda model: model.votes),
    "name": Order(lambda model: model.model.casefold(), descending=False),
}


@dataclass(frozen=True)
class Row:
    name: str
    url: str
    about: str
    exceptions: str
    line: Line


@public_page
def leaderboard(request: HttpRequest) -> HttpResponse:
    if (shown := asked_board(request)) is None:
        return render_no_board(request)
    board = shown.board
    entries = ledger_by_name()
    filters, sorting = Filters.asked(request), Sorting.asked(request, ORDERS)
    models = sorting.apply(
        each for each in board.models if filters.admit(each.model, entries.get(each.model))
    )
    ranked, unranked = ([each for each in models if bool(each.raw.rank) == has] for has in (True, False))
    if wants_csv(request):
        return _csv(shown, ranked + unranked, entries)
    axis = axis_for(board.models)
    context = {
        "headline": headline(shown),
        "axis": axis,
        "matches": len(models),
        "ranked": board_rows(shown, ranked, axis, entries),
        "unranked": board_rows(shown, unranked, axis, entries),
        "csv_url": shown.url(**filters.query, **sorting.query, format="csv"),
        "compare_url": shown.url("compare"),
        "clear_url": shown.url(),
        **filters.form(entries.get(each.model) for each in board.models),
        **sorting.form(partial(shown.url, **filters.query)),
    }
    return render_board(request, "leaderboard", shown, context, **filters.query, **sorting.query)


def board_rows(
    shown: Shown, models: list[RatedModel], axis: Axis, entries: Mapping[str, LedgerEntry]
) -> list[Row]:
    stem = shown.url("model") + "&name="
    return [
        Row(
            model.model,
            stem + quote_plus(model.model),
            about(entry := entries.get(model.model)),
            " ".join(entry.exceptions) if entry else "",
            shown.line(model, axis),
        )
        for model in models
    ]


def about(entry: LedgerEntry | None) -> str:
    facts = (entry.maker, entry.licence, _("retired") if entry.retired else "") if entry else ()
    return " · ".join(fact for fact in facts if fact)


def _csv(shown: Shown, models: list[RatedModel], entries: Mapping[str, LedgerEntry]) -> HttpResponse:
    board = shown.board
    origin = {
        "round": board.round,
        "category": board.category,
        "dimension": board.dimension,
        "modality": board.modality,
        "majority": board.majority,
        "imported_from": "; ".join(source.name for source in shown.sources),
        "snapshot": shown.published.name,
    }

    def cells(model: RatedModel) -> list[object]:
        entry = entries.get(model.model)
        facts = (entry.maker, entry.licence, " ".join(entry.exceptions)) if entry else ("", "", "")
        return [model.model, *rated_cells(model), *facts, *origin.values()]

    header = ["model", *RATED_COLUMNS, "maker", "licence", "exceptions", *origin]
    return csv_file(f"leaderboard {shown.published.name} {board.title}", header, map(cells, models))
