"""A card's figures in the page's language."""

from decimal import Decimal

from django.conf import settings
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext


def compact(count: float) -> str:
    """To three digits, as in 7.24B or 131K."""
    rounded = float(f"{count:.3g}")
    forms = {
        10**12: pgettext("short for trillion", "%(number)sT"),
        10**9: pgettext("short for billion", "%(number)sB"),
        10**6: pgettext("short for million", "%(number)sM"),
        10**3: pgettext("short for thousand", "%(number)sK"),
    }
    for factor, form in forms.items():
        if rounded >= factor:
            return form % {"number": figure(rounded / factor)}
    return figure(rounded)


def figure(number: float, least_places: int = 0) -> str:
    """With as many decimals as it has, so that no price rounds to nothing."""
    exact = Decimal(f"{number:.8f}").normalize()
    places = max(least_places, -int(exact.as_tuple().exponent))
    return number_format(exact, places, force_grouping=True)


def price(amount: float) -> str:
    if amount == 0:
        return _("Free")
    return _("%(amount)s %(currency)s") % {"amount": figure(amount, 2), "currency": settings.ARENA_CURRENCY}
