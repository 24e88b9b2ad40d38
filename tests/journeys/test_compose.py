"""The Compose file's own commands and health checks, on real PostgreSQL and Redis."""

import json
import signal
from http.client import HTTPConnection

import pytest

from tests.journeys import loop
from tests.support.compose import Stack
from tests.support.metrics import read_metrics
from tests.support.samples import STRENGTHS, write_comparisons
from tests.support.services import wait_for

SECRETS = {
    "ARENA_SECRET_KEY": "0123456789abcdef" * 4,
    "POSTGRES_PASSWORD": "fedcba9876543210" * 4,
    "ARENA_METRICS_TOKEN": "02468ace13579bdf" * 4,
}
FROM_THE_PROXY = {"Host": "arena.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("stack"), ARENA_SWEEP_SECONDS="2", **SECRETS)
    stack.site.headers = FROM_THE_PROXY
    with stack.up():
        wait_for(lambda: stack.site.get("/healthz"), "the web server")
        yield stack


def ask(stack, path, headers, method="GET", body=None):
    connection = HTTPConnection("127.0.0.1", stack.site.port, timeout=30)
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        response.text = response.read().decode()
    connection.close()
    return response


def scrape(stack):
    text = ask(stack, "/metrics", {"Authorization": f"Bearer {SECRETS['ARENA_METRICS_TOKEN']}"}).text
    return read_metrics(text)


@pytest.fixture(scope="module")
def published(stack):
    """The stack, once it has published some imported votes by itself."""
    site = stack.site
    site.run("humaneval-ratings", "convert", write_comparisons(site.folder / "crowd.csv"), "--out", "in")
    site.arena("import_dump", "in", "--reweigh")
    wait_for(lambda: site.get("/api/v1/leaderboard/"), "the nightly job")
    return stack


def test_a_real_beat_and_worker_weigh_export_compute_and_publish(published):
    site = published.site
    assert [model["model"] for model in loop.recompute(site)["boards"][0]["models"]] == list(STRENGTHS)
    manifest = json.loads(site.get("/downloads/latest/manifest.json"))
    assert manifest["left_out"] == {"zero_weight": 100}  # of the worker who always picks the left
    metrics = scrape(published)
    assert metrics["arena_dump_votes"] == 1200
    assert metrics["arena_redis_up"] == 1
    wait_for(lambda: scrape(published)["arena_job_failing publish"] == 0, "the job to be on record as done")


def test_every_service_passes_its_health_check(stack):
    for name in stack.services.keys() - {"migrate"}:
        wait_for(lambda name=name: stack.is_healthy(name), name)


def test_djangos_deployment_check_is_clean(stack):
    assert "no issues (0 silenced)" in stack.site.arena("check", "--deploy", "--fail-level", "WARNING")


def test_only_health_checks_are_served_without_tls(stack):
    plain = ask(stack, "/vote/", FROM_THE_PROXY | {"X-Forwarded-Proto": "http"})
    assert (plain.status, plain.headers["Location"]) == (301, "https://arena.example.org/vote/")
    secure = ask(stack, "/accounts/login/", FROM_THE_PROXY)
    assert "max-age=31536000" in secure.headers["Strict-Transport-Security"]
    assert "Secure" in secure.headers["Set-Cookie"]
    for path in ("/healthz", "/readyz"):
        assert ask(stack, path, {"Host": "10.1.2.3:8000"}).text == "ok\n"


@pytest.mark.parametrize("parameter", ["charset=utf-7", "charset=hex", "c*=nonsense''%41"])
def test_a_request_cannot_choose_its_charset(stack, parameter):
    half_a_pair_in_utf_7 = "/accounts/login/?next=/%2B2AA-"
    reply = ask(stack, half_a_pair_in_utf_7, FROM_THE_PROXY | {"Content-Type": f"a/b; {parameter}"})
    assert (reply.status, 'value="/+2AA-"' in reply.text) == (200, True)


def test_the_queue_ages_while_no_worker_takes_from_it(stack):
    with stack.without("worker", signal.SIGTERM) as status:
        assert status == 0
        wait_for(lambda: scrape(stack)["arena_queue_age_seconds redis"] > 1, "the queue to age")
    wait_for(lambda: scrape(stack)["arena_queue_length redis"] == 0, "a new worker to empty it")


def test_the_web_is_ready_without_redis_and_not_without_postgresql(stack):
    with stack.without("redis"):
        assert not stack.is_healthy("redis")
        assert stack.is_healthy("web")
        assert scrape(stack)["arena_redis_up"] == 0
    with stack.without("postgres"):
        assert not stack.is_healthy("postgres")
        assert not stack.is_healthy("web")
        assert ask(stack, "/healthz", {}).status == 200
    assert stack.is_healthy("web")


def test_every_process_logs_json_with_no_secret_or_address(published):
    stack = published
    with stack.without("redis"):
        wait_for(lambda: '"logger": "celery' in stack.site.log.read_text(), "Celery to miss Redis")
    with stack.without("postgres"):
        assert ask(stack, "/join/an-invitation/?participant=a-person", FROM_THE_PROXY).status == 500
    assert ask(stack, "/", {"Bad Header": "for gunicorn"}).status == 400
    log = stack.site.log.read_text()
    after_migrating = log[log.index("\n{") + 1 :]
    farewell = "\nworker: Warm shutdown (MainProcess)\n"  # Celery writes it from a signal handler
    records = [json.loads(line) for line in after_migrating.replace(farewell, "").splitlines()]
    assert {"arena", "battles", "celery", "django", "gunicorn"} <= {
        r["logger"].split(".")[0] for r in records
    }
    assert any((record.get("job"), record.get("outcome")) == ("publish", "done") for record in records)
    assert any("OperationalError" in record.get("exception", "") for record in records)
    for secret in [*SECRETS.values(), "/setup/", "an-invitation", "a-person", "127.0.0.1", "203.0.113.9"]:
        assert secret not in log
