"""The time to choose and issue a battle, as the votes stored and the voter's own past grow.

python -m benchmarks.choosing_cost postgresql
python -m benchmarks.choosing_cost sqlite
"""

import argparse
import statistics
import time

import numpy as np

from benchmarks.busy_arena import add_votes, arena_on, fill_to

SIZES, OWN_VOTES, CHOICES = (100_000, 1_000_000), 5000, 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    with arena_on(parser.parse_args().database):
        print(f"| Votes stored | A new voter | A voter with {OWN_VOTES:,} votes |\n|---|---|---|")
        for size in SIZES:
            print(f"| {size:,} | " + " | ".join(f"{ms:.1f} ms" for ms in _medians(size)) + " |", flush=True)


def _medians(size: int) -> list[float]:
    from voting.casting import Choice, cast_vote
    from voting.models import Voter
    from voting.showings import current_showing

    fill_to(size - OWN_VOTES)
    voters = Voter.objects.create(), Voter.objects.create()
    add_votes(np.full(OWN_VOTES, voters[1].pk))
    times: dict[Voter, list[float]] = {voter: [] for voter in voters}
    for _ in range(CHOICES):
        for voter in voters:
            start = time.perf_counter()
            showing = current_showing(voter)
            times[voter].append(time.perf_counter() - start)
            cast_vote(showing, Choice.TIE)
    return [1000 * statistics.median(each) for each in times.values()]


if __name__ == "__main__":
    main()
