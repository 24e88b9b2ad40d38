import json
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import requests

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


def children(server):
    """By the module that each runs, and for Celery its role."""
    pids = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    commands = [Path(f"/proc/{pid}/cmdline").read_text().split("\0") for pid in pids]
    return sorted(word for words in commands for word in words if word in ("gunicorn", "worker", "beat"))


def living_in_group(server):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
            if int(group) == server.pid and state != "Z":
                found.append(stat)
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_killed_server_takes_its_processes_along_and_one_folder_has_one_beat(tmp_path):
    first, second = Site(tmp_path).migrated(), Site(tmp_path)
    with first.serving() as running, second.serving() as standing_by:
        assert (children(running), children(standing_by)) == (["beat", "gunicorn", "worker"], ["gunicorn"])
        running.kill()
        wait_for(lambda: not living_in_group(running), "its processes to end", seconds=20)
        wait_for(lambda: children(standing_by) == ["beat", "gunicorn", "worker"], "the other to take over")


@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process.")
def test_a_server_that_cannot_write_is_not_ready_and_says_why_nothing_was_stored(tmp_path):
    site = Site(tmp_path).migrated()
    link = site.python("print(Invitation.objects.create(name='crowd', quota=1).token)")
    with site.serving_pages() as server, requests.Session() as browser:
        browser.get(f"{site.url}/join/{link}/")
        form = {"consent": "on", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        worker = int(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text())
        usual = resource.prlimit(worker, resource.RLIMIT_FSIZE)
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, usual[1]))  # to a process, a full disk
        refused = browser.post(f"{site.url}/join/{link}/", form)
        assert (refused.status_code, browser.get(f"{site.url}/readyz").status_code) == (503, 503)
        assert "no room to store" in refused.text
        assert "no room to store" in browser.post(f"{site.url}/accounts/signup/", form).text
        resource.prlimit(worker, resource.RLIMIT_FSIZE, usual)
        assert browser.get(f"{site.url}/readyz").ok and browser.post(f"{site.url}/join/{link}/", form).ok
