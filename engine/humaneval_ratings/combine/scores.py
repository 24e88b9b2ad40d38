"""Combined ratings: weighted means of boards brought to one anchor, with intervals and rank bands."""

import math
from collections.abc import Collection, Mapping
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from .. import ranks
from ..leaderboard import CENTRE, Estimate, RatedModel
from .dimensions import Dimensions


class Weighted(Struct, frozen=True):
    """A dimension, its share of the weight, and the points added to its board to reach the common anchor."""

    name: str
    weight: float
    shift: float


class CombinedModel(Struct, frozen=True):
    """`profile` is as published on each board. The lists name dimensions that have weight."""

    model: str
    combined: Estimate | None  # None if it is absent or unconnected on one of those
    profile: dict[str, Estimate]
    absent: list[str]
    unconnected: list[str]
    provisional: list[str]
    separated: list[str]

    @property
    def caveats(self) -> list[str]:
        kinds = {
            "Not rated on {}": self.absent,
            "Not linked to the main group on {}": self.unconnected,
            "Provisional on {}": self.provisional,
            "Only wins or only losses on {}, so the interval is too narrow": self.separated,
        }
        return [sentence.format(", ".join(names)) for sentence, names in kinds.items() if names]


class _Term(Struct, frozen=True):
    """One weighted board, and the move that centres it on the common anchors."""

    weight: float
    estimates: dict[str, Estimate]
    shift: float
    shift_margin: float


def combined_ratings(
    dimensions: Dimensions, shares: Mapping[str, float], *, independent: bool
) -> tuple[list[Weighted], list[CombinedModel]]:
    rated = {name: {each.model: each for each in board.models} for name, board in dimensions.boards.items()}
    counted = {name: models for name, models in rated.items() if shares[name]}
    models = [_described(model, dimensions, rated, counted) for model in sorted(set().union(*rated.values()))]
    comparable = {each.model for each in models if not each.absent and not each.unconnected}
    ranked = {each.model for each in models if each.model in comparable and not each.provisional}
    terms = {
        name: _term(shares[name], board.values(), ranked or comparable, dimensions)
        for name, board in counted.items()
    }
    means = {model: _mean(model, terms.values(), independent) for model in comparable}
    ratings, *bounds = ([mean[part] for mean in means.values()] for part in range(3))
    combined = dict(zip(means, ranks.estimates(ratings, bounds, [m in ranked for m in means]), strict=True))
    models = [replace(each, combined=combined.get(each.model)) for each in models]
    models.sort(key=lambda each: -each.combined.rating if each.combined else math.inf)
    shifts = {name: ranks.rounded(term.shift, 2) for name, term in terms.items()}
    return [Weighted(name, round(share, 4), shifts.get(name, 0.0)) for name, share in shares.items()], models


def _described(
    model: str,
    dimensions: Dimensions,
    rated: Mapping[str, Mapping[str, RatedModel]],
    counted: Collection[str],
) -> CombinedModel:
    found = {name: board[model] for name, board in rated.items() if model in board}
    weighed = {name: each for name, each in found.items() if name in counted}
    return CombinedModel(
        model=model,
        combined=None,
        profile={name: dimensions.estimate(each) for name, each in found.items()},
        absent=[name for name in counted if name not in found],
        unconnected=[name for name, each in weighed.items() if not each.connected],
        provisional=[name for name, each in weighed.items() if each.provisional],
        separated=[name for name, each in weighed.items() if each.separated],
    )


def _term(weight: float, board: Collection[RatedModel], anchors: set[str], dimensions: Dimensions) -> _Term:
    estimates = {each.model: dimensions.estimate(each) for each in board if each.connected}
    own = {name for name, each in estimates.items() if each.rank} or set(estimates)
    if not anchors or anchors == own:
        return _Term(weight, estimates, 0, 0)
    common = [estimates[name] for name in sorted(anchors)]
    # The error of their mean. A board's own anchors average exactly 1000, so it shrinks as they are used up.
    margin = math.hypot(*((each.upper - each.lower) / 2 for each in common)) / len(common)
    margin *= math.sqrt(1 - len(anchors & own) / len(anchors | own))
    return _Term(weight, estimates, CENTRE - fmean(each.rating for each in common), margin)


def _mean(model: str, terms: Collection[_Term], independent: bool) -> tuple[float, float, float]:
    """The rating and its bounds. Each side is combined by itself, so a lopsided interval stays lopsided."""
    rating = math.fsum(term.weight * (term.estimates[model].rating + term.shift) for term in terms)

    def reach(bound: str) -> float:
        parts = [
            term.weight * math.hypot(getattr(each, bound) - each.rating, term.shift_margin)
            for term in terms
            for each in [term.estimates[model]]
        ]
        return math.hypot(*parts) if independent else math.fsum(parts)

    return rating, rating - reach("lower"), rating + reach("upper")
