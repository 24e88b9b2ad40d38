import json
import os
import signal

import pytest

from tests.support.builders import write_history
from tests.support.services import wait_for
from tests.support.site import Site


def test_one_command_serves_publishes_on_schedule_and_stops_cleanly(tmp_path):
    site = Site(tmp_path, ARENA_SWEEP_SECONDS="1")
    with site.serving() as server:
        assert f"Create the first admin at {site.url}/setup/" in site.log.read_text()
        assert "Choose another with --port" in site.arena("serve", "--port", site.port, status=1)
        site.arena("import_dump", write_history(tmp_path / "history", [("x", "y", "tie")]))
        leaderboard = wait_for(lambda: site.get("/api/v1/leaderboard/"), "the nightly job")
        assert json.loads(leaderboard)["boards"][0]["votes"] == 1
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0
        with pytest.raises(ProcessLookupError):
            os.killpg(server.pid, 0)
    assert "Traceback" not in site.log.read_text()
    assert (tmp_path / "data/secret_key").stat().st_mode & 0o077 == 0


def test_a_command_on_a_new_database_says_to_migrate(site):
    assert "Run `arena migrate` first" in site.arena("publish", status=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ARENA_PROVISIONAL_VOTES", "ten"),
        ("ARENA_URL", "example.org"),
        ("DATABASE_URL", "mysql://a/b"),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_setting_stops_the_start_with_a_hint(tmp_path, name, value):
    message = Site(tmp_path, **{name: value}).arena("check", status=1)
    assert name in message
    assert "Traceback" not in message
