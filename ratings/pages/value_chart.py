"""Ratings against a cost, such as price or size, as SVG coordinates from 0 to 100 each way.

Coordinates are texts, so that no language can put a comma in them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.utils.text import Truncator

from humaneval_ratings.leaderboard import RatedModel
from ratings.tables import Axis

MOST_TICKS = 5
# A logarithm has no place for 0, so free models get a lane of their own.
FREE_X, FREE_LANE_END = 5, 11
MOST_LABELS, LONGEST_LABEL = 12, 24
# The room that a label takes, as a share of the smallest chart that shows its kind.
LETTER_WIDTH, DIGIT_WIDTH, LABEL_HEIGHT = 0.9, 3.2, 4.5
NAME_GAP, NUMBER_GAP = 1.0, 3.0


@dataclass(frozen=True)
class Offer:
    model: RatedModel
    cost: float


@dataclass(frozen=True)
class Dot:
    offer: Offer
    best: bool
    x: str
    y: str
    lower: str
    upper: str


@dataclass(frozen=True)
class Label:
    """`side` says whether it stands before or after its dot."""

    dot: Dot
    text: str
    side: str


@dataclass(frozen=True)
class ValueChart:
    """A wide screen shows `names` beside the dots. A phone shows `numbers`, and a key to them."""

    dots: list[Dot]
    frontier: str
    ratings: list[tuple[str, str]]
    costs: list[tuple[str, str]]
    free_lane: str
    names: list[Label]
    numbers: list[Label]


@dataclass(frozen=True)
class CostAxis:
    """Logarithmic, as prices and sizes span several powers of ten."""

    low: float
    high: float
    start: float

    @classmethod
    def around(cls, costs: Sequence[float]) -> "CostAxis":
        paid = [cost for cost in costs if cost]
        start = FREE_LANE_END + 5 if 0 in costs else 2
        return cls(min(paid, default=1) / 1.6, max(paid, default=1) * 1.6, start)

    def share(self, cost: float) -> float:
        if cost == 0:
            return FREE_X
        return self.start + (96 - self.start) * math.log(cost / self.low) / math.log(self.high / self.low)

    @property
    def ticks(self) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        for steps in ((1, 2, 5), (1, 3), (1,)):
            round_costs = [step * 10.0**power for power in powers for step in steps]
            inside = [cost for cost in round_costs if self.low <= cost <= self.high]
            if len(inside) <= MOST_TICKS:
                break
        return inside[:: math.ceil(len(inside) / MOST_TICKS) or 1]


def by_cost(offers: Sequence[Offer]) -> list[Offer]:
    return sorted(offers, key=lambda offer: (offer.cost, -offer.model.raw.rating))


def frontier(offers: Sequence[Offer]) -> list[Offer]:
    """Cheapest first, those that no other matches for less, or outdoes for the same."""
    best: list[Offer] = []
    for offer in by_cost(offers):
        rating = offer.model.raw.rating
        highest = best[-1].model.raw.rating if best else -math.inf
        if rating > highest or (rating == highest and offer.cost == best[-1].cost):
            best.append(offer)
    return best


def value_chart(offers: Sequence[Offer], tick_label: Callable[[float], str]) -> ValueChart:
    ratings = Axis.around(offer.model.raw for offer in offers)
    costs = CostAxis.around([offer.cost for offer in offers])
    best = frontier(offers)

    def x(cost: float) -> str:
        return f"{costs.share(cost):.1f}"

    def y(rating: float) -> str:
        return f"{100 - ratings.share(rating):.1f}"

    def dot(offer: Offer) -> Dot:
        raw = offer.model.raw
        ends = ("100", "0") if offer.model.separated else (y(raw.lower), y(raw.upper))
        return Dot(offer, offer in best, x(offer.cost), y(raw.rating), *ends)

    # In the order in which they get labels.
    dots = sorted(map(dot, offers), key=lambda dot: (not dot.best, -dot.offer.model.raw.rating))
    free = any(offer.cost == 0 for offer in offers)
    ticks = [0.0] if free else []
    if any(offer.cost for offer in offers):
        ticks += costs.ticks
    return ValueChart(
        dots=dots,
        frontier=_steps([dot(offer) for offer in best]),
        ratings=[(str(rating), y(rating)) for rating, _ in ratings.ticks],
        costs=[(tick_label(cost), x(cost)) for cost in ticks],
        free_lane=str(FREE_LANE_END) if free else "",
        names=_labels(dots, numbered=False),
        numbers=_labels(dots, numbered=True),
    )


def _steps(best: list[Dot]) -> str:
    """Level until the next model is affordable. A slope would promise ratings that no model has."""
    ends = [dot.x for dot in best[1:]] + ["100"]
    return " ".join(f"{dot.x},{dot.y} {end},{dot.y}" for dot, end in zip(best, ends, strict=True))


def _labels(dots: list[Dot], *, numbered: bool) -> list[Label]:
    """As many as fit without covering each other or a dot."""
    labels: list[Label] = []
    taken = [(float(dot.x) - 0.5, float(dot.x) + 0.5, float(dot.y) + LABEL_HEIGHT / 2) for dot in dots]
    for dot in dots:
        if len(labels) == MOST_LABELS:
            break
        if numbered:
            text = str(len(labels) + 1)
            width, gap = DIGIT_WIDTH * len(text), NUMBER_GAP
        else:
            text = Truncator(dot.offer.model.model).chars(LONGEST_LABEL)
            width, gap = LETTER_WIDTH * _letters_wide(text), NAME_GAP
        x, y = float(dot.x), float(dot.y)
        for side, left in (("before", x - gap - width), ("after", x + gap)):
            box = (left, left + width, y)
            if left >= 0 and left + width <= 100 and not any(_overlap(box, other) for other in taken):
                labels.append(Label(dot, text, side))
                taken.append(box)
                break
    return labels


def _letters_wide(text: str) -> float:
    """The server cannot measure a font, so it allows more for broad letters and for other scripts."""
    return sum(1.8 if letter in "MWmw" or not letter.isascii() else 1 for letter in text)


def _overlap(one: tuple[float, float, float], other: tuple[float, float, float]) -> bool:
    """Each is its left end, its right end and its height on the chart."""
    return one[0] < other[1] and other[0] < one[1] and abs(one[2] - other[2]) < LABEL_HEIGHT
