"""Serving the scratch arena as `arena serve` does, and signing simulated voters in to it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from benchmarks.crowd import Client
from tests.support.services import free_port, is_listening, wait_for

ARENA = Path(sys.executable).with_name("arena")


@contextmanager
def served(*, behind_a_proxy: bool = False, workers: int | None = None) -> Iterator[int]:
    """Yield the port. No job runs, as with Redis they have processes of their own."""
    port = free_port()
    settings = {
        "DJANGO_SETTINGS_MODULE": "benchmarks.baseline.settings",
        "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
        "ARENA_LOG_FORMAT": "text",
        "ARENA_TRUSTED_PROXIES": str(int(behind_a_proxy)),
        "REDIS_URL": f"redis://127.0.0.1:{free_port()}/0",
    }
    command = [ARENA, "serve", "--port", str(port), *(["--workers", str(workers)] if workers else [])]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: is_listening(port), "the server")
            yield port
        finally:
            server.terminate()


def signed_in(port: int, count: int, *, keep_alive: bool = False) -> list[Client]:
    """New voters who are past the provisional window, so that their votes count."""
    from django.contrib.auth.models import User
    from django.test import Client as Browser
    from django.utils import timezone

    from battles.tokens import new_token
    from voting.models import Voter

    clients = []
    for _ in range(count):
        user, browser = User.objects.create_user(new_token()), Browser()
        Voter.objects.create(user=user, joined_at=timezone.now() - timedelta(days=2), votes_cast=10)
        browser.force_login(user)
        clients.append(Client(port, browser.session.session_key, keep_alive=keep_alive))
    return clients
