"""Every model that ever entered."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from urllib.parse import quote_plus

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from battles.models.cards import CARD_FIELDS
from ratings.ledger import LedgerEntry, ledger
from ratings.pages.addresses import page_url
from ratings.pages.card_filters import asked_cards, card_menus, card_query
from ratings.pages.csv_files import csv_file, wants_csv
from ratings.pages.listing import Filters, Order, Sorting
from ratings.pages.serving import public_page

ORDERS: dict[str, Order[LedgerEntry]] = {
    "entered": Order(lambda entry: entry.entered),
    "retired": Order(lambda entry: entry.retired or date.min),
    "battles": Order(lambda entry: entry.battles),
    "votes": Order(lambda entry: entry.votes),
    "name": Order(lambda entry: entry.name.casefold(), descending=False),
    "released": Order(lambda entry: entry.card.release_date or date.min),
    "price": Order(lambda entry: entry.card.price or 0, descending=False),
    "size": Order(lambda entry: entry.card.size or 0),
    "context": Order(lambda entry: entry.card.context_length or 0),
}
# Each order that a card gives, with the card's attribute.
CARD_ORDERS = {"released": "release_date", "price": "price", "size": "size", "context": "context_length"}
COLUMNS = ("model", "maker", "licence", "entered", "retired", "battles", "votes", "exceptions")


@public_page
def ledger_page(request: HttpRequest) -> HttpResponse:
    entries = ledger()
    filters = Filters.asked(request)
    wanted = asked_cards(request)
    sorting = Sorting.asked(request, ORDERS)
    listed = sorting.apply(
        each for each in entries if filters.admit(each.name, each) and wanted.admits(each.card)
    )
    if fact := CARD_ORDERS.get(sorting.name):  # the unknown go last, in either direction
        listed.sort(key=lambda entry: getattr(entry.card, fact) is None)
    has_cards = any(entry.card for entry in entries)
    if wants_csv(request):
        return _csv(listed, CARD_FIELDS if has_cards else ())
    stem = page_url("model") + "?name="
    context = {
        "rows": [(entry, stem + quote_plus(entry.name)) for entry in listed],
        "entered": len(entries),
        "retired": sum(bool(entry.retired) for entry in entries),
        "clear_url": page_url("ledger"),
        "has_cards": has_cards,
        "has_costs": any(entry.card.has_cost for entry in entries),
        "card_filter": wanted,
        "menus": card_menus(wanted, (entry.card for entry in entries)),
        **filters.form(entries),
        **sorting.form(partial(page_url, "ledger", **filters.query, **card_query(wanted))),
    }
    return render(request, "ratings/ledger.html", context)


def _csv(entries: list[LedgerEntry], card_fields: Sequence[str]) -> HttpResponse:
    """`import_cards` can read it back."""

    def heading(field: str) -> str:
        if field.endswith("_price"):
            return f"{field} ({settings.ARENA_CURRENCY} per million tokens)"
        return field

    def cells(entry: LedgerEntry) -> list[object]:
        facts = [entry.name, entry.maker, entry.licence, entry.entered, entry.retired]
        record = [entry.battles, entry.votes, " ".join(entry.exceptions)]
        return [*facts, *record, *(getattr(entry.card, field) for field in card_fields)]

    return csv_file("models", [*COLUMNS, *map(heading, card_fields)], map(cells, entries))
