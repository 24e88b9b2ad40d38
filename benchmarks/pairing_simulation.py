"""Adaptive pairing beside uniform pairing and random opponents, on simulated votes.

python -m benchmarks.pairing_simulation [--seeds N] [--bias-seeds N]

Each night the engine rates the votes so far and the site's own functions turn the board into priorities.
Every model has answered every prompt, and votes are independent.
"""

import argparse
import itertools
from collections import deque
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from battles.pairing.drawing import NEW, Candidate, Priority, draw_match
from battles.pairing.shares import MEMORY, Limits, Served, Shares
from benchmarks.scratch_arena import start_django
from benchmarks.simulated_votes import WINNERS, draw_outcomes
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import POINTS_PER_LOG_ODDS, Estimate, Leaderboard
from humaneval_ratings.records import Battle, write_records

MODELS, SPREAD = 30, 120  # the newcomer is number 30; strengths are normal, in points
HISTORY, VOTES_A_DAY, TARGET = 30_000, 500, 20
# Pairing that ignores the board need not be rated while the interval is sure to be too wide.
TOO_FEW_FOR_TARGET = 600
BIAS_DAYS, BIAS_VOTES_A_DAY = 6, 1500

Pairs = NDArray[np.int64]  # (votes, 2)


class Arena:
    def __init__(self, seed: int, folder: Path) -> None:
        self.random, self.chance = np.random.default_rng(seed), Random(seed)
        self.strength = self.random.normal(0, SPREAD, MODELS + 1)
        self.battles_file, self.votes_file = folder / "battles.jsonl", folder / "votes.jsonl"
        self.votes_file.write_text("")
        self.votes = 0
        self.recent: deque[Served] = deque(maxlen=MEMORY)
        battles = (
            Battle(battle_id=f"{a}-{b}", category="simulated", model_a=f"{a}", model_b=f"{b}")
            for a, b in itertools.combinations(range(MODELS + 1), 2)
        )
        write_records(self.battles_file, battles)

    def vote(self, pairs: Pairs) -> None:
        a, b = np.sort(pairs).T
        outcomes = draw_outcomes(self.random, (self.strength[a] - self.strength[b]) / POINTS_PER_LOG_ODDS)
        rows = enumerate(zip(a.tolist(), b.tolist(), outcomes.tolist(), strict=True), self.votes)
        with self.votes_file.open("a") as file:
            file.writelines(
                f'{{"vote_id":"{number}","battle_id":"{one}-{other}","winner":"{WINNERS[outcome]}"}}\n'
                for number, (one, other, outcome) in rows
            )
        self.votes += len(pairs)

    def rate(self) -> Leaderboard:
        return compute_leaderboard(self.battles_file, self.votes_file, threads=1)

    def uniform(self, votes: int, models: int) -> Pairs:
        a = self.random.integers(models, size=votes)
        return np.column_stack([a, (a + self.random.integers(1, models, size=votes)) % models])

    def random_opponents(self, votes: int, share: float) -> Pairs:
        pairs = self.uniform(votes, MODELS)
        pairs[self.random.random(votes) < share, 0] = MODELS
        return pairs

    def adaptive(self, votes: int, models: int, board: Leaderboard | None) -> Pairs:
        from ratings.priorities import priorities

        known: dict[str, Priority] = priorities(board) if board else {}
        candidates = [Candidate(n, n, f"{n}", None, known.get(f"{n}", NEW)) for n in range(models)]
        pairs = []
        for _ in range(votes):
            a, b = draw_match(candidates, (), Shares(self.recent, range(models), Limits()), self.chance)
            self.recent.appendleft((a.model, b.model, False))
            pairs.append((a.model, b.model))
        return np.array(pairs)

    def truth(self, models: int) -> NDArray[np.float64]:
        return 1000 + self.strength[:models] - self.strength[:models].mean()


def estimates(leaderboard: Leaderboard) -> list[Estimate]:
    return [model.raw for model in sorted(leaderboard.boards[0].models, key=lambda model: int(model.model))]


def settle_newcomer(arena: Arena, pairing: str, share: float = 0) -> tuple[int, float, float]:
    """The site's votes until a night's board shows the target, the newcomer's share, and its error then."""
    arena.vote(arena.uniform(HISTORY, MODELS))
    board, played = None, 0
    if pairing == "adaptive":
        board = arena.rate()
        arena.adaptive(MEMORY, MODELS, board)  # the site was serving battles before the newcomer came
    while True:
        if pairing == "adaptive":
            pairs = arena.adaptive(VOTES_A_DAY, MODELS + 1, board)
        elif pairing == "uniform":
            pairs = arena.uniform(VOTES_A_DAY, MODELS + 1)
        else:
            pairs = arena.random_opponents(VOTES_A_DAY, share)
        arena.vote(pairs)
        played += int((pairs == MODELS).sum())
        if pairing == "adaptive" or played > TOO_FEW_FOR_TARGET:
            board = arena.rate()
            newcomer, spent = estimates(board)[MODELS], arena.votes - HISTORY
            if newcomer.upper - newcomer.lower <= 2 * TARGET:
                return spent, played / spent, newcomer.rating - arena.truth(MODELS + 1)[MODELS]


def whole_board(arena: Arena, pairing: str) -> tuple[float, float, float]:
    """For a board paired one way from its first vote: its slope on the truth, its error and its coverage."""
    board = None
    for _ in range(BIAS_DAYS):
        if pairing == "adaptive":
            arena.vote(arena.adaptive(BIAS_VOTES_A_DAY, MODELS, board))
        else:
            arena.vote(arena.uniform(BIAS_VOTES_A_DAY, MODELS))
        board = arena.rate()
    rating, lower, upper = np.array([(each.rating, each.lower, each.upper) for each in estimates(board)]).T
    truth = arena.truth(MODELS)
    covered = (lower <= truth) & (truth <= upper)
    return np.polyfit(truth, rating, 1)[0], np.sqrt(np.mean((rating - truth) ** 2)), covered.mean()


def standard_error(values: NDArray[np.float64]) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def mean(values: NDArray[np.float64], spec: str) -> str:
    return f"{values.mean():{spec}} ± {standard_error(values):{spec.lstrip('+')}}"


def compare_newcomers(seeds: int, folder: Path) -> list[str]:
    runs: dict[str, list[tuple[int, float, float]]] = {"adaptive": [], "random opponents": [], "uniform": []}
    for seed in range(seeds):
        for pairing, results in runs.items():
            share = runs["adaptive"][seed][1] if pairing == "random opponents" else 0
            results.append(settle_newcomer(Arena(seed, folder), pairing, share))
    print(f"| Pairing | Site's votes to ±{TARGET} | Newcomer's share | Its rating less the truth |")
    print("|---|---|---|---|")
    for pairing, results in runs.items():
        votes, shares, errors = np.array(results).T
        print(f"| {pairing} | {mean(votes, ',.0f')} | {shares.mean():.1%} | {mean(errors, '+.1f')} |")
    (adaptive, _, errors), (at_random, _, _), (uniform, _, _) = (np.array(each).T for each in runs.values())
    print(f"\nAdaptive needs {adaptive.mean() / uniform.mean():.1%} of uniform's votes,", end=" ")
    print(f"and {mean(at_random - adaptive, ',.0f')} fewer than random opponents.\n", flush=True)
    checks = {
        "more than a quarter of uniform's votes": adaptive.mean() > uniform.mean() / 4,
        "no better than random opponents": adaptive.mean() >= at_random.mean(),
        "a biased newcomer": abs(errors.mean()) > 3 * standard_error(errors),
    }
    return [fault for fault, found in checks.items() if found]


def compare_boards(seeds: int, folder: Path) -> list[str]:
    print("| Pairing | Slope on the truth | Root mean square error | Coverage |\n|---|---|---|---|")
    slopes = {}
    for pairing in ("adaptive", "uniform"):
        results = [whole_board(Arena(seed, folder), pairing) for seed in range(seeds)]
        slopes[pairing], errors, covered = np.array(results).T
        cells = mean(slopes[pairing], ".3f"), mean(errors, ".1f"), mean(covered, ".1%")
        print(f"| {pairing} | {' | '.join(cells)} |", flush=True)
    stretched = abs(slopes["adaptive"].mean() - 1) > 3 * standard_error(slopes["adaptive"])
    return ["a stretched or shrunken board"] if stretched else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--bias-seeds", type=int, default=20)
    options = parser.parse_args()
    start_django()
    with TemporaryDirectory() as scratch:
        faults = compare_newcomers(options.seeds, Path(scratch))
        faults += compare_boards(options.bias_seeds, Path(scratch))
    if faults:
        raise SystemExit(f"Adaptive pairing missed its targets: {'; '.join(faults)}.")


if __name__ == "__main__":
    main()
