"""A verdict that may be looked for after every battle, as in the methodology's "Stopping early".

It bets against each possible win rate, and rules out those against which it has won too much
(Waudby-Smith and Ramdas, 2024).
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct

from ..arrays import Flags, Floats, sums
from ..audit.findings import Interval
from ..majority import majority_half_points, tally
from ..records import Stopping

Outcome = Literal["better", "worse", "equal", "unclear"]

ERROR_RATE = 0.05
# The share of its capital that each of five bettors stakes on a battle, and the capital that it starts with.
STAKES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])
CAPITALS = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
BISECTIONS = 30


@dataclass(frozen=True)
class Step:
    """One battle of a contest. Each vote is its half points for the challenger, and a weight above 0."""

    position: int
    passed_over: bool
    votes: list[tuple[int, float]]


class Decision(Struct, frozen=True):
    """Of the challenger against the baseline. `votes` and `battles` are those up to the first crossing."""

    verdict: Outcome
    win_rate: Interval
    votes: int
    battles: int


def decide(steps: Iterable[Step], rule: Stopping, *, majority: bool) -> Decision:
    counted = list(_finished_start(steps, rule.votes_per_battle))
    if not counted:
        return Decision("unclear", Interval(0.5, 0.0, 1.0), 0, 0)
    score, weight = _observations(counted, majority)
    enough = math.log(2 * rule.contests / ERROR_RATE)

    def above(rate: float, of: Floats) -> Flags:
        return _log_capital(of, weight, rate) >= enough

    crossings: dict[Outcome, Flags] = {
        "better": above(0.5, score),
        "worse": above(0.5, 1 - score),
        "equal": above(0.5 - rule.margin, score) & above(0.5 - rule.margin, 1 - score),
    }
    verdict: Outcome = "unclear"
    used = len(counted)
    for outcome, crossed in crossings.items():
        first = int(crossed.argmax()) + 1
        if crossed.any() and (verdict == "unclear" or first < used):
            verdict, used = outcome, first
    score, weight = score[:used], weight[:used]
    lower = _highest_ruled_out(score, weight, enough)
    upper = 1 - _highest_ruled_out(1 - score, weight, enough)
    win_rate = Interval(
        *(round(rate, 4) for rate in (float(np.average(score, weights=weight)), lower, upper))
    )
    return Decision(verdict, win_rate, sum(len(step.votes) for step in counted[:used]), used)


def _finished_start(steps: Iterable[Step], votes_per_battle: int) -> Iterator[Step]:
    """Up to the first battle that is still wanted. Quick battles may be the lopsided ones."""
    for position, step in enumerate(sorted(steps, key=lambda step: step.position), start=1):
        if step.position != position:
            return
        if step.passed_over:
            continue
        if len(step.votes) < votes_per_battle:
            return
        yield step


def _observations(steps: list[Step], majority: bool) -> tuple[Floats, Floats]:
    """(battles,) twice: each one's score and weight. Its votes are not independent, so they make one."""
    battle = np.repeat(np.arange(len(steps)), [len(step.votes) for step in steps])
    half_points, weight = np.array([vote for step in steps for vote in step.votes]).T
    if majority:
        tallies = tally(battle, half_points.astype(np.intp), weight, len(steps))
        return majority_half_points(tallies) / np.float64(2), np.ones(len(steps))
    total = sums(battle, weight)
    return sums(battle, weight * half_points / 2) / total, total / np.bincount(battle)


def _log_capital(score: Floats, weight: Floats, rate: float) -> Floats:
    """(battles,): after each, from betting that the win rate is above `rate`."""
    growth = np.log1p(STAKES[:, None] * weight * (score / rate - 1))
    capitals: Floats = np.logaddexp.reduce(np.log(CAPITALS)[:, None] + growth.cumsum(axis=1))
    return capitals


def _highest_ruled_out(score: Floats, weight: Floats, enough: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if _log_capital(score, weight, middle)[-1] >= enough:
            low = middle
        else:
            high = middle
    return low
