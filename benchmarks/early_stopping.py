"""How many votes a round that stops early needs, and how often it is wrong. Every vote is simulated.

python -m benchmarks.early_stopping [--rounds N]

One challenger, one dimension, 1,500 prompts and one vote a battle. Beside it stands an ordinary 95% interval
that is watched in the same way.
"""

import argparse
from collections import Counter
from statistics import median

import numpy as np

from humaneval_ratings.compare.sequential import Decision, Step, decide
from humaneval_ratings.records import Stopping

PROMPTS = 1500
DEFAULT_DESIGN_VOTES = PROMPTS * 5
RULE = Stopping("baseline", margin=0.1, contests=1, votes_per_battle=1)
FIRST_LOOK = 10
CASES = [(0.5, 0.0), (0.5, 0.3), (0.55, 0.0), (0.6, 0.0), (0.6, 0.3), (0.7, 0.0), (0.4, 0.0)]


def simulated_votes(win_rate: float, ties: float, seed: int) -> list[int]:
    """Half points for the challenger."""
    chances = [1 - win_rate - ties / 2, ties, win_rate - ties / 2]
    return np.random.default_rng(seed).choice(3, PROMPTS, p=chances).tolist()


def decided(half_points: list[int]) -> Decision:
    steps = (Step(position, False, [(vote, 1.0)]) for position, vote in enumerate(half_points, start=1))
    return decide(steps, RULE, majority=False)


def ordinary_interval_calls(half_points: list[int]) -> bool:
    score, count = np.array(half_points) / 2, np.arange(1, PROMPTS + 1)
    mean = score.cumsum() / count
    error = np.sqrt(((score**2).cumsum() / count - mean**2) / count)
    return bool((np.abs(mean - 0.5) > 1.96 * error)[FIRST_LOOK:].any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2000)
    rounds = parser.parse_args().rounds
    print("| Wins | Ties | Better | Worse | Equal | Unclear | Median votes | Rate seen | Ordinary interval |")
    print("|---|---|---|---|---|---|---|---|---|")
    missed = False
    for win_rate, ties in CASES:
        votes = [simulated_votes(win_rate, ties, seed) for seed in range(rounds)]
        decisions = list(map(decided, votes))
        verdicts = Counter(each.verdict for each in decisions)
        shares = " | ".join(
            f"{verdicts[each] / rounds:.1%}" for each in ("better", "worse", "equal", "unclear")
        )
        needed = median(each.votes for each in decisions)
        seen = np.mean([each.win_rate.value for each in decisions])
        ordinary = np.mean(list(map(ordinary_interval_calls, votes)))
        print(
            f"| {win_rate:.0%} | {ties:.0%} | {shares} | {needed:.0f} | {seen:.1%} | {ordinary:.1%} |",
            flush=True,
        )
        missed |= win_rate == 0.6 and needed > 250
        missed |= win_rate == 0.5 and verdicts["better"] + verdicts["worse"] > 0.05 * rounds
    print(f"The default design takes {DEFAULT_DESIGN_VOTES:,} votes on these prompts.")
    if missed:
        raise SystemExit("A win rate of 60% took over 250 votes, or equal models were told apart too often.")


if __name__ == "__main__":
    main()
