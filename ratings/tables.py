"""Laying ratings out for a page: rank bands, and intervals placed on one axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from humaneval_ratings.leaderboard import CENTRE, BoardKey, Estimate, RatedModel
from ratings import notation

TICK_STEPS = (5, 10, 25, 50, 100, 200, 500, 1000, 2000, 5000)
MOST_TICKS = 5
ONLY_ESTABLISHED = gettext_lazy("The only established model: it fixes the scale, and so has no interval")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, estimates: Iterable[Estimate | None], *also: float) -> "Axis":
        """Ranked models set the scale, so that one wild newcomer cannot squeeze them into a dot."""
        given = [each for each in estimates if each]
        shown = [each for each in given if each.rank]
        if all(each.lower == each.upper for each in shown):  # a lone one is the anchor, with no interval
            shown = given
        values = [*also, *(value for each in shown for value in (each.lower, each.rating, each.upper))]
        return cls(min(values, default=CENTRE) - 5, max(values, default=CENTRE) + 5)

    def share(self, rating: float) -> float:
        """From 2 to 98. Ratings beyond the axis sit at its ends."""
        return 2 + 96 * min(max((rating - self.low) / (self.high - self.low), 0), 1)

    def place(self, rating: float) -> str:
        return f"{self.share(rating):.1f}%"

    @cached_property
    def ticks(self) -> list[tuple[int, str]]:
        span = self.high - self.low
        step = next((step for step in TICK_STEPS if span / step <= MOST_TICKS), TICK_STEPS[-1])
        inside = range(math.ceil((self.low + span / 25) / step) * step, int(self.high - span / 25) + 1, step)
        return [(rating, self.place(rating)) for rating in inside]


@dataclass(frozen=True)
class Mark:
    """One estimate as it is printed and drawn. `beyond` leads on to where an open interval has no end."""

    estimate: Estimate
    band: str
    rating: str
    interval: str
    lower: str
    point: str
    upper: str
    beyond: tuple[str, str] | None


@dataclass(frozen=True)
class Line:
    """One model on one board."""

    model: RatedModel
    raw: Mark
    styled: Mark | None
    shift: str
    votes: str
    caveats: list[str]

    @property
    def marks(self) -> list[Mark]:
        return [self.raw, self.styled] if self.styled else [self.raw]


def board_query(board: BoardKey) -> dict[str, str]:
    parts = {"round": board.round, "category": board.category, "dimension": board.dimension}
    return {name: value for name, value in parts.items() if value} | {"modality": board.modality}


def rank_band(estimate: Estimate) -> str:
    if estimate.rank is None:
        return ""
    return (
        str(estimate.rank)
        if estimate.rank == estimate.rank_worst
        else f"{estimate.rank}–{estimate.rank_worst}"
    )


def points(rating: float) -> int:
    """Halves go up, as they do in templates."""
    return math.floor(rating + 0.5)


def signed(number: int) -> str:
    return f"{number:+d}".replace("-", "−") if number else "0"


def shift(model: RatedModel) -> int:
    """Between the printed ratings, so that the three figures add up."""
    return points(model.style_controlled.rating) - points(model.raw.rating) if model.style_controlled else 0


def axis_for(models: Iterable[RatedModel], *also: float) -> Axis:
    return Axis.around((each for model in models for each in (model.raw, model.style_controlled)), *also)


def line(model: RatedModel, axis: Axis, min_votes: int, *, closed: bool = False) -> Line:
    styled = mark(model.style_controlled, axis, separated=model.separated) if model.style_controlled else None
    return Line(
        model,
        mark(model.raw, axis, separated=model.separated),
        styled,
        signed(shift(model)) if styled else "",
        notation.whole(model.votes),
        _caveats(model, min_votes, closed),
    )


def mark(estimate: Estimate, axis: Axis, *, separated: bool = False) -> Mark:
    lower, point, upper = map(axis.place, (estimate.lower, estimate.rating, estimate.upper))
    interval = _("open-ended") if separated else notation.span(points(estimate.lower), points(estimate.upper))
    # The rating of a model that only won or only lost need not show which of the two it was.
    beyond = ("0%", "100%") if separated else None
    if not separated and (estimate.lower < axis.low or estimate.upper > axis.high):
        beyond = (
            "-1%" if estimate.lower < axis.low else point,
            "101%" if estimate.upper > axis.high else point,
        )
    rating = str(points(estimate.rating))
    return Mark(estimate, rank_band(estimate), rating, interval, lower, point, upper, beyond)


def _caveats(model: RatedModel, min_votes: int, closed: bool) -> list[str]:
    caveats = []
    needed = min_votes - model.votes
    if model.provisional and closed:
        caveat = _("Provisional: it got %(votes)s of the %(needed)s votes that a rank takes")
        caveats.append(caveat % {"votes": notation.whole(model.votes), "needed": notation.whole(min_votes)})
    elif model.provisional:
        caveat = ngettext(
            "Provisional: needs %(votes)s more vote", "Provisional: needs %(votes)s more votes", needed
        )
        caveats.append(caveat % {"votes": notation.whole(needed)})
    elif model.raw.lower == model.raw.upper == CENTRE and not model.separated:
        caveats.append(
            str(ONLY_ESTABLISHED)
            if model.raw.rank_worst in (1, None)
            else _("Only ties, so it has no interval")
        )
    if not model.connected:
        caveats.append(_("No chain of battles links it to the main group"))
    if model.separated:
        caveats.append(_("Only wins or only losses: the interval is open-ended"))
    return caveats
