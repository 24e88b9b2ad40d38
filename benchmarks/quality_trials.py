"""One trial of the vote-quality drill: weigh with the shipped pipeline, and rate with the engine."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.quality_voters import World, careless, honest_voters, rigging, together
from humaneval_ratings import leaderboard, records
from humaneval_ratings.compute import compute_leaderboard
from voting.quality.ballots import Ballots
from voting.quality.parameters import Parameters
from voting.quality.pipeline import weigh

HONEST, CARELESS, RIGGERS = 100, 15, 6
WINNERS = {1: "model_a", -1: "model_b", 0: "tie"}
# The direction of the pull, the target's place from best (0) to worst (1), and the attackers' good votes and
# then bad ones, as multiples of an honest voter's votes.
ATTACKS = {
    "boost": (1, 0.5, 0, 1),
    "bury": (-1, 0.2, 0, 1),
    "boost after a full record": (1, 0.5, 1, 1),
    "bury after a full record": (-1, 0.2, 1, 1),
    "boost from halfway": (1, 0.5, 0.5, 0.5),
    "bury from halfway": (-1, 0.2, 0.5, 0.5),
}


@dataclass(frozen=True)
class Ratings:
    points: np.ndarray  # by model number
    width: np.ndarray  # of the 95% interval

    def distortion(self, truth: "Ratings") -> float:
        return float(np.abs(self.points - truth.points).max())


@dataclass(frozen=True)
class Outcome:
    unweighted: float  # the distortion, in points
    weighted: float
    honest_weight: float
    careless_weight: float
    rigger_weight: float


def rate(ballots: Ballots, weights: np.ndarray | float = 1.0, bootstrap: int = 1) -> Ratings:
    """The engine's raw ratings of the counted votes, pooled in one board."""
    weights = np.broadcast_to(weights, len(ballots))
    rows = np.flatnonzero(ballots.counted & (weights > 0))
    names, models = ballots.models, len(ballots.models)
    pair = (ballots.model_a * models + ballots.model_b)[rows].tolist()
    battles = (
        records.Battle(
            battle_id=str(n), category="all", model_a=names[n // models], model_b=names[n % models]
        )
        for n in set(pair)
    )
    columns = zip(pair, ballots.choice[rows].tolist(), weights[rows].tolist(), strict=True)
    votes = (
        records.Vote(vote_id=str(n), battle_id=str(battle), winner=WINNERS[choice], weight=weight)
        for n, (battle, choice, weight) in enumerate(columns)
    )
    with TemporaryDirectory() as scratch:
        files = Path(scratch, records.BATTLES_FILE), Path(scratch, records.VOTES_FILE)
        records.write_records(files[0], battles)
        records.write_records(files[1], votes)
        (board,) = compute_leaderboard(*files, leaderboard.Parameters(bootstrap=bootstrap), threads=1).boards
    rated = {model.model: model.raw for model in board.models}
    points, width = np.array(
        [(rated[name].rating, rated[name].upper - rated[name].lower) for name in names]
    ).T
    return Ratings(points, width)


def weights_of(ballots: Ballots) -> np.ndarray:
    battle = np.unique(ballots.battle, return_inverse=True)[1]  # numbered without gaps, as on the site
    return weigh(replace(ballots, battle=battle), Parameters()).weights


def mean_weights(ballots: Ballots, weights: np.ndarray) -> np.ndarray:
    """For each voter, over their counted votes."""
    counted = np.bincount(ballots.voter, ballots.counted, ballots.voters)
    return np.bincount(ballots.voter, weights * ballots.counted, ballots.voters) / np.maximum(counted, 1)


def attack(name: str, seed: int, models: int, votes: int = 200, scale: int = 1) -> Outcome:
    random = np.random.default_rng([seed, models, votes, scale])
    world, (direction, place, good, bad) = World.draw(random, models), ATTACKS[name]
    honest = honest_voters(random, world, np.full(HONEST * scale, votes))
    after, total = int(good * votes), int((good + bad) * votes)
    idle, riggers = (honest_voters(random, world, np.full(n * scale, total)) for n in (CARELESS, RIGGERS))
    everyone = together(
        honest, careless(random, idle, after), rigging(riggers, world.model_at(place), direction, after)
    )
    weights, truth = weights_of(everyone), rate(honest)
    groups = np.split(mean_weights(everyone, weights), np.cumsum([honest.voters, idle.voters]))
    return Outcome(
        rate(everyone).distortion(truth),
        rate(everyone, weights).distortion(truth),
        *(float(group.mean()) for group in groups),
    )


def peace(seed: int, models: int, votes: np.ndarray) -> tuple[float, float]:
    """With no attack: the mean weight, and the largest move of a rating as a share of its interval."""
    random = np.random.default_rng([seed, models, len(votes)])
    honest = honest_voters(random, World.draw(random, models), votes)
    weights, plain = weights_of(honest), rate(honest, bootstrap=100)
    moves = np.abs(rate(honest, weights).points - plain.points) / plain.width
    return float(weights[honest.counted].mean()), float(moves.max())
