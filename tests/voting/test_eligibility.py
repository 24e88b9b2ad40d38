import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from battles.models import Prompt
from tests.support.builders import Person, command, download, dumped, fill_pool
from voting.models import Vote, Voter

pytestmark = pytest.mark.django_db


def stamps():
    return list(Vote.objects.order_by("id").values_list("eligibility", flat=True))


def test_an_old_account_counts_from_its_eleventh_vote():
    fill_pool(prompts=12)
    Person(window_waived=False, joined_at=timezone.now() - timedelta(days=2)).vote(times=12)
    assert stamps() == ["provisional"] * 10 + ["eligible"] * 2


def test_provisional_vote_never_counts_later():
    fill_pool(prompts=13)
    with time_machine.travel(timezone.now(), tick=False) as clock:
        person = Person(window_waived=False)
        person.vote(times=11)
        clock.shift(timedelta(hours=24, seconds=-1))
        person.vote()
        clock.shift(1)
        person.vote()
    assert stamps() == ["provisional"] * 12 + ["eligible"]
    command("publish")
    assert [vote["vote_id"] for vote in dumped("votes.jsonl")] == [Vote.objects.latest("id").token]
    assert len(dumped("battles.jsonl")) == len(dumped("prompts.jsonl")) == 1
    assert json.loads(download("manifest.json"))["left_out"] == {"provisional": 12}


def test_the_window_follows_the_settings(settings):
    settings.ARENA_PROVISIONAL_HOURS, settings.ARENA_PROVISIONAL_VOTES = 0, 1
    fill_pool(prompts=2)
    Person(window_waived=False).vote(times=2)
    assert stamps() == ["provisional", "eligible"]


def test_an_admin_waives_the_window_for_later_votes_only(admin_client):
    fill_pool(prompts=2)
    person = Person(window_waived=False)
    assert "provisional" in person.vote().text
    admin_client.post("/admin/voting/voter/", {"action": "waive_window", "_selected_action": person.voter.pk})
    person.vote()
    assert stamps() == ["provisional", "eligible"]


def test_a_vote_on_a_prompt_that_lost_its_approval_never_counts():
    fill_pool()
    person = Person()
    page = person.look()
    Prompt.objects.update(status=Prompt.Status.DRAFT)
    person.answer(page, "left")
    Prompt.objects.update(status=Prompt.Status.APPROVED)
    command("publish")
    assert stamps() == ["prompt_not_approved"]
    assert dumped("votes.jsonl") == []


def test_deleting_an_account_keeps_its_votes():
    fill_pool()
    person = Person()
    person.vote()
    person.user.delete()
    command("publish")
    assert Voter.objects.get().user is None
    assert len(dumped("votes.jsonl")) == 1
