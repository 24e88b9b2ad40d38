"""Who earned their pay, places that come free, and ways back in."""

import csv
import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import Group, User
from django.db.models import F
from django.test import Client
from django.utils import timezone

from battles.models import Round
from tests.support.builders import HTMX, Page, Person, command, fill_pool
from tests.support.pages import words
from tests.support.rounds import start_round
from voting.models import Invitation, Participant

pytestmark = pytest.mark.django_db
LIST = "/admin/voting/participant/"


@pytest.fixture
def owner():
    person = Person("owner")
    person.user.is_staff = True
    person.user.save()
    person.user.groups.add(Group.objects.get(name="Organisers"))
    return person.client


@pytest.fixture
def link(owner, tmp_path):
    fill_pool(prompts=3)
    start_round(tmp_path, battles_per_model=3, voters="invited", organisers=["owner"])
    terms = {"places": 2, "quota": 2, "completion_url": "https://crowd.example.org/done?cc={code}"}
    return f"/join/{Invitation.objects.create(name='crowd', round=Round.objects.get(), **terms).token}/"


def work(link, label, votes, client=None):
    client = client or Client()
    page = Page(client.post(f"{link}?PROLIFIC_PID={label}", {"label": label, "consent": "on"}, follow=True))
    for _ in range(votes):
        page = Page(client.post(page.action, {"choice": "left"}, headers=HTMX))
    return client, page


def act(client, action, *labels, **form):
    chosen = Participant.objects.filter(label__in=labels).values_list("pk", flat=True)
    return client.post(LIST, {"action": action, "_selected_action": chosen, **form}, follow=True)


def test_the_export_says_who_finished_and_an_abandoned_place_comes_free(link, owner, admin_client):
    finisher, page = work(link, "done", 2)
    work(link, "gone", 1)
    code = Participant.objects.get(label="done").own_code
    for text in (page.text, finisher.get("/account/").text):
        assert f'href="https://crowd.example.org/done?cc={code}"' in text
    assert "is full" in Client().get(link).text
    with time_machine.travel(timezone.now() + timedelta(minutes=121)):
        replacement, _ = work(link, "new", 0)
        assert "0 of 2" in words(replacement.get("/account/")) and "is full" in Client().get(link).text
        act(admin_client, "exclude_voters", "gone", reason="Random clicks")
        rows = list(csv.DictReader(act(owner, "export_work", "done", "gone", "new").text.splitlines()))
    assert [
        [row[name] for name in ("votes", "finished", "shown_code", "abandoned", "excluded")] for row in rows
    ] == [
        ["2", "yes", "yes", "no", "no"],
        ["1", "no", "no", "yes", "yes"],
        ["0", "no", "no", "no", "no"],
    ]
    assert [bool(row["first_vote"]) for row in rows] == [True, True, False]
    command("publish")
    assert "mean_weight" not in rows[0] and "Mean weight" not in owner.get(LIST).text
    weight = Participant.objects.get(label="done").voter.assessment.weight
    assert act(admin_client, "export_work", "done").text.strip().endswith(f",{weight:.2f}")
    for table in ("voter", "assessment", "ruling", "participant"):
        assert admin_client.get(f"/admin/voting/{table}/?q=GONE").context["cl"].result_count == 1


def test_a_second_id_in_one_browser_starts_afresh_and_the_first_can_be_let_back_in_once(link, owner):
    browser, _ = work(link, "first", 2)
    code = Participant.objects.get().own_code
    second = browser.get(f"{link}?PROLIFIC_PID=second", follow=True).text
    assert "under another id" in second and code not in second
    _, page = work(link, "second", 0, browser)
    assert page.action and code not in page.text + browser.get("/account/").text
    User.objects.update(last_login=F("last_login") - timedelta(seconds=1))  # the link knows whole seconds
    way_back = re.search(r"http://testserver(/rejoin/[^<]+)", act(owner, "give_way_back", "first").text)[1]
    elsewhere = Client()
    assert code not in elsewhere.get(way_back).text
    assert code in elsewhere.post(way_back, follow=True).text
    assert Client().post(way_back).status_code == 404
    Invitation.objects.create(name="the arena's").participants.create(
        voter=Participant.objects.get(label="first").voter
    )
    assert "Ask an admin" in act(owner, "give_way_back", "first").text


def test_a_link_has_its_host_and_a_closed_round_invites_no_one(link, owner):
    assert f"http://testserver{link}" in owner.get("/admin/voting/invitation/").text
    command("round", "close", "spring")
    pk = Round.objects.get().pk
    assert "Invite voters" not in owner.get(f"/admin/battles/round/{pk}/run/").text
    late = owner.post("/admin/voting/invitation/add/", {"name": "late", "round": pk, "places": 1, "quota": 1})
    assert "spring has closed" in late.text
    front = re.findall(r'href="(/admin/[^"]*)"', owner.get("/admin/").text)
    assert {owner.get(address).status_code for address in front} == {200}


def test_a_code_is_not_that_of_someone_without_an_id_nor_for_joining_after_the_close(link):
    nameless, _ = work(link, "", 2)
    assert "completion-code" not in nameless.get(f"{link}?PROLIFIC_PID=second", follow=True).text
    Invitation.objects.update(covers_extensions=True)
    command("round", "close", "spring")
    assert "no completion code without a vote" in work(link, "late", 0)[1].text
    assert Participant.objects.get(label="late").code_shown_at is None
