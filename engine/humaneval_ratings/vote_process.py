"""Decoding the votes in a second process, while the first decodes the battles.

Threads would take turns on the interpreter lock, and `multiprocessing` is barred inside a Celery worker.
"""

import hashlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .columns import VoteColumns, decode_votes
from .files import open_bytes
from .leaderboard import Inputs

# Below this, starting an interpreter costs more than it saves.
WORTHWHILE_BYTES = 16 << 20


@contextmanager
def decoding_votes(
    battles: Path, votes: Path, *, details: bool, parallel: bool
) -> Iterator[Callable[[], tuple[VoteColumns, Inputs]]]:
    """Start on the votes and the two digests, and yield a function that waits for them."""
    worthwhile = WORTHWHILE_BYTES // 8 if votes.suffix == ".gz" else WORTHWHILE_BYTES
    process = _start(battles, votes, details) if parallel and votes.stat().st_size >= worthwhile else None

    def result() -> tuple[VoteColumns, Inputs]:
        if process and process.stdout:
            try:
                decoded: tuple[VoteColumns, Inputs] = pickle.load(process.stdout)
                return decoded
            except (EOFError, pickle.UnpicklingError):
                pass  # Doing the work here raises whatever stopped the other process.
        return _decode(battles, votes, details)

    try:
        yield result
    finally:
        if process:
            with process:
                process.kill()


def _start(battles: Path, votes: Path, details: bool) -> subprocess.Popen[bytes] | None:
    # -P keeps the working folder, which may be a stranger's dump, off the import path.
    command = [sys.executable, "-P", "-m", __name__, str(battles), str(votes), "details" if details else ""]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    try:
        return subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        return None


def _decode(battles: Path, votes: Path, details: bool) -> tuple[VoteColumns, Inputs]:
    return decode_votes(votes, details=details), Inputs(_sha256(battles), _sha256(votes))


def _sha256(path: Path) -> str:
    with open_bytes(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


if __name__ == "__main__":
    pickle.dump(
        _decode(Path(sys.argv[1]), Path(sys.argv[2]), bool(sys.argv[3])), sys.stdout.buffer, protocol=5
    )
    sys.stdout.flush()
