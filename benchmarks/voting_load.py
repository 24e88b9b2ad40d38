"""32 simulated voters, each voting and getting the next battle, beside a view that does one insert.

python -m benchmarks.voting_load postgresql
python -m benchmarks.voting_load sqlite
"""

import argparse
import time

from benchmarks.busy_arena import arena_on, fill_to
from benchmarks.crowd import Load, insert, run_load, vote
from benchmarks.engine_runs import stolen_seconds
from benchmarks.serving import served, signed_in

VOTERS, TURNS = 32, 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument("--votes", type=int, default=1_000_000, help="stored before the load begins")
    parser.add_argument("--seconds", type=float, default=5, help=f"of each of {TURNS} turns")
    parser.add_argument("--keep-alive", action="store_true", help="serve as without a proxy")
    options = parser.parse_args()
    with arena_on(options.database):
        fill_to(options.votes)
        compare(options.seconds, options.keep_alive)


def compare(seconds: float, keep_alive: bool) -> None:
    from django.db import connection

    from benchmarks.baseline.urls import Click
    from voting.models import Eligibility, Vote

    if Click._meta.db_table not in connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.create_model(Click)
    counted = Vote.objects.filter(eligibility=Eligibility.ELIGIBLE)
    loads = {insert: Load(0, []), vote: Load(0, [])}
    with served(behind_a_proxy=not keep_alive) as port:
        clients = signed_in(port, VOTERS, keep_alive=keep_alive)
        for act in loads:
            run_load(clients, act, 3)  # warming up
        before, stolen, start = counted.count(), stolen_seconds(), time.monotonic()
        for _ in range(TURNS):
            for act in loads:
                loads[act] += run_load(clients, act, seconds)
    print(
        f"The host withheld {(stolen_seconds() - stolen) / (time.monotonic() - start):.2f} cores meanwhile.\n"
    )
    print("| Request | A second | Median | p99 | Against the baseline |\n|---|---|---|---|---|")
    for name, load in zip(
        ("One signed-in insert", "A vote and the next battle"), loads.values(), strict=True
    ):
        waits = f"{load.milliseconds(50):.0f} ms | {load.milliseconds(99):.0f} ms"
        print(f"| {name} | {load.rate:.0f} | {waits} | {load.rate / loads[insert].rate:.2f}x |")
    print(f"\n{len(loads[vote].waits):,} votes acknowledged, {counted.count() - before:,} stored and counted")


if __name__ == "__main__":
    main()
