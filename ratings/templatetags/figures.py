"""Printing and drawing figures."""

from itertools import accumulate

from django import template
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from humaneval_ratings.leaderboard import RatedModel
from ratings import notation
from ratings.pages import given_sentences
from voting.why import reason_name

register = template.Library()


@register.filter
def percent(share: float, digits: int = 0) -> str:
    return notation.percent(share, digits)


@register.filter
def coordinate(share: float) -> str:
    """A percentage for SVG, which is the same in every language."""
    return f"{share:.1%}"


@register.filter
def decimal(number: float, digits: int = 1) -> str:
    return notation.decimal(number, digits)


@register.filter
def signed_decimal(number: float) -> str:
    return notation.with_decimal_mark(f"{number:+.1f}")


register.simple_tag(notation.span)
register.filter(notation.long_date)
register.filter(notation.short_date)
register.filter(given_sentences.modality_name)
register.filter(reason_name)


@register.filter
def translated(english: str | None) -> str:
    return given_sentences.translated(english or "")


@register.filter
def if_provisional(model: RatedModel) -> str:
    """To follow its name."""
    return _(" (provisional)") if model.provisional else ""


@register.simple_tag
def colon() -> str:
    """French puts a space before it, and Chinese has its own."""
    return pgettext("after a label", ":")


@register.simple_tag
def vote_count(votes: int) -> str:
    return ngettext("%(count)s vote", "%(count)s votes", votes) % {"count": notation.whole(votes)}


@register.filter
def reason_names(reasons: list[str]) -> str:
    return " · ".join(map(reason_name, reasons))


@register.filter
def rate(share: float) -> str:
    return notation.rate(share)


@register.filter
def other_rate(share: float) -> str:
    """The opponent's, rounded so that the two add up."""
    whole = float(f"{share:.2f}")
    return notation.rate(1 - (share if whole in (0, 0.5, 1) else whole))


@register.inclusion_tag("ratings/parts/split.html")
def split_bar(first: float, middle: float, last: float) -> dict[str, object]:
    """One bar in three parts, such as wins, ties and losses."""
    shares = [amount / (first + middle + last) for amount in (first, middle, last)]
    parts = zip(("first", "middle", "last"), accumulate(shares, initial=0.0), shares, strict=False)
    return {"parts": [(kind, f"{start:.1%}", f"{share:.1%}") for kind, start, share in parts if share]}
