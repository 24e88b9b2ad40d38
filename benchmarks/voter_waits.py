"""How long a voter waits while a long job writes.

python -m benchmarks.voter_waits sqlite close
python -m benchmarks.voter_waits sqlite import --scale 0.3
python -m benchmarks.voter_waits sqlite open prompts outputs

Another process is shown a battle and votes on it, ten times a second. Each job runs twice. The baseline is
the job inside one transaction, which is then undone.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from django.db import OperationalError, connection, transaction

from benchmarks.busy_arena import arena_on
from benchmarks.long_jobs import JOBS
from benchmarks.long_jobs.setting_up import Job
from benchmarks.scratch_arena import fill_pool

if TYPE_CHECKING:
    from voting.models import Voter

BETWEEN_VOTES = 0.1
VOTES_OF_ONE_VOTER = 100
GIVES_UP_AFTER = 1800  # should the measuring process be killed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument("jobs", nargs="+", choices=list(JOBS))
    parser.add_argument("--scale", type=float, default=1, help="a share of each job's usual size")
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    with arena_on(options.database):
        fill_pool(prompts=200, models=4, set_name="for the voter")
        print("| Job | Run | Takes | Votes meanwhile | Median | Longest |\n|---|---|---|---|---|---|")
        _report("None", "", lambda: time.sleep(3))
        for name in options.jobs:
            job = JOBS[name](options.scale)
            if job.has_baseline and not options.no_baseline:
                _report(job.label, "in one transaction", partial(_undone, job))
            _report(job.label, "as it is", job.run)


def _undone(job: Job) -> None:
    with transaction.atomic():
        job.run()
        transaction.set_rollback(True)


def _report(label: str, way: str, run: Callable[[], object]) -> None:
    connection.close()  # a connection must not cross a fork
    ours, theirs = multiprocessing.Pipe()
    voter = multiprocessing.get_context("fork").Process(target=_keep_voting, args=[theirs], daemon=True)
    voter.start()
    theirs.close()
    ours.recv()
    start = time.perf_counter()
    run()
    seconds = time.perf_counter() - start
    ours.send("stop")
    waits = ours.recv()
    voter.join()
    figures = f"{len(waits):,} | {1000 * statistics.median(waits):,.0f} ms | {1000 * max(waits):,.0f} ms"
    print(f"| {label} | {way} | {seconds:.1f} s | {figures} |", flush=True)


def _keep_voting(pipe: Connection) -> None:
    from voting.models import Voter

    voters = [Voter.objects.create() for _ in range(50)]
    _vote(voters.pop())  # compiles the queries
    pipe.send("ready")
    waits: list[float] = []
    deadline = time.monotonic() + GIVES_UP_AFTER
    while not (waits and pipe.poll(BETWEEN_VOTES)) and time.monotonic() < deadline:
        start = time.perf_counter()
        with suppress(OperationalError):  # SQLite gives up after 30 seconds
            _vote(voters[len(waits) // VOTES_OF_ONE_VOTER % len(voters)])
        waits.append(time.perf_counter() - start)
    pipe.send(waits)


def _vote(voter: "Voter") -> None:
    """In one transaction, as on the voting page."""
    from voting.casting import Choice, cast_vote
    from voting.showings import current_showing
    from voting.voters import held

    with held(voter):
        cast_vote(current_showing(voter), Choice.TIE)


if __name__ == "__main__":
    main()
