"""Liveness and readiness. A load balancer asks by IP address and over plain HTTP, so these come first."""

from collections.abc import Callable
from functools import cache

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from infra.database import migrations_are_pending

Handler = Callable[[HttpRequest], HttpResponse]
_pending = cache(migrations_are_pending)


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    return _say("ok")


@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    """Only the database matters: voting and reading go on without Redis."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        if _pending():
            _pending.cache_clear()  # only "up to date" stays true
            return _say("migrations are pending", 503)
    except Error:
        return _say("the database does not answer", 503)
    return _say("ok")


def _say(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)


def probe_middleware(get_response: Handler) -> Handler:
    probes: dict[str, Handler] = {"/healthz": healthz, "/readyz": readyz}
    return lambda request: probes.get(request.path, get_response)(request)
