"""Locks that belong to no row. They end with their process, so a crash frees them."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout


@contextmanager
def job_lock(name: str, *, wait: bool) -> Iterator[bool]:
    """For a job that must not run twice at once. Yields whether it is held, as it always is with `wait`."""
    lock = _advisory_lock if connection.vendor == "postgresql" else _file_lock
    with lock(name, wait) as held:
        yield held


@contextmanager
def life_lock(name: str) -> Iterator[bool]:
    """Shows that one run lives. Whoever else gets it knows that the run has ended."""
    with job_lock(name, wait=False) as held:
        try:
            yield held
        finally:
            if held:
                discard_lock(name)


def transaction_lock(name: str, *, shared: bool) -> None:
    """Held until the transaction ends. Someone who waits to hold it alone goes before later sharers.

    SQLite needs none, as its transactions take turns.
    """
    if connection.vendor == "postgresql":
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(name.encode())])


def discard_lock(name: str) -> None:
    """Clear up after a lock that guards nothing any more."""
    _lock_file(name).unlink(missing_ok=True)


def _lock_file(name: str) -> Path:
    return Path(settings.ARENA_DATA_DIR, "run", f"{name}.lock")


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[bool]:
    key = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
        held = wait or cursor.fetchone()[0]
    try:
        yield held
    finally:
        if held:
            with suppress(Error), connection.cursor() as cursor:  # a lost connection has let go already
                cursor.execute("SELECT pg_advisory_unlock(%s)", key)


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    lock = FileLock(_lock_file(name))
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    try:
        yield lock.is_locked
    finally:
        lock.release()
