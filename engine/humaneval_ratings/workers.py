"""The threads that share the refits."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from .errors import InputError

# Each thread holds a batch of draws in memory, and more than this gain little.
MAX_DEFAULT_THREADS = 4


def thread_count(threads: int | None) -> int:
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, MAX_DEFAULT_THREADS)
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


@contextmanager
def worker_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of threads, with BLAS held to one of its own so that the two do not compete."""
    with threadpool_limits(1, user_api="blas"):
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
