"""The vote-quality drill: the shipped pipeline and the engine, against simulated attackers.

    python -m benchmarks.quality_drill [attacks peace real crowds speed] [--seeds 5] [--data DIR]

It prints its tables in docs/benchmarks.md. Seeds below FIRST_SEED are kept for development.
"""

import argparse
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.quality_crowds import LADDER, TACTICS, price_of_a_rank, uneven_votes
from benchmarks.quality_real import llmfao, lookalikes, mt_bench, plant
from benchmarks.quality_trials import ATTACKS, attack, mean_weights, peace, rate, weights_of
from benchmarks.quality_voters import World, honest_voters

FIRST_SEED = 1000
Table = Iterator[Sequence[object]]


def attacks(seeds: range, data: Path) -> Table:
    yield "Attack", "Models", "Voters", "Unweighted", "Left: mean (worst)", "Honest", "Careless", "Riggers"
    for models, scale in ((8, 1), (20, 1), (20, 3)):
        for name in ATTACKS:
            runs = [attack(name, seed, models, scale=scale) for seed in seeds]
            left = [run.weighted / run.unweighted for run in runs]
            weights = np.mean([(r.honest_weight, r.careless_weight, r.rigger_weight) for r in runs], axis=0)
            unweighted = f"{np.mean([run.unweighted for run in runs]):.0f}"
            shares = f"{np.mean(left):.0%} ({max(left):.0%})"
            yield name, models, 121 * scale, unweighted, shares, *(f"{weight:.3f}" for weight in weights)


def no_attack(seeds: range, data: Path) -> Table:
    yield "Honest voters", "Models", "Lowest mean weight", "Largest move, as a share of the interval"
    sizes = {
        "20 of 50 votes": np.full(20, 50),
        "100 of 200 votes": np.full(100, 200),
        "1,000 of uneven size": uneven_votes(np.random.default_rng(FIRST_SEED), 1000),
    }
    for name, votes in sizes.items():
        for models in (8, 20):
            weights, moves = zip(*(peace(seed, models, votes) for seed in seeds), strict=True)
            yield name, models, f"{min(weights):.3f}", f"{max(moves):.2f}"


def planted(seeds: range, data: Path) -> Table:
    yield (
        "Data",
        "Attack",
        "Battles with the target",
        "Careless found",
        "Riggers found",
        "Distortion",
        "Real weight",
    )
    for name, read, exposure in (
        ("MT-Bench", mt_bench, None),
        ("LLMFAO", llmfao, None),
        ("LLMFAO", llmfao, 2 / 59),
        ("LLMFAO", llmfao, 0.05),
        ("LLMFAO", llmfao, 0.1),
    ):
        real = read(data)
        for label, direction in (("boost", 1), ("bury", -1)):
            runs = [plant(real, seed, direction, exposure) for seed in seeds]
            mean = {key: np.mean([vars(run)[key] for run in runs]) for key in vars(runs[0])}
            found = f"{mean['careless_found']:.1f} of 15", f"{mean['riggers_found']:.1f} of 6"
            distortion = f"{mean['unweighted']:.0f} → {mean['weighted']:.0f}"
            yield name, label, f"{mean['meetings']:.0f}", *found, distortion, f"{mean['real_weight']:.2f}"


def real_voters(seeds: range, data: Path) -> Table:
    weighed = "Below 0.5", "Mean weight by voter", "By vote", "Rating moves: median (largest)"
    yield "Data", "Voters", *weighed, "Lookalikes"
    for name, read in (("MT-Bench", mt_bench), ("LLMFAO", llmfao)):
        real = read(data)
        weights = weights_of(real)
        means, moves = mean_weights(real, weights), np.abs(rate(real, weights).points - rate(real).points)
        moved = f"{np.median(moves):.0f} ({moves.max():.0f})"
        kept = f"{means.mean():.2f}", f"{weights.mean():.2f}"
        yield name, real.voters, (means < 0.5).sum(), *kept, moved, lookalikes(real)


def crowds(seeds: range, data: Path) -> Table:
    yield "Accounts", "Gaps", "Defences off: accounts / votes", "Defences on"
    for name, tactic in TACTICS.items():
        off, on = ([price_of_a_rank(tactic, seed, defended=d) for seed in seeds] for d in (False, True))
        prices = [
            "; ".join(
                f"{p.accounts:,} / {p.votes:,}" if p.votes < np.inf else f"over {LADDER[-1]:,}" for p in runs
            )
            for runs in (off, on)
        ]
        yield name, "; ".join(f"{price.gap:.0f}" for price in off), *prices


def speed(seeds: range, data: Path) -> Table:
    yield "Votes", "Voters", "Weighing, s", "CPU time, s", "Writing and rating the same votes, s"
    for voters in (2500, 5000, 10_000, 20_000):
        random = np.random.default_rng(seeds[0])
        ballots = honest_voters(random, World.draw(random, 100, 5000, boards=8), np.full(voters, 50))
        start, cpu = time.perf_counter(), time.process_time()
        weights = weights_of(ballots)
        weighed, cpu = time.perf_counter(), time.process_time() - cpu
        rate(ballots, weights, bootstrap=100)
        times = weighed - start, cpu, time.perf_counter() - weighed
        yield f"{len(ballots):,}", f"{voters:,}", *(f"{seconds:.1f}" for seconds in times)


PARTS = {
    "attacks": [attacks],
    "peace": [no_attack],
    "real": [planted, real_voters],
    "crowds": [crowds],
    "speed": [speed],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("TEST_DATA_DIR"), help="the public data sets"
    )
    options = parser.parse_args()
    parts = options.parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    if "real" in parts and not options.data:
        parser.error("the real votes need --data; docs/contributing.md lists the data sets")
    for table in (table for part in parts for table in PARTS[part]):
        for number, row in enumerate(table(range(FIRST_SEED, FIRST_SEED + options.seeds), options.data)):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
