import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from arena.celery import app
from battles.job_runs import Job, job_statuses, recorded_run
from battles.models import JobRun
from ratings.tasks import publish_nightly
from tests.support.builders import Person, command, fill_pool
from tests.support.services import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
PAGE = "/admin/battles/jobrun/"


def elsewhere(function):
    """On a connection of its own, as another process would."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(function).result()
        thread.submit(lambda: connection.close()).result()
    return result


def publishing():
    return next(status for status in elsewhere(job_statuses) if status.job == Job.PUBLISH)


def sweep_that_finds_nothing():
    with recorded_run(Job.PUBLISH) as run:
        run.did_work = False


def test_every_scheduled_job_is_recorded_and_leaves_nothing_to_pile_up(settings):
    app.loader.import_default_modules()
    for task in [*settings.CELERY_BEAT_SCHEDULE] * 3:
        app.tasks[task]()
    assert JobRun.objects.count() == len(settings.CELERY_BEAT_SCHEDULE)
    assert not list(settings.ARENA_DATA_DIR.glob("run/run-*"))


def test_a_publication_by_hand_is_the_last_run_however_many_sweeps_follow(admin_client):
    command("publish")
    publish_nightly()
    assert (publishing().last_run.outcome, publishing().last_run.by_hand) == ("done", True)
    assert ", by hand" in admin_client.get(PAGE).text


def test_the_admin_shows_an_error_without_secrets_until_the_job_recovers(admin_client, monkeypatch):
    fill_pool()
    Person().vote()
    with monkeypatch.context() as patch:
        patch.setenv("ARENA_KEY_ONE", "sk-" + "secret")

        def refuse(*arguments):
            raise OSError("<b>Disk full</b>\0\ud83d " + os.environ["ARENA_KEY_ONE"])

        patch.setattr("dumps.store.upload", refuse)
        with pytest.raises(OSError, match="Disk full"):
            publish_nightly()
    page = admin_client.get(PAGE).text
    assert "OSError: &lt;b&gt;Disk full" in page
    assert "sk-secret" not in page
    assert "Failing: Publish a dump" in admin_client.get("/admin/").text
    publish_nightly()
    assert "and has recovered" in admin_client.get(PAGE).text
    assert "Failing" not in admin_client.get("/admin/").text


def test_a_sweep_during_a_second_try_does_not_hide_the_failure():
    def attempt(was_failing):
        with recorded_run(Job.PUBLISH):
            elsewhere(sweep_that_finds_nothing)
            assert (publishing().last_run.outcome, publishing().is_failing) == ("running", was_failing)
            raise OSError

    for was_failing in (False, True):
        with pytest.raises(OSError):  # noqa: PT011
            attempt(was_failing)
        assert publishing().is_failing
    sweep_that_finds_nothing()
    assert not publishing().is_failing


def test_a_failure_by_hand_stands_although_the_schedule_has_nothing_due():
    with pytest.raises(ZeroDivisionError), recorded_run(Job.PUBLISH, by_hand=True):
        raise ZeroDivisionError
    sweep_that_finds_nothing()
    assert publishing().is_failing


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_run_whose_process_was_killed_is_shown_as_killed(admin_client):
    connection.close()
    if not (child := os.fork()):
        try:
            with recorded_run(Job.PUBLISH):
                os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    os.waitpid(child, 0)
    assert JobRun.objects.get().outcome == "running"
    wait_for(lambda: "Publish a dump: killed" in admin_client.get(PAGE).text, "the lock to be freed", 10)
    assert publishing().is_failing
