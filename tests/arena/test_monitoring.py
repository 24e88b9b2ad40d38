import json
import logging
from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from arena import health
from arena.health import give_pulse, has_pulse
from arena.logs import JsonLines, TextLines
from arena.tasks import clear_sessions
from battles.models import GenerationJob, GenerationSettings
from tests.support.builders import Person, command, fill_pool
from tests.support.metrics import read_metrics

pytestmark = pytest.mark.django_db
TOKEN = "a-token-for-the-scraper"


def test_metrics_give_votes_and_ages_without_reading_the_votes(admin_client):
    fill_pool(prompts=3)
    Person().vote(times=2)
    command("publish")
    Person("new", window_waived=False).vote()
    GenerationJob.objects.create(settings=GenerationSettings.default())
    with time_machine.travel(timezone.now() + timedelta(hours=1)), CaptureQueriesContext(connection) as asked:
        metrics = read_metrics(admin_client.get("/metrics").text)
    assert (metrics["arena_votes_total"], metrics["arena_dump_votes"], metrics["arena_voters"]) == (3, 2, 2)
    assert 3600 <= metrics["arena_queue_age_seconds generation"] <= metrics["arena_dump_age_seconds"] < 4000
    assert (metrics["arena_queue_length generation"], metrics["arena_queue_length questions"]) == (1, 0)
    assert not any('"voting_vote"' in query["sql"] for query in asked)


@pytest.mark.parametrize(
    ("configured", "sent", "status"),
    [(TOKEN, TOKEN, 200), (TOKEN, TOKEN[:-1], 403), (TOKEN, "é", 403), (TOKEN, "", 403), ("", "", 403)],
)
def test_a_scraper_needs_the_token(client, settings, configured, sent, status):
    settings.ARENA_METRICS_TOKEN = configured
    assert client.get("/metrics", headers={"Authorization": f"Bearer {sent}"}).status_code == status


def test_a_server_is_not_ready_until_the_migrations_are_applied(client):
    health._pending.cache_clear()
    last = MigrationRecorder.Migration.objects.filter(app="ratings").latest("id")
    last.delete()
    assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)
    last.save()
    assert client.get("/readyz").status_code == 200


def test_a_silent_worker_fails_its_health_check():
    assert not has_pulse("worker")
    give_pulse("worker")
    assert command("alive", "worker") == "ok\n"
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        assert not has_pulse("worker")


def test_only_expired_sessions_are_cleared():
    Person()
    Session.objects.update(expire_date=timezone.now())
    current = Person("current")
    clear_sessions()
    assert Session.objects.get().pk == current.client.session.session_key


@pytest.mark.parametrize(
    ("message", "logged"),
    [
        ("Not Found: /setup/0a1b2c/", "Not Found: /setup/[hidden]/"),
        ("GET /join/0a1b2c/?workerId=W1 failed", "GET /join/[hidden]/?[hidden] failed"),
        ("/accounts/login/?next=%2Fjoin%2F0a1b2c", "/accounts/login/?[hidden]"),
        ("/accounts/password/reset/key/1-abc/", "/accounts/password/reset/key/[hidden]/"),
        ("/accounts/confirm-email/MQ:1v:abc/", "/accounts/confirm-email/[hidden]/"),
        ("redis://:p@ss@cache.internal:6379/0", "redis://:[hidden]@cache.internal:6379/0"),
        ("from ip=203.0.113.9: bad", "from ip=[address]: bad"),
        ("from ip=2001:db8::9: bad", "from ip=[address]: bad"),
        ("from ::ffff:203.0.113.9.", "from ::ffff:[address]."),
        ("wrong key sk-provider-key", "wrong key [hidden]"),
        ("password mail/pass refused for ann@example.org", "password [hidden] refused for [hidden]"),
        ("Authorization: Bearer abc", "Authorization: Bearer [hidden]"),
        ("Django 5.2.20 at 12:30:45, why?", "Django 5.2.20 at 12:30:45, why?"),
    ],
)
def test_both_log_formats_hide_secrets_in_messages_and_errors(monkeypatch, message, logged):
    monkeypatch.setenv("ARENA_KEY_ONE", "sk-provider-key")
    monkeypatch.setenv("EMAIL_URL", "smtp://arena:mail%2Fpass@localhost")
    fields = {"msg": "%s", "args": (message,), "exc_info": (OSError, OSError(message), None), "data": message}
    line = json.loads(JsonLines().format(logging.makeLogRecord(fields)))
    assert (line["message"], line["exception"]) == (logged, f"OSError: {logged}")
    assert "data" not in line
    assert TextLines().format(logging.makeLogRecord(fields)) == f"{logged}\nOSError: {logged}"
