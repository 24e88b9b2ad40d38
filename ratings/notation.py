"""Numbers and dates as the page's language writes them. Not for coordinates, addresses or files."""

from datetime import date

from django.template.defaultfilters import date as format_date
from django.utils.formats import get_format
from django.utils.translation import gettext as _

from humaneval_ratings.compare.words import rate_in_words


def whole(number: int) -> str:
    separator = get_format("THOUSAND_SEPARATOR") if get_format("NUMBER_GROUPING") else ""
    return f"{number:,}".replace(",", separator)


def decimal(number: float, digits: int = 1) -> str:
    return with_decimal_mark(f"{number:.{digits}f}")


def with_decimal_mark(figure: str) -> str:
    return figure.replace(".", get_format("DECIMAL_SEPARATOR"))


def percent(share: float, digits: int = 0) -> str:
    return _percentage(f"{100 * share:.{digits}f}")


def rate(share: float) -> str:
    """Rounded as the engine's commands round it."""
    english = rate_in_words(share)
    if english.startswith("over"):
        return _("over %(percentage)s") % {"percentage": percent(0.99)}
    if english.startswith("under"):
        return _("under %(percentage)s") % {"percentage": percent(0.01)}
    return _percentage(english.removesuffix("%"))


def span(lower: object, upper: object) -> str:
    return _("%(lower)s to %(upper)s") % {"lower": lower, "upper": upper}


def equal_range(margin: float) -> str:
    """The win rates that count as equal in a round that stops early."""
    return span(_percentage(f"{100 * (0.5 - margin):g}"), _percentage(f"{100 * (0.5 + margin):g}"))


def long_date(day: date | None) -> str:
    # Translators: the letters are those of Django's date filter. This gives 5 January 2026.
    return format_date(day, _("j F Y"))


def short_date(day: date | None) -> str:
    # Translators: the letters are those of Django's date filter. This gives 5 Jan 2026.
    return format_date(day, _("j M Y"))


def _percentage(figure: str) -> str:
    return _("%(number)s%%") % {"number": with_decimal_mark(figure)}
