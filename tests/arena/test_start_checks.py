import subprocess

import pytest
from redis import Redis as RedisClient

from arena.checks import check_settings
from tests.support.services import Redis, free_port, is_listening, program, wait_for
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


def test_celery_checks_the_certificate_of_redis(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    port = free_port()
    tls = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    files = ["--tls-key-file", key, "--tls-cert-file", certificate]

    def connecting(url):
        connect = "from arena.celery import app; app.connection_for_write().ensure_connection(max_retries=0)"
        return Site(tmp_path, REDIS_URL=url).python(
            f"try:\n {connect}; print('connected')\nexcept Exception as error: print(error)"
        )

    with Site(tmp_path).background(program("redis-server"), *tls.split(), *files):
        wait_for(lambda: is_listening(port), "Redis")
        assert "certificate verify failed" in connecting(f"rediss://127.0.0.1:{port}/0")
        assert "Hostname mismatch" in connecting(f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}")
        assert connecting(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}") == "connected"
