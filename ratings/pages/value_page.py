"""A board's ratings against what its models cost, or how large they are."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ratings.cards import NO_CARD
from ratings.ledger import LedgerEntry, ledger_by_name
from ratings.pages import card_figures
from ratings.pages.addresses import Shown, asked_board, choice
from ratings.pages.boards import Row, board_rows
from ratings.pages.card_filters import asked_cards, card_menus, card_query
from ratings.pages.listing import Filters
from ratings.pages.meetings import Meeting
from ratings.pages.navigation import Link, render_board, render_no_board
from ratings.pages.serving import public_page
from ratings.pages.value_chart import Offer, by_cost, frontier, value_chart
from ratings.tables import axis_for


@dataclass(frozen=True)
class Measure:
    tab: str
    title: str
    cell: Callable[[float], str]
    tick: Callable[[float], str]


@dataclass(frozen=True)
class OfferRow:
    """`meeting` is with the highest-rated other model that costs no more, if there is one."""

    row: Row
    cost: str
    best: bool
    meeting: Meeting | None
    compare_url: str


def measures() -> dict[str, Measure]:
    """By the card's attribute."""

    def priced(tab: str, title: str) -> Measure:
        return Measure(tab, title % {"currency": settings.ARENA_CURRENCY}, card_figures.price, _price_tick)

    return {
        "price": priced(_("Blended price"), _("Blended price, in %(currency)s per million tokens")),
        "input_price": priced(_("Input price"), _("Input price, in %(currency)s per million tokens")),
        "output_price": priced(_("Output price"), _("Output price, in %(currency)s per million tokens")),
        "size": Measure(_("Size"), _("Size, in parameters"), card_figures.compact, card_figures.compact),
    }


@public_page
def value_page(request: HttpRequest) -> HttpResponse:
    if (shown := asked_board(request)) is None:
        return render_no_board(request)
    entries = ledger_by_name()
    cards = {
        each.model: entries[each.model].card if each.model in entries else NO_CARD
        for each in shown.board.models
    }
    offered = measures()
    known = [name for name in offered if any(getattr(card, name) is not None for card in cards.values())]
    by = choice(request, "by", offered, known[0] if known else "price")
    filters = Filters.asked(request)
    wanted = asked_cards(request)
    query = filters.query | card_query(wanted)
    matching = [
        each
        for each in shown.board.models
        if filters.admit(each.model, entries.get(each.model)) and wanted.admits(cards[each.model])
    ]
    offers, without_cost, without_rank = [], [], []
    for each in matching:
        cost = getattr(cards[each.model], by)
        if cost is None:
            without_cost.append(each)
        elif each.raw.rank is None:
            without_rank.append(each)
        else:
            offers.append(Offer(each, cost))
    axis = axis_for(shown.board.models)
    context = {
        "by": by,
        "measure": offered[by],
        "tabs": [Link(offered[name].tab, shown.url("value", **query, by=name), name == by) for name in known],
        "chart": value_chart(offers, offered[by].tick) if offers else None,
        "rows": _rows(shown, offers, offered[by], entries),
        "without_cost": board_rows(shown, without_cost, axis, entries),
        "without_rank": board_rows(shown, without_rank, axis, entries),
        "card_filter": wanted,
        "filtered": bool(query),
        "matches": len(matching),
        "clear_url": shown.url("value", by=by),
        "menus": card_menus(wanted, cards.values()),
        **filters.form(entries.get(name) for name in cards),
    }
    return render_board(request, "value", shown, context, **query, by=by)


def _rows(
    shown: Shown, offers: list[Offer], measure: Measure, entries: dict[str, LedgerEntry]
) -> list[OfferRow]:
    ordered = by_cost(offers)
    models = [offer.model for offer in ordered]
    best = frontier(offers)
    rows = []
    for offer, row in zip(ordered, board_rows(shown, models, axis_for(models), entries), strict=True):
        others = [other.model for other in ordered if other.cost <= offer.cost and other is not offer]
        meeting, url = None, ""
        if others:
            rival = max(others, key=lambda model: model.raw.rating)
            meeting = Meeting(shown, offer.model, rival)
            url = shown.url("compare", a=offer.model.model, b=rival.model)
        rows.append(OfferRow(row, measure.cell(offer.cost), offer in best, meeting, url))
    return rows


def _price_tick(amount: float) -> str:
    return card_figures.figure(amount) if amount else _("Free")
