"""Writing and removing large files without keeping commits waiting.

The kernel gathers up to gigabytes and then writes them in one go, and it frees a file's blocks in one go too.
A commit on the same disk waits behind that, and on SQLite every other writer waits behind the commit.
On PostgreSQL they do not, and the kernel is left to it.
"""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import connection

FREED_AT_ONCE = 32_000_000
# In seconds.
FLUSHED_EVERY = 0.1
PAUSE = 0.02


@contextmanager
def flushing(folder: Path) -> Iterator[None]:
    """Meanwhile, whatever is written in the folder goes to the disk a little at a time."""
    if connection.vendor != "sqlite":
        yield
        return
    done = threading.Event()
    thread = threading.Thread(target=_keep_flushing, args=[folder, done], daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _keep_flushing(folder: Path, done: threading.Event) -> None:
    flushed: dict[Path, int] = {}
    while not done.wait(FLUSHED_EVERY):
        with suppress(OSError):  # a file was moved away just now
            for path in folder.rglob("*"):
                if path.is_file() and (size := path.stat().st_size) != flushed.get(path):
                    flushed[path] = size
                    _flush(path)


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def remove_gradually(folder: Path) -> None:
    """With all that is in it, which no one may still be reading."""
    if connection.vendor == "sqlite":
        with suppress(OSError):  # then the rest goes at once
            for path in folder.rglob("*"):
                if path.is_file() and not path.is_symlink():
                    _shrink(path)
    shutil.rmtree(folder, ignore_errors=True)


def _shrink(path: Path) -> None:
    for size in range(path.stat().st_size - FREED_AT_ONCE, 0, -FREED_AT_ONCE):
        os.truncate(path, size)
        _flush(path)
        time.sleep(PAUSE)
