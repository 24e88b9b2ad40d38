"""Signs of life from the worker and from beat, which have no port that a health check could ask."""

import socket
import time
from pathlib import Path

from django.conf import settings

ROLES = ("worker", "beat")
GRACE_SECONDS = 30


def _path(role: str) -> Path:
    # Containers share the data folder, and each has a host name of its own.
    return Path(settings.ARENA_DATA_DIR, "run", f"{role}-{socket.gethostname()}.pulse")


def give_pulse(role: str) -> None:
    _path(role).touch()


def has_pulse(role: str) -> bool:
    allowed = GRACE_SECONDS + (settings.ARENA_SWEEP_SECONDS if role == "beat" else 0)
    return _path(role).exists() and time.time() - _path(role).stat().st_mtime < allowed
