"""Choosing models by their cards: from an address to a filter, and the menus that make the address."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from ratings.cards import Card, CardFilter
from ratings.pages.card_figures import compact, price
from ratings.pages.serving import AddressError

SIZES = [billions * 10**9 for billions in (4, 10, 35, 80, 250)]
CONTEXT_LENGTHS = [32_000, 128_000, 200_000, 1_000_000]
PRICES = [0.0, 0.25, 1.0, 3.0, 10.0]
YEARS_OFFERED = 5


class _Address(forms.Form):
    open_weights = forms.TypedChoiceField(
        choices=[("true", ""), ("false", "")], coerce="true".__eq__, empty_value=None, required=False
    )
    max_size = forms.IntegerField(min_value=0, max_value=10**18, required=False)
    min_context = forms.IntegerField(min_value=0, max_value=10**18, required=False)
    max_price = forms.FloatField(min_value=0, max_value=10**9, required=False)
    released_since = forms.DateField(input_formats=["%Y-%m-%d"], required=False)


@dataclass(frozen=True)
class Menu:
    """`options` holds each value as an address spells it, with its label."""

    name: str
    label: str
    options: list[tuple[str, str]]
    chosen: str


def asked_cards(request: HttpRequest) -> CardFilter:
    address = _Address(request.GET)
    if not address.is_valid():
        message = _("In the address, “%(name)s” has a value that cannot be used.")
        raise AddressError(message % {"name": next(iter(address.errors))}, 400)
    return CardFilter.among(address.cleaned_data)


def card_query(wanted: CardFilter) -> dict[str, str]:
    return {name: _spelled(value) for name, value in vars(wanted).items() if value is not None}


def card_menus(wanted: CardFilter, cards: Iterable[Card]) -> list[Menu]:
    """One for each fact that some card gives, or that the address asks about."""
    known = list(cards)
    years = {card.release_date.replace(month=1, day=1) for card in known if card.release_date}
    menus = []

    def offer(name: str, fact: str, label: str, values: Iterable[Any], words: Callable[[Any], str]) -> None:
        chosen = getattr(wanted, name)
        if chosen is None and all(getattr(card, fact) is None for card in known):
            return
        options = [(_spelled(value), words(value)) for value in sorted({*values, chosen} - {None})]
        menus.append(Menu(name, label, options, card_query(wanted).get(name, "")))

    offer("open_weights", "open_weights", _("Model weights"), [True, False], _weights)
    offer("max_size", "size", _("Parameters up to"), SIZES, compact)
    offer("min_context", "context_length", _("Context from"), CONTEXT_LENGTHS, compact)
    offer("max_price", "price", _("Blended price up to"), PRICES, price)
    offer("released_since", "release_date", _("Released since"), sorted(years)[-YEARS_OFFERED:], date_format)
    return menus


def _weights(is_open: bool) -> str:
    return _("Open weights") if is_open else _("Closed weights")


def _spelled(value: object) -> str:
    return str(value).lower().removesuffix(".0")
