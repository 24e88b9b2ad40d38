"""Every model that ever entered."""

from datetime import date
from functools import partial
from urllib.parse import quote_plus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ratings.ledger import LedgerEntry, ledger
from ratings.pages.addresses import page_url
from ratings.pages.csv_files import csv_file, wants_csv
from ratings.pages.listing import Filters, Order, Sorting
from ratings.pages.serving import public_page

ORDERS: dict[str, Order[LedgerEntry]] = {
    "entered": Order(lambda entry: entry.entered),
    "retired": Order(lambda entry: entry.retired or date.min),
    "battles": Order(lambda entry: entry.battles),
    "votes": Order(lambda entry: entry.votes),
    "name": Order(lambda entry: entry.name.casefold(), descending=False),
}
COLUMNS = ("model", "maker", "licence", "entered", "retired", "battles", "votes", "exceptions")


@public_page
def ledger_page(request: HttpRequest) -> HttpResponse:
    entries, filters, sorting = ledger(), Filters.asked(request), Sorting.asked(request, ORDERS)
    listed = sorting.apply(entry for entry in entries if filters.admit(entry.name, entry))
    if wants_csv(request):
        rows = (
            [e.name, e.maker, e.licence, e.entered, e.retired, e.battles, e.votes, " ".join(e.exceptions)]
            for e in listed
        )
        return csv_file("models", COLUMNS, rows)
    stem = page_url("model") + "?name="
    context = {
        "rows": [(entry, stem + quote_plus(entry.name)) for entry in listed],
        "entered": len(entries),
        "retired": sum(bool(entry.retired) for entry in entries),
        "clear_url": page_url("ledger"),
        **filters.form(entries),
        **sorting.form(partial(page_url, "ledger", **filters.query)),
    }
    return render(request, "ratings/ledger.html", context)
