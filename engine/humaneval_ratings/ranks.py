"""Rank bands: the places that a model could hold, given the intervals."""

import numpy as np

from .arrays import Flags, Floats
from .leaderboard import Estimate


def estimates(ratings: Floats, bounds: Floats, ranked: Flags) -> list[Estimate]:
    """Round (models,) ratings and (2, models) bounds, and rank from the rounded bounds."""
    rating, lower, upper = ([rounded(value, 2) for value in row] for row in (ratings, *bounds))
    lowers, uppers = np.sort(np.array(lower)[ranked]), np.sort(np.array(upper)[ranked])
    above = len(lowers) - np.searchsorted(lowers, upper, side="right")
    below = np.searchsorted(uppers, lower, side="left")
    return [
        Estimate(
            rating=rating[model],
            lower=lower[model],
            upper=upper[model],
            rank=1 + int(above[model]) if ranked[model] else None,
            rank_worst=len(lowers) - int(below[model]) if ranked[model] else None,
        )
        for model in range(len(rating))
    ]


def rounded(value: float, digits: int) -> float:
    # Adding zero turns -0.0, whose sign may be rounding noise, into 0.0.
    return round(float(value), digits) + 0.0
