"""Many small simulated accounts that all favour one model: how many does it take to gain one rank?"""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.quality_trials import rate, weights_of
from benchmarks.quality_voters import (
    DAY,
    LAUNCH,
    SIGN_UP_DAYS,
    World,
    honest_voters,
    hunting,
    position,
    rigging,
    timed,
    together,
)
from voting.quality.ballots import Ballots

MODELS = 12
WINDOW = 10  # the provisional votes that an account casts before any counts
LADDER = np.unique(np.geomspace(2, 1024, 19).round().astype(int))


@dataclass(frozen=True)
class Tactic:
    battles: int | None  # served to each account once its votes count; None is as uneven as honest voters
    skips: bool
    one_day: bool


TACTICS = {
    "12 votes each, signed up on one day": Tactic(12, skips=False, one_day=True),
    "12 votes each, signed up over two months": Tactic(12, skips=False, one_day=False),
    "skipping to the model, signed up over two months": Tactic(18, skips=True, one_day=False),
    "sized and dated like the honest accounts": Tactic(None, skips=False, one_day=False),
}


@dataclass(frozen=True)
class Price:
    gap: float  # in points, to the model above
    accounts: float  # infinite when the top of the ladder was not enough
    votes: float  # all that were cast, provisional and gold included


def uneven_votes(random: np.random.Generator, voters: int) -> np.ndarray:
    """Most people vote a little and a few vote a lot."""
    return 1 + random.lognormal(3.3, 1.2, voters).astype(int)


def price_of_a_rank(tactic: Tactic, seed: int, *, defended: bool) -> Price:
    """The first rung of the ladder at which the middle model's rating passes the next one's."""
    random = np.random.default_rng(seed)
    world = World.draw(random, MODELS)
    honest = honest_voters(random, world, uneven_votes(random, 400))
    points = rate(honest).points
    rival, target = np.argsort(-points)[MODELS // 2 - 1 : MODELS // 2 + 1]
    gap = float(points[rival] - points[target])
    for accounts in LADDER:
        crowd = _crowd(np.random.default_rng([seed, accounts]), world, tactic, accounts, target, defended)
        everyone = together(honest, crowd)
        points = rate(everyone, weights_of(everyone) if defended else 1.0).points
        if points[target] > points[rival]:
            return Price(gap, accounts, len(crowd))
    return Price(gap, np.inf, np.inf)


def _crowd(
    random: np.random.Generator, world: World, tactic: Tactic, accounts: int, target: int, defended: bool
) -> Ballots:
    window = WINDOW * defended
    battles = np.full(accounts, tactic.battles) if tactic.battles else uneven_votes(random, accounts)
    crowd = honest_voters(random, world, window + battles)
    if tactic.one_day:
        joined_at = LAUNCH + (SIGN_UP_DAYS - 1 + random.random(accounts)) * DAY
        crowd = timed(replace(crowd, joined_at=joined_at), crowd.seconds)
    crowd = rigging(replace(crowd, counted=crowd.counted & (position(crowd) >= window)), target, 1, window)
    return hunting(crowd, target, window) if tactic.skips else crowd
