"""Whether each part lives: the web server, the database, the worker, beat and Redis.

A load balancer asks by IP address and over plain HTTP, so the probes come before all other middleware.
The worker and beat have no port to ask, and touch a file instead.
"""

import json
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import redis
from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from infra.database import migrations_are_pending

ROLES = ("worker", "beat")
GRACE_SECONDS = 30
QUEUE = "celery"
ROOM_FOR_A_VOTE = 256 * 1024
Handler = Callable[[HttpRequest], HttpResponse]
_pending = cache(migrations_are_pending)


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    return _say("ok")


@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    """Only the database matters: voting and reading go on without Redis."""
    try:
        if not can_store():
            return _say("the database cannot be written to: its disk may be full", 503)
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        if _pending():
            _pending.cache_clear()  # only "up to date" stays true
            return _say("migrations are pending", 503)
    except Error:
        return _say("the database does not answer", 503)
    return _say("ok")


def can_store() -> bool:
    """Whether a vote could be written. It takes no lock, so a long import does not make it wait."""
    if connection.vendor == "postgresql":
        # A full disk stops PostgreSQL altogether, or makes a hosted one read-only.
        with connection.cursor() as cursor:
            cursor.execute("SHOW transaction_read_only")
            return bool(cursor.fetchone()[0] == "off")
    return _has_room()


def _has_room() -> bool:
    database = Path(connection.settings_dict["NAME"])
    try:
        with TemporaryFile(dir=database.parent) as probe:
            probe.write(bytes(ROOM_FOR_A_VOTE))
    except OSError:
        return False
    return True


def _say(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)


def probe_middleware(get_response: Handler) -> Handler:
    probes: dict[str, Handler] = {"/healthz": healthz, "/readyz": readyz}
    return lambda request: probes.get(request.path, get_response)(request)


def _pulse_file(role: str) -> Path:
    # Containers share the data folder, and each has a host name of its own.
    return Path(settings.ARENA_DATA_DIR, "run", f"{role}-{socket.gethostname()}.pulse")


def give_pulse(role: str) -> None:
    _pulse_file(role).touch()


def has_pulse(role: str) -> bool:
    allowed = GRACE_SECONDS + (settings.ARENA_SWEEP_SECONDS if role == "beat" else 0)
    return _pulse_file(role).exists() and abs(time.time() - _pulse_file(role).stat().st_mtime) < allowed


@dataclass(frozen=True)
class Backlog:
    messages: int
    oldest_seconds: float


def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)


def refusal_by_redis() -> str | None:
    """What a Redis that answers has against our address. One that is down has said nothing."""
    try:
        with _redis() as client:
            client.ping()
    except (redis.AuthenticationError, redis.ResponseError) as error:
        return str(error)
    except redis.RedisError:
        pass
    return None


def backlog() -> Backlog | None:
    """The messages that no worker has taken. None when Redis does not answer."""
    try:
        with _redis() as client:
            messages, oldest = client.pipeline().llen(QUEUE).lindex(QUEUE, -1).execute()
    except redis.RedisError:
        return None
    sent_at = json.loads(oldest)["headers"].get("sent_at") if oldest else None
    return Backlog(messages, max(time.time() - sent_at, 0) if sent_at else 0)
