"""Whether `combine` recovers planted weights, and whether its intervals cover, in simulated rounds.

python -m benchmarks.combine_recovery [--rounds N]

Votes are simulated and independent, and the engine rates them as it would a dump.
"""

import argparse
import itertools
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from benchmarks.simulated_votes import WINNERS, draw_outcomes
from humaneval_ratings.combine import combine
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import POINTS_PER_LOG_ODDS, Leaderboard
from humaneval_ratings.records import Battle, Vote, write_records

MODELS, VOTES_A_BOARD = 20, 20_000
PLANTED = {"coding": 0.5, "maths": 0.3, "writing": 0.2, "humour": 0.0}
READERS = {"coding": 1, "maths": 1, "writing": 4, "humour": 2}
# In points: a model's general strength, and how far each dimension strays from it.
GENERAL_SPREAD, OWN_SPREAD = 100, 70
WORST_MEAN_ERROR, LEAST_COVERAGE = 0.03, 0.93

Floats = NDArray[np.float64]


def simulated_round(random: np.random.Generator, strength: Floats, absent: int, folder: Path) -> Leaderboard:
    """`strength` is (models, dimensions). The first `absent` models do not play on the last dimension."""
    boards = [*zip(PLANTED, strength.T, strict=True), (None, strength @ list(PLANTED.values()))]
    battles, votes = [], []
    for dimension, truth in boards:
        first = absent if dimension == list(PLANTED)[-1] else 0
        pairs = np.array(list(itertools.combinations(range(first, MODELS), 2)))
        ids = [f"{dimension}-{a}-{b}" for a, b in pairs]
        shared = {"category": "simulated", "round": "simulated", "dimension": dimension}
        battles += [
            Battle(battle_id=name, model_a=f"{a}", model_b=f"{b}", **shared)
            for name, (a, b) in zip(ids, pairs, strict=True)
        ]
        drawn = random.integers(len(pairs), size=VOTES_A_BOARD)
        a, b = pairs[drawn].T
        outcomes = draw_outcomes(random, (truth[a] - truth[b]) / POINTS_PER_LOG_ODDS)
        votes += [
            Vote(vote_id=f"{dimension}-{number}", battle_id=ids[pair], winner=WINNERS[outcome])
            for number, (pair, outcome) in enumerate(zip(drawn.tolist(), outcomes.tolist(), strict=True))
        ]
    write_records(folder / "battles.jsonl", battles)
    write_records(folder / "votes.jsonl", votes)
    return compute_leaderboard(folder / "battles.jsonl", folder / "votes.jsonl", threads=1)


def trial(seed: int, absent: int, folder: Path) -> dict[str, object]:
    random = np.random.default_rng(seed)
    general = np.sort(random.normal(0, GENERAL_SPREAD, (MODELS, 1)), axis=0)  # so the absent are the weakest
    strength = general + random.normal(0, OWN_SPREAD, (MODELS, len(PLANTED)))
    found = combine(simulated_round(random, strength, absent, folder), weights=READERS)
    truth = np.average(strength, axis=1, weights=list(READERS.values()))
    truth += 1000 - truth[absent:].mean()
    rated = [(each.combined, truth[int(each.model)]) for each in found.models if each.combined]
    fitted = {each.name: each for each in found.overall.weights}
    return {
        "weights": [fitted[name].weight for name in PLANTED],
        "errors": [fitted[name].standard_error or np.nan for name in PLANTED],
        "covered": np.mean([each.lower <= true <= each.upper for each, true in rated]),
        "banded": np.mean(
            [each.rank <= 1 + (truth[absent:] > true).sum() <= each.rank_worst for each, true in rated]
        ),
        "left_out": found.overall.left_out.error,
        "equal": found.overall.equal_weights.error,
    }


def report(rounds: int, absent: int, folder: Path) -> bool:
    trials = [trial(seed, absent, folder) for seed in range(rounds)]
    found = {name: np.array([each[name] for each in trials]) for name in trials[0]}
    print(f"{rounds} rounds, with {absent} of {MODELS} models absent from one dimension\n")
    print("| Dimension | Planted | Mean fitted | Spread over rounds | Mean standard error |")
    print("|---|---|---|---|---|")
    for name, weights, errors in zip(PLANTED, found["weights"].T, found["errors"].T, strict=True):
        stated = np.nanmean(errors)
        print(f"| {name} | {PLANTED[name]} | {weights.mean():.3f} | {weights.std():.3f} | {stated:.3f} |")
    coverage, error = found["covered"].mean(), found["covered"].std(ddof=1) / np.sqrt(rounds)
    print(f"\nIntervals cover {coverage:.1%} ± {error:.1%}; rank bands {found['banded'].mean():.1%}.")
    print(f"Left out: {found['left_out'].mean():.1f} points; equal weights {found['equal'].mean():.1f}.\n")
    missed = np.abs(found["weights"].mean(axis=0) - list(PLANTED.values())).max()
    return bool(missed <= WORST_MEAN_ERROR and coverage >= LEAST_COVERAGE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    rounds = parser.parse_args().rounds
    with TemporaryDirectory() as scratch:
        held = [report(rounds, absent, Path(scratch)) for absent in (0, 8)]
    if not all(held):
        raise SystemExit("The planted weights did not come back, or the intervals cover too little.")


if __name__ == "__main__":
    main()
