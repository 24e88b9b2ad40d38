"""Printing a model's card. What is unknown prints as a dash."""

from django import template
from django.conf import settings

from ratings.pages import card_figures

register = template.Library()


@register.filter
def compact(count: int | None) -> str:
    return "–" if count is None else card_figures.compact(count)


@register.filter
def price(amount: float | None) -> str:
    return "–" if amount is None else card_figures.price(amount)


@register.simple_tag
def arena_currency() -> str:
    return settings.ARENA_CURRENCY
