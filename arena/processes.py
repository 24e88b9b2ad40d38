"""Running the web server and the job worker as one foreground program."""

import logging
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

logger = logging.getLogger(__name__)
STOP_SECONDS = 20
ORPHAN_SECONDS = 8  # the web server takes up to 5 to end its own processes
Process = subprocess.Popen[bytes]


def supervise(
    web: Sequence[str], workers: Sequence[Sequence[str]], listener: int, jobs_lock: Path | None = None
) -> int:
    """Run until a signal arrives or the web server ends. A worker that ends is started again.

    Of the servers that share a `jobs_lock`, one runs the workers. Another takes over when it ends.
    """
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    lock = FileLock(jobs_lock) if jobs_lock else None
    server = _start(web, listener)
    jobs: list[Process] = []
    try:
        while not stopping.is_set() and server.poll() is None:
            if workers and not jobs and (lock is None or _try_for(lock)):
                jobs = [_start(worker) for worker in workers]
            for index, job in enumerate(jobs):
                if job.poll() is not None:
                    logger.error("A job process ended with status %s; starting it again.", job.returncode)
                    jobs[index] = _start(workers[index])
            stopping.wait(1)
    finally:
        _stop([server, *jobs])
    return 0 if stopping.is_set() else server.returncode


def _try_for(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


def _start(command: Sequence[str], *shared: int) -> Process:
    """Nothing is ever written to its input, which closes when this process ends in any way."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=shared)


def run_tethered(module: str) -> None:
    """As `python -m module`, in a process that stops when its supervisor is gone, even by `kill -9`."""
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _stop_when_orphaned() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(ORPHAN_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)


def _stop(processes: Sequence[Process]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()  # every job can be run again


if __name__ == "__main__":
    run_tethered(sys.argv.pop(1))
