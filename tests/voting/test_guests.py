from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from arena.tasks import clear_up
from battles.models import Round
from tests.support.builders import HTMX, Person, command, dumped, fill_pool
from tests.support.rounds import start_round
from tests.support.transactions import watching_transactions
from voting.models import Agreement, QualityPolicy, Showing, Vote, Voter

pytestmark = pytest.mark.django_db
NEWCOMER = {"username": "new", "password1": "a long phrase", "password2": "a long phrase", "consent": "on"}


class Guest(Person):
    def __init__(self):
        self.client = Client()
        assert self.client.post("/vote/consent/", {"consent": "on"}).url == "/vote/"


@pytest.fixture(autouse=True)
def open_to_guests(settings):
    settings.ARENA_ACCESS, settings.ARENA_PROVISIONAL_VOTES = "guests", 2
    fill_pool(prompts=4)


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def test_looking_and_refusing_store_nothing(client):
    command("publish")
    for path in ("/", "/vote/", "/vote/ask/", "/"):
        assert 'name="consent"' in client.get(path, follow=True).text
    assert "required" in client.post("/vote/consent/").text
    assert not any(table.objects.exists() for table in (User, Voter, Showing, Session))


def test_each_visitor_gets_a_form_of_their_own_on_the_home_page():
    command("publish")
    Guest().client.get("/")
    for _ in range(2):
        visitor = Client(enforce_csrf_checks=True)
        token = visitor.get("/").context["csrf_token"]
        assert visitor.post("/vote/consent/", {"consent": "on", "csrfmiddlewaretoken": token}).url == "/vote/"


def test_a_second_tap_on_the_consent_form_makes_no_second_guest():
    visitor = Client(enforce_csrf_checks=True)
    form = {"consent": "on", "csrfmiddlewaretoken": str(visitor.get("/").context["csrf_token"])}
    visitor.post("/vote/consent/", form)
    del visitor.cookies["sessionid"]  # the reply was lost
    assert 'id="ballot"' in visitor.post("/vote/consent/", form, follow=True).text
    assert Voter.objects.count() == 1
    assert "you will lose the votes and questions" in visitor.get("/accounts/login/").text


def test_a_guest_never_counts_and_takes_their_progress_into_an_account():
    guest = Guest()
    assert "A guest’s votes do not count" in guest.vote(times=2).text
    with later(days=2):
        guest.vote()
        assert guest.client.post("/accounts/signup/", NEWCOMER).url == "/vote/"
        guest.vote()
        assert guest.look().action is None  # they know the authors of all four
        command("publish")
    stamps = list(Vote.objects.order_by("pk").values_list("eligibility", flat=True))
    assert stamps == ["provisional"] * 3 + ["eligible"] and len(dumped("votes.jsonl")) == 1
    assert (str(Voter.objects.get()), User.objects.count(), Agreement.objects.count()) == ("new", 1, 1)


def test_signing_in_keeps_the_account_blind_and_gives_it_no_votes(monkeypatch):
    monkeypatch.setattr("voting.guests.BATTLES_IN_A_TURN", 2)
    member, guest = Person(), Guest()
    member.user.set_password("a long phrase")
    member.user.save()
    member.client.force_login(member.user)
    waiting = member.look()
    guest.vote(times=4)
    with watching_transactions() as transactions:
        guest.client.post("/accounts/login/", {"login": "voter", "password": "a long phrase"})
    assert transactions.doing('INSERT INTO "voting_showing"') == [1, 1]
    assert guest.look().action is None and "not stored" in member.answer(waiting, "left").text
    clear_up()
    assert not Vote.objects.exists() and Voter.objects.get().votes_cast == 0


def test_guests_get_no_round_no_gold_and_no_password(tmp_path):
    start_round(tmp_path)
    policy = {"qualification_required": True, "qualifying_tasks": 1, "passes_needed": 1}
    QualityPolicy.objects.update_or_create(pk=1, defaults=policy)
    (tmp_path / "gold.csv").write_text("prompt,output_a,output_b,answer\nSum?,2,3,a")
    command("import_gold", tmp_path / "gold.csv")
    guest = Guest()
    assert guest.look().replies and "spring" not in guest.look().text and "Sum?" in Person().look().text
    for path in (f"/vote/round/{Round.objects.get().token}/", "/accounts/password/set/"):
        assert guest.client.get(path).url.startswith("/accounts/login/")


def test_guests_and_their_votes_are_limited(settings):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | {"new_guest": "1/h/ip"}
    settings.ARENA_GUEST_VOTES_PER_HOUR = 8
    assert Guest().vote(times=3).status_code == 429
    refusal = Client().post("/vote/consent/", {"consent": "on"})
    assert refusal.status_code == 429 and "or make an account" in refusal.text
    assert Person().vote(times=3).status_code == 200


def test_idle_guests_are_cleared_away_but_for_what_they_reported():
    idle, reporter, active = Guest(), Guest(), Guest()
    idle.client.post(idle.look().action, {"choice": "left", "comment": "Mine"}, headers=HTMX)
    reporter.client.post(f"{reporter.look().action}report/", {"about": "left", "kind": "abuse"})
    with later(days=20):
        active.vote()
    with later(days=31):
        clear_up()
        assert active.look().action and idle.client.get("/vote/").url == "/vote/consent/"
    assert (User.objects.count(), Voter.objects.count(), Vote.objects.count()) == (1, 2, 1)


def test_closing_the_door_shuts_out_those_who_are_in(settings):
    guest = Guest()
    settings.ARENA_ACCESS = "accounts"
    assert guest.client.get("/vote/").url.startswith("/accounts/login/")
    assert Client().post("/vote/consent/", {"consent": "on"}).url.startswith("/accounts/login/")
