import pytest
from redis import Redis as RedisClient

from arena.checks import check_settings
from tests.support.services import Redis, free_port
from tests.support.site import SECRET_KEY, Site


@pytest.fixture
def problems(monkeypatch):
    monkeypatch.setenv("ARENA_SECRET_KEY", SECRET_KEY)
    return lambda: " ".join(f"{problem.msg} {problem.hint}" for problem in check_settings())


@pytest.mark.parametrize("name", ["voting.quality.pipeline.wiegh", "weigh", "os.sep", "no_such.module", ".a"])
def test_a_pipeline_that_cannot_be_loaded_is_named(settings, problems, name):
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.leave_alone"
    assert problems() == ""
    settings.ARENA_QUALITY_PIPELINE = name
    assert f"ARENA_QUALITY_PIPELINE is {name!r}" in problems()


def test_a_redis_that_refuses_us_stops_the_start_and_one_that_is_down_does_not(settings, problems):
    with Redis() as redis:
        settings.REDIS_URL = redis.url.removesuffix("0") + "99"
        assert "Redis refuses REDIS_URL" in problems()
        RedisClient.from_url(redis.url).config_set("requirepass", "right")
        settings.REDIS_URL = redis.url.replace("//", "//:wrong@")
        assert "Check its password" in problems()
    assert problems() == ""


def test_a_server_gives_every_reason_not_to_start_at_once(tmp_path):
    database = f"postgres://arena:a-password@127.0.0.1:{free_port()}/arena"
    site = Site(tmp_path, DATABASE_URL=database, ARENA_SECRET_KEY="", ARENA_URL="https://arena.example.org")
    message = site.arena("serve", "--port", site.port, status=1)
    for hint in ("the same ARENA_SECRET_KEY", "Set ARENA_TRUSTED_PROXIES", "Check DATABASE_URL"):
        assert hint in message
    assert "Check DATABASE_URL" in (from_migrate := site.arena("migrate", status=1))
    assert not any(unwanted in message + from_migrate for unwanted in ("Traceback", "a-password"))


@pytest.mark.parametrize("role", ["worker", "beat"])
def test_jobs_do_not_start_on_a_database_with_migrations_pending(site, role):
    assert "Run `arena migrate` first" in site.run("celery", "-A", "arena", role, status=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "127.0.0.1:5432/arena"),
        ("DATABASE_URL", '"postgres://arena:hush@127.0.0.1/arena"'),
        ("DATABASE_URL", "postgres://arena:hush/x@127.0.0.1/arena"),
        ("EMAIL_URL", "smtp+tls://arena:hush/x@127.0.0.1:587"),
    ],
)
def test_a_mistyped_address_stops_the_start_and_is_not_repeated(tmp_path, name, value):
    message = Site(tmp_path, **{name: value}).arena("check", status=1)
    assert message.startswith(f"arena: {name} must look like") and "hush" not in message
