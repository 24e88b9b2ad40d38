"""Laying a board out for a page: rank bands, and intervals placed on one axis."""

import math
from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import reverse

from humaneval_ratings.leaderboard import Board, BoardKey, Estimate, RatedModel

TICK_STEPS = (5, 10, 25, 50, 100, 200, 500, 1000, 2000, 5000)
MOST_TICKS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def place(self, rating: float) -> str:
        """As a percentage of the width. Ratings beyond the axis sit at its ends."""
        share = min(max((rating - self.low) / (self.high - self.low), 0), 1)
        return f"{2 + 96 * share:.1f}%"

    @property
    def ticks(self) -> list[tuple[int, str]]:
        span = self.high - self.low
        step = next((step for step in TICK_STEPS if span / step <= MOST_TICKS), TICK_STEPS[-1])
        inside = range(math.ceil((self.low + span / 25) / step) * step, int(self.high - span / 25) + 1, step)
        return [(rating, self.place(rating)) for rating in inside]


@dataclass(frozen=True)
class Mark:
    """One estimate as it is printed and drawn."""

    estimate: Estimate
    band: str
    lower: str
    point: str
    upper: str


@dataclass(frozen=True)
class Row:
    model: RatedModel
    raw: Mark
    styled: Mark | None
    shift: str
    votes_needed: int


@dataclass(frozen=True)
class Table:
    axis: Axis
    ranked: list[Row]
    unranked: list[Row]


def board_url(board: BoardKey) -> str:
    parts = {"round": board.round, "category": board.category, "dimension": board.dimension}
    query = {name: value for name, value in parts.items() if value} | {"modality": board.modality}
    return f"{reverse('leaderboard')}?{urlencode(query)}"


def rank_band(estimate: Estimate) -> str:
    if estimate.rank is None:
        return ""
    return (
        str(estimate.rank)
        if estimate.rank == estimate.rank_worst
        else f"{estimate.rank}–{estimate.rank_worst}"
    )


def lay_out(board: Board, min_votes: int) -> Table:
    axis = _axis(board)
    rows = [
        Row(
            model,
            _mark(model.raw, axis),
            _mark(model.style_controlled, axis) if model.style_controlled else None,
            _shift(model),
            max(min_votes - model.votes, 0),
        )
        for model in board.models
    ]
    return Table(axis, [row for row in rows if row.raw.band], [row for row in rows if not row.raw.band])


def _axis(board: Board) -> Axis:
    """Ranked models set the scale, so that one wild newcomer cannot squeeze them into a dot."""
    models = [model for model in board.models if model.raw.rank] or board.models
    estimates = [each for model in models for each in (model.raw, model.style_controlled) if each]
    values = [value for each in estimates for value in (each.lower, each.rating, each.upper)]
    return Axis(min(values, default=1000) - 5, max(values, default=1000) + 5)


def _mark(estimate: Estimate, axis: Axis) -> Mark:
    places = map(axis.place, (estimate.lower, estimate.rating, estimate.upper))
    return Mark(estimate, rank_band(estimate), *places)


def _shift(model: RatedModel) -> str:
    if model.style_controlled is None:
        return ""
    shift = round(model.style_controlled.rating) - round(model.raw.rating)
    return f"{shift:+d}".replace("-", "−") if shift else "0"
