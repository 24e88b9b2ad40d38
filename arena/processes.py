"""Running the web server and the job worker as one foreground program."""

import logging
import signal
import subprocess
import threading
from collections.abc import Sequence

logger = logging.getLogger(__name__)
STOP_SECONDS = 20


def supervise(web: Sequence[str], workers: Sequence[Sequence[str]], listener: int) -> int:
    """Run until a signal arrives or the web server ends. A worker that ends is started again."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    server = subprocess.Popen(web, pass_fds=[listener])
    jobs = [subprocess.Popen(worker) for worker in workers]
    try:
        while not stopping.wait(1) and server.poll() is None:
            for index, job in enumerate(jobs):
                if job.poll() is not None:
                    logger.error("A job process ended with status %s; starting it again.", job.returncode)
                    jobs[index] = subprocess.Popen(job.args)
    finally:
        _stop([server, *jobs])
    return 0 if stopping.is_set() else server.returncode


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()  # every job can be run again
