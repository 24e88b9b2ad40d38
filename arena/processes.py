"""Running the web server and the job worker as one foreground program."""

import logging
import signal
import subprocess
import threading
from collections.abc import Sequence

logger = logging.getLogger(__name__)
STOP_SECONDS = 20


def supervise(web: Sequence[str], worker: Sequence[str] | None) -> int:
    """Run until a signal arrives or the web server ends. A worker that ends is started again."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    server = subprocess.Popen(web)
    jobs = subprocess.Popen(worker) if worker else None
    try:
        while not stopping.wait(1) and server.poll() is None:
            if jobs and jobs.poll() is not None:
                logger.error("The job worker ended with status %s; starting it again.", jobs.returncode)
                jobs = subprocess.Popen(jobs.args)
    finally:
        _stop([process for process in (server, jobs) if process])
    return 0 if stopping.is_set() else server.returncode


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()  # every job can be run again
