"""Drawing a pair of outputs for the open arena. Nothing here touches the database.

A lead is drawn by priority, then an opponent whose order against the lead is in doubt. A draw takes time in
proportion to the outputs on the prompt, not to their pairs.
"""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from random import Random
from typing import NamedTuple

from battles.pairing.shares import Shares
from humaneval_ratings.leaderboard import CENTRE

# In rating points.
FIRM_MARGIN, SETTLED_MARGIN, UNKNOWN_MARGIN = 15, 20, 200
NEAR = 60  # a vote between models this close is nearly as telling as one between equals
MARGIN_IN_ERRORS = 1.96
# Enough for one unsettled model to outweigh hundreds of settled ones.
UNSETTLED_WEIGHT = 10_000
# Distant models still meet, which ties the two ends of the board together.
LEAST_AFFINITY = 0.05


class Priority(NamedTuple):
    rating: float
    margin: float  # half the width of the interval
    weight: float


class Candidate(NamedTuple):
    """An output, with its model's priority."""

    output_id: int
    model: int
    fingerprint: str
    settings_id: int | None
    priority: Priority


Match = tuple[Candidate, Candidate]  # lower output id first
OutputIds = tuple[int, int]


def unsettled(rating: float, margin: float) -> Priority:
    margin = min(margin, UNKNOWN_MARGIN)
    return Priority(rating, margin, UNSETTLED_WEIGHT * (margin / SETTLED_MARGIN) ** 2)


NEW = unsettled(CENTRE, UNKNOWN_MARGIN)


def doubt(gap: float, margin: float, other_margin: float, slack: float = 0) -> float:
    """1 for equal ratings, falling toward 0 as the gap outgrows its error and the slack."""
    variance = (margin**2 + other_margin**2) / MARGIN_IN_ERRORS**2 + slack**2
    return math.exp(-(gap**2) / (2 * variance)) if variance else float(gap == 0)


def draw_match(
    candidates: Sequence[Candidate], seen: Container[OutputIds], shares: Shares, chance: Random
) -> Match | None:
    """None only if no two may meet. A model at its cap is drawn only for want of another."""
    remaining = list(candidates)
    while len(remaining) > 1:
        leads = _preferring(remaining, shares.has_room)
        leads = _preferring(leads, lambda model: chance.random() < shares.lead_chance(model))
        (lead,) = chance.choices(leads, [each.priority.weight for each in leads])
        remaining.remove(lead)
        if opponents := [each for each in remaining if _may_meet(lead, each, seen)]:
            opponents = _preferring(_preferring(opponents, shares.has_room), shares.is_starved)
            affinities = [_affinity(lead.priority, each.priority) for each in opponents]
            (opponent,) = chance.choices(opponents, affinities)
            return (lead, opponent) if lead.output_id < opponent.output_id else (opponent, lead)
    return None


def draw_repeat(
    candidates: Iterable[Candidate],
    voted: Iterable[OutputIds],
    seen: Container[OutputIds],
    shares: Shares,
    chance: Random,
) -> Match | None:
    """One of the `voted` battles, if this voter may judge it and the cap allows it."""
    allowed = {each.output_id: each for each in candidates if shares.has_room(each.model)}
    matches = [(allowed[a], allowed[b]) for a, b in voted if a in allowed and b in allowed]
    matches = [match for match in matches if _may_meet(*match, seen)]
    return chance.choice(matches) if matches else None


def _preferring(candidates: list[Candidate], test: Callable[[int], bool]) -> list[Candidate]:
    return [each for each in candidates if test(each.model)] or candidates


def _may_meet(one: Candidate, other: Candidate, seen: Container[OutputIds]) -> bool:
    a, b = one.output_id, other.output_id
    return (
        one.fingerprint != other.fingerprint
        and one.settings_id == other.settings_id
        and ((a, b) if a < b else (b, a)) not in seen
    )


def _affinity(one: Priority, other: Priority) -> float:
    """Matching two loose ratings closely would stretch the board, so one must be firm for a close match."""
    looseness = max(min(one.margin, other.margin) / FIRM_MARGIN, 1)
    return LEAST_AFFINITY + doubt(one.rating - other.rating, one.margin, other.margin, NEAR * looseness**2)
