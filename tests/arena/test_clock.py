"""The clock runs 30 days ahead for a while, and is then corrected."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from arena.celery import app
from arena.schedule import Scheduler
from arena.tasks import clear_up
from arena.workspace.front_page import front_page
from battles.job_runs import Job, job_statuses, recorded_run
from battles.models import Endpoint, Round
from dumps.models import Dump, has_data
from ratings.tasks import publish_nightly
from rounds.closing import stop_voting
from tests.support.builders import Page, Person, command, dumped, fill_pool
from tests.support.metrics import read_metrics
from tests.support.rounds import start_round
from voting.invitations import has_earned_code
from voting.models import Invitation, Participant, Vote

pytestmark = pytest.mark.django_db


def days_ahead(days=30):
    return time_machine.travel(timezone.now() + timedelta(days=days))


def test_beat_sends_every_task_again_within_a_sweep(tmp_path, settings, monkeypatch):
    sent = []
    monkeypatch.setattr(Scheduler, "apply_entry", lambda self, entry, producer: sent.append(entry.name))
    with days_ahead():
        beat = Scheduler(app, schedule_filename=str(tmp_path / "beat"))
        beat.tick()
    beat.tick()
    with time_machine.travel(timezone.now() + timedelta(seconds=settings.ARENA_SWEEP_SECONDS + 1)):
        while not beat.tick():
            pass
    beat.close()
    assert sorted(sent) == sorted(settings.CELERY_BEAT_SCHEDULE)


def test_nights_and_closed_rounds_are_published_and_the_metrics_show_it(tmp_path, admin_client, settings):
    settings.ARENA_KEEP_NIGHTS = 2
    settings.ARENA_KEEP_MONTHLY = settings.ARENA_KEEP_ROUNDS = False
    fill_pool()
    Person().vote(path=start_round(tmp_path))
    with days_ahead():
        publish_nightly()
    metrics = read_metrics(admin_client.get("/metrics").text)
    for name in ("arena_clock_set_back_seconds", "arena_dump_age_seconds", "arena_job_age_seconds publish"):
        assert metrics[name] == pytest.approx(30 * 86400, abs=600)
    publish_nightly()
    publish_nightly()
    assert Dump.objects.count() == 2
    stop_voting(Round.objects.get())
    publish_nightly()
    assert len(dumped("votes.jsonl")) == 1
    with days_ahead(1):
        publish_nightly()
    assert list(Dump.objects.filter(has_data())) == list(Dump.objects.all()[:3])


def test_a_voter_who_joined_and_voted_meanwhile_neither_waits_nor_stays_provisional(settings):
    settings.ARENA_PROVISIONAL_VOTES = 1
    fill_pool(prompts=4)
    with days_ahead():
        person = Person(window_waived=False)
        person.vote("skip")
        person.vote()
    assert person.vote("skip").status_code == person.vote().status_code == 200
    assert list(Vote.objects.order_by("id").values_list("eligibility", flat=True)) == [
        "provisional",
        "eligible",
    ]


def test_a_place_that_was_taken_meanwhile_is_not_held_for_a_month(tmp_path):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    with days_ahead():
        Person("gone").look(path)
    assert Person().look(path).action


def test_failed_sign_ins_from_meanwhile_lock_no_one_out(client, admin_user):
    with days_ahead():
        for _ in range(5):
            client.post("/accounts/login/", {"login": "admin", "password": "wrong"})
        clear_up()
    clear_up()
    assert client.post("/accounts/login/", {"login": "admin", "password": "password"}).status_code == 302


def test_a_pause_from_meanwhile_is_not_reported_as_it_is_not_kept(admin_user):
    for name, days in (("waiting", 1), ("free", 30)):
        Endpoint.objects.create(name=name, paused_until=timezone.now() + timedelta(days=days))
    assert [words for words, _ in front_page(admin_user)["troubles"]] == [
        "Endpoints that are paused: waiting."
    ]


def test_a_job_is_failing_by_its_last_run_whatever_their_dates():
    def fail():
        with pytest.raises(ZeroDivisionError), recorded_run(Job.PUBLISH):
            raise ZeroDivisionError

    with days_ahead():
        fail()
    command("publish")
    assert not job_statuses()[0].is_failing
    with days_ahead():
        command("publish")
    fail()
    assert job_statuses()[0].is_failing


def test_the_work_of_a_participant_who_joined_meanwhile_is_all_theirs(client):
    fill_pool(prompts=3)
    invitation = Invitation.objects.create(name="crowd", quota=9)
    with days_ahead():
        client.post(f"/join/{invitation.token}/", {"consent": "on"})
    client.post(Page(client.get("/vote/")).action, {"choice": "skip"})
    assert not has_earned_code(Participant.objects.get())
