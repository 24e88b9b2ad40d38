"""`arena publish` and `arena import_dump` on 1,000,000 simulated votes, beside arena-rank.

python -m benchmarks.publishing publish postgresql   the site's own votes, while 32 voters keep voting
python -m benchmarks.publishing import sqlite        the engine benchmark's files, into an empty arena
python -m benchmarks.publishing store sqlite         what two equal nights add to the file store
"""

import argparse
from concurrent.futures import ThreadPoolExecutor

from benchmarks.busy_arena import arena_on, fill_to
from benchmarks.crowd import run_load, vote
from benchmarks.engine_runs import ROOT, Run, environment, measure, simulated_dump
from benchmarks.engine_speed import PEER, STANDARD
from benchmarks.serving import ARENA, served, signed_in

VOTERS, SECONDS_TO_VOTE, DEADLINE = 32, 3, 1800


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["publish", "import", "store"])
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument(
        "--votes", type=int, default=STANDARD.votes, help="the site's; the peer's stay a million"
    )
    options = parser.parse_args()
    if options.job == "store":
        with arena_on(options.database):
            fill_to(options.votes)
            _store_two_nights()
        return
    files, peer = simulated_dump(STANDARD), environment("arena-rank", *PEER) / "python"
    with arena_on(options.database):
        if options.job == "publish":
            fill_to(options.votes)
            ours = _publish_while_voting()
        else:
            ours = measure([ARENA, "import_dump", files], ROOT)
    theirs = measure([peer, ROOT / "benchmarks/arena_rank_peer.py", ".", "peer.json"], files)
    for name, run in ((options.job, ours), ("arena-rank", theirs)):
        print(f"{name}: {run.seconds:.1f} s, {run.megabytes:,.0f} MB; {run.other_cores:.2f} other cores busy")
    print(f"{ours.seconds / theirs.seconds:.2f}x arena-rank's time")


def _publish_while_voting() -> Run:
    with served(behind_a_proxy=True) as port, ThreadPoolExecutor() as threads:
        clients = signed_in(port, VOTERS)
        run_load(clients, vote, 2)  # warming up
        publishing = threads.submit(measure, [ARENA, "publish"], ROOT)
        load = run_load(clients, vote, DEADLINE, pause=SECONDS_TO_VOTE, until=publishing.done)
    waits = f"median {load.milliseconds(50):.0f} ms, p99 {load.milliseconds(99):.0f} ms"
    print(f"Meanwhile: {len(load.waits):,} votes, {waits}, slowest {1000 * max(load.waits):.0f} ms")
    return publishing.result()


def _store_two_nights() -> None:
    from dumps.models import Dump
    from infra.file_store import file_store

    stored = 0
    for night in ("The first night", "An unchanged night"):
        run = measure([ARENA, "publish"], ROOT)
        before, stored = stored, sum(map(file_store().size, file_store().names()))
        plain = sum(file.size for file in Dump.objects.all()[0].files.all())
        print(f"{night}: {stored - before:,} bytes stored, for files of {plain:,}; {run.seconds:.1f} s")


if __name__ == "__main__":
    main()
