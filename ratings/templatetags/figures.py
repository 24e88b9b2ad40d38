"""Printing and drawing figures."""

from itertools import accumulate

from django import template

from humaneval_ratings.compare.words import rate_in_words

register = template.Library()


@register.filter
def percent(share: float, digits: int = 0) -> str:
    return f"{share:.{digits}%}"


@register.filter
def rate(share: float) -> str:
    return rate_in_words(share)


@register.filter
def other_rate(share: float) -> str:
    """The opponent's, rounded so that the two add up."""
    whole = float(f"{share:.2f}")
    return rate_in_words(1 - (share if whole in (0, 0.5, 1) else whole))


@register.inclusion_tag("ratings/parts/split.html")
def split_bar(first: float, middle: float, last: float) -> dict[str, object]:
    """One bar in three parts, such as wins, ties and losses."""
    shares = [amount / (first + middle + last) for amount in (first, middle, last)]
    parts = zip(("first", "middle", "last"), accumulate(shares, initial=0.0), shares, strict=False)
    return {"parts": [(kind, f"{start:.1%}", f"{share:.1%}") for kind, start, share in parts if share]}
