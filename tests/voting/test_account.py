import re

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from battles.models import Prompt
from tests.support.builders import MODELS, Person, add_prompt, fill_pool
from tests.support.transactions import watching_transactions
from voting.models import Vote, Voter

pytestmark = pytest.mark.django_db


def test_a_voter_gets_their_own_ranking_after_enough_votes():
    fill_pool(prompts=30, models=3)
    person = Person()
    for number in range(30):
        if number == 19:
            assert "appears here after 20 votes" in person.client.get("/account/").text
        page = person.look()
        person.answer(page, "left" if page.authors[0] > page.authors[1] else "right")
    ranking = re.findall(r"\d\. <bdi>(.*?)</bdi>", person.client.get("/account/").text)
    assert ranking == list(reversed(MODELS[:3]))


def test_the_download_holds_the_voters_own_votes_and_no_open_showing():
    fill_pool(prompts=2)
    Person("other").vote()
    person = Person()
    page = person.look()
    person.answer(page, "right")
    person.look()
    (vote,) = person.client.get("/account/data.json").json()["votes"]
    assert [vote["left_model"], vote["right_model"], vote["choice"]] == [*page.authors, "right"]


def test_deletion_erases_the_account_and_its_questions_and_keeps_the_votes():
    fill_pool()
    person = Person()
    person.vote()
    add_prompt("My private question", origin="ad_hoc", author=person.user)
    person.client.post("/account/delete/")
    assert User.objects.exists()
    person.client.post("/account/delete/", {"confirm": "on"})
    assert (User.objects.count(), Voter.objects.get().user, Vote.objects.count()) == (0, None, 1)
    assert "private" not in str(list(Prompt.objects.values()))


@pytest.mark.parametrize(
    ("choice", "setting"), [("tie", "ARENA_VOTES_PER_HOUR"), ("skip", "ARENA_SKIPS_PER_HOUR")]
)
def test_going_too_fast_is_refused_and_loses_nothing(settings, choice, setting):
    setattr(settings, setting, 12)
    fill_pool(prompts=5)
    person = Person()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert person.vote(choice, times=3).status_code == 200
        page = person.look()
        refusal = person.answer(page, choice)
        assert refusal.status_code == 429
        assert person.look().action == page.action
        clock.shift(int(refusal["Retry-After"]))
        assert person.answer(page, choice).status_code == 200


def test_sign_ups_are_limited_by_address_without_storing_it(client):
    def attempt(address, **headers):
        return client.post("/accounts/signup/", {}, REMOTE_ADDR=address, headers=headers).status_code

    assert {attempt("203.0.113.7") for _ in range(30)} == {200}
    assert attempt("203.0.113.7", x_forwarded_for="198.51.100.1") == 429
    assert attempt("203.0.113.8") == 200
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM rate_limits")
        rows = cursor.fetchall()
    assert rows and "203.0.113" not in str(rows)


def test_guessing_a_staff_password_is_stopped(client, admin_user):
    assert client.get("/admin/login/").url.startswith("/accounts/login/")
    client.post("/admin/login/", {"username": "admin", "password": "password"})
    for password in [*["wrong"] * 5, "password"]:
        page = client.post("/accounts/login/", {"login": "admin", "password": password}).text
    assert "Too many failed" in page
    assert client.get("/admin/").status_code == 302


@pytest.mark.parametrize("from_the_list", [False, True])
def test_the_admin_erases_a_users_questions_in_turns_and_only_once_confirmed(admin_client, from_the_list):
    person, curator = Person(), Person("curator")
    for number in range(2):
        add_prompt(f"My private question {number}", origin="ad_hoc", author=person.user)
    User.objects.filter(pk=curator.user.pk).update(is_staff=True)
    address, form = f"/admin/auth/user/{person.user.pk}/delete/", {}
    if from_the_list:
        address, form = "/admin/auth/user/", {"action": "delete_selected", "_selected_action": person.user.pk}
    assert admin_client.post(address, form).status_code == 200
    assert curator.client.post(address, form | {"post": "yes"}).status_code == 403
    assert not Prompt.objects.filter(status="taken_down").exists()
    with watching_transactions() as transactions:
        admin_client.post(address, form | {"post": "yes"})
    assert transactions.doing('UPDATE "battles_prompt" SET "status"') == [1, 1]
    assert transactions.doing('DELETE FROM "auth_user" ') == [1]  # in a turn of its own
    assert "private" not in str(list(Prompt.objects.values()))
    assert not User.objects.filter(username="voter").exists()
