"""Rank bands: the places that a model could hold, given the intervals."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from .leaderboard import Estimate


def estimates(
    ratings: Iterable[float], bounds: Iterable[Iterable[float]], ranked: Iterable[bool]
) -> list[Estimate]:
    """Round the ratings and their lower and upper bounds, and rank from the rounded bounds."""
    columns = ([rounded(value, 2) for value in column] for column in (ratings, *bounds))
    rows = list(zip(*columns, ranked, strict=True))
    lowers = sorted(lower for _, lower, _, counts in rows if counts)
    uppers = sorted(upper for _, _, upper, counts in rows if counts)
    return [
        Estimate(
            rating=rating,
            lower=lower,
            upper=upper,
            rank=1 + len(lowers) - bisect_right(lowers, upper) if counts else None,
            rank_worst=len(lowers) - bisect_left(uppers, lower) if counts else None,
        )
        for rating, lower, upper, counts in rows
    ]


def rounded(value: float, digits: int) -> float:
    # Adding zero turns -0.0, whose sign may be rounding noise, into 0.0.
    return round(float(value), digits) + 0.0
