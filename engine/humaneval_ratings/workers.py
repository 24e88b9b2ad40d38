"""The threads that share the refits."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from .errors import InputError

# Each thread holds a batch of draws in memory, and more than this gain little.
MAX_DEFAULT_THREADS = 4


class _OneBlasThread:
    """Holds BLAS to one thread. The limit is the whole process's, so it lasts until its last user leaves."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            # Each user sets it, since SciPy's own BLAS may have been loaded since the first did.
            self._limits.enter_context(threadpool_limits(1, user_api="blas"))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


one_blas_thread = _OneBlasThread()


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
    with one_blas_thread:
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
