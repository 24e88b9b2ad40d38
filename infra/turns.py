"""Writing much without keeping anyone waiting: a long job takes turns with the other writers.

SQLite has one write lock and no queue for it. A writer that finds it taken sleeps, for up to 100 ms, and
tries again. So short transactions are not enough, as a job that begins its next at once nearly always wins.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from infra.database import batches
from infra.locks import job_lock

LOCK = "turns"
ROWS_IN_A_TURN = 1000
# In seconds.
LONGEST_RUN = 0.2
PAUSE = 0.11  # every sleeping writer wakes within it


class _Run(threading.local):
    """This thread's latest turns, with no pause between them."""

    began = ended = float("-inf")
    in_a_turn = False


_run = _Run()


@contextmanager
def turn() -> Iterator[None]:
    """One short transaction of a long job. Read and compute before it, and leave no `.iterator()` open.

    Inside another transaction there is no one to let in, and on PostgreSQL no need to.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block or _run.in_a_turn:
        with transaction.atomic():
            yield
        return
    with _ahead_of_other_jobs():
        _run.in_a_turn = True  # until after the commit, whose hooks may want turns of their own
        try:
            with transaction.atomic():
                yield
        finally:
            _run.in_a_turn = False
            _run.ended = time.monotonic()


@contextmanager
def _ahead_of_other_jobs() -> Iterator[None]:
    """A job pauses with the lock in hand, or a second one would write in its pause."""
    idle = time.monotonic() - _run.ended
    if idle >= PAUSE or _run.ended - _run.began < LONGEST_RUN:
        with job_lock(LOCK, wait=False) as held:
            if held:
                if idle >= PAUSE:
                    _run.began = time.monotonic()
                yield
                return
    with ExitStack() as lock:
        # A file lock has no queue either. Whoever waits for it holds this one, which the next run needs.
        with job_lock("next-turn", wait=True):
            if not lock.enter_context(job_lock(LOCK, wait=False)):
                lock.enter_context(job_lock(LOCK, wait=True))
                idle = 0  # the other job has only just written
        time.sleep(max(PAUSE - idle, 0))
        _run.began = time.monotonic()
        yield


def update_in_turns(rows: QuerySet[Any], **values: object) -> int:
    return _write_in_turns(rows, lambda part: part.update(**values))


def delete_in_turns(rows: QuerySet[Any]) -> int:
    return _write_in_turns(rows, lambda part: part.delete()[0])


def _write_in_turns(rows: QuerySet[Any], write: Callable[[QuerySet[Any]], int]) -> int:
    """The rows are found once, outside any turn, and then written by their keys, without a second look."""
    written = 0
    for keys in batches(list(rows.values_list("pk", flat=True)), ROWS_IN_A_TURN):
        with turn():
            written += write(rows.model._base_manager.filter(pk__in=keys))
    return written
