"""Every form that creates something is sent twice. Real double clicks are in journeys/test_slow_phone.py."""

import base64
import copy
import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from arena.first_admin import setup_path
from battles.models import Prompt
from tests.support.builders import HTMX, Person, fill_pool
from voting.models import Invitation, Participant

pytestmark = pytest.mark.django_db
NEWCOMER = {"username": "new", "password1": "a long phrase", "password2": "a long phrase", "consent": "on"}


class Browser(Client):
    def __init__(self):
        super().__init__(enforce_csrf_checks=True)

    def fill(self, path, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(path).text)[1]
        return fields | {"csrfmiddlewaretoken": token}

    def lose_reply_to(self, path, form):
        before = copy.deepcopy(self.cookies)
        assert self.post(path, form).status_code == 302
        self.cookies = before

    @property
    def user_id(self):
        return self.session.get("_auth_user_id")


@pytest.fixture
def link():
    fill_pool()
    return f"/join/{Invitation.objects.create(name='crowd', places=1, quota=1).token}/?PROLIFIC_PID=x"


@pytest.mark.parametrize("label", ["x", ""])
@pytest.mark.parametrize("reloads", [False, True])
def test_a_participant_whose_reply_was_lost_gets_the_same_place(link, label, reloads):
    browser = Browser()
    form = browser.fill(link, label=label, consent="on")
    browser.lose_reply_to(link, form)
    if reloads:
        form = browser.fill(link, label=label, consent="on")
    assert 'id="ballot"' in browser.post(link, form, follow=True).text
    assert browser.user_id == str(Participant.objects.get().voter.user_id)


def test_knowing_an_id_or_a_whole_form_signs_no_one_in(link):
    Invitation.objects.update(places=2)
    first, other = Browser(), Browser()
    form = first.fill(link, label="x", consent="on")
    first.lose_reply_to(link, form)
    assert "Someone has joined" in other.post(link, other.fill(link, label="x", consent="on")).text
    assert other.post(link, form).status_code == 403
    assert other.user_id is None


def test_the_next_person_at_a_shared_computer_cannot_send_the_form_again(link):
    Invitation.objects.update(places=2)
    browser = Browser()
    form = browser.fill(link, label="", consent="on")
    browser.post(link, form)
    first = browser.user_id
    browser.post("/accounts/logout/", browser.fill("/accounts/logout/"))
    assert browser.post(link, form).status_code == 403
    browser.post(link, browser.fill(link, label="", consent="on"))
    assert browser.user_id not in (None, first)


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("page", ["sign-up", "first admin", "join"])
def test_signing_up_twice_makes_one_account_and_leads_on(link, page, lost):
    path = {"sign-up": "/accounts/signup/", "first admin": setup_path(), "join": link}[page]
    browser = Browser()
    form = browser.fill(path, **NEWCOMER)
    if lost:
        browser.lose_reply_to(path, form)
    else:
        browser.post(path, form)
    assert browser.post(path, form, follow=True).redirect_chain[-1][0] in ("/vote/", "/admin/")
    assert browser.user_id == str(User.objects.get().pk)


def test_a_lost_reply_is_not_repeated_once_the_password_has_changed():
    browser = Browser()
    form = browser.fill("/accounts/signup/", **NEWCOMER)
    browser.lose_reply_to("/accounts/signup/", form)
    User.objects.update(password="changed")
    assert "already exists" in browser.post("/accounts/signup/", form).text


@pytest.fixture
def admin(admin_user):
    browser = Browser()
    browser.force_login(admin_user)
    return browser


def test_an_admins_form_adds_one_row_and_says_so_once_and_a_fresh_one_adds_another(admin):
    path = "/admin/voting/invitation/add/"
    fields = {"name": "crowd", "places": 2, "quota": 1, "active": "on"}
    fields |= {"participants-TOTAL_FORMS": 0, "participants-INITIAL_FORMS": 0}
    form = admin.fill(path, **fields)
    admin.post(path, form)
    assert admin.post(path, form, follow=True).text.count("was carried out once") == 1
    assert Invitation.objects.count() == 1
    admin.post(path, admin.fill(path, **fields))
    assert Invitation.objects.count() == 2


def test_an_upload_that_is_sent_twice_says_what_is_stored_already(admin):
    path = "/admin/battles/prompt/import/"
    form = admin.fill(path, set_name="main", save="Import")
    for said in ("1 added", "Skipped 1 already in the set"):
        file = SimpleUploadedFile("prompts.csv", b"prompt\nOne")
        assert said in admin.post(path, form | {"file": file}).text
    assert Prompt.objects.count() == 1


def test_nothing_that_was_typed_is_kept_with_a_forms_reply(admin):
    (prompt,) = fill_pool()
    path = "/admin/battles/prompt/add/"
    fields = {"category": prompt.category_id, "prompt_set": prompt.prompt_set_id, "status": "draft"}
    admin.lose_reply_to(path, admin.fill(path, turns="A secret", **fields))
    with connection.cursor() as cursor:
        cursor.execute("SELECT value FROM rate_limits")
        (kept,) = [base64.b64decode(value) for (value,) in cursor.fetchall()]
    assert b"secret" not in kept


def test_deleting_an_account_twice_says_that_it_is_deleted():
    browser = Browser()
    browser.force_login(Person().user)
    form = browser.fill("/account/delete/", confirm="on")
    browser.lose_reply_to("/account/delete/", form)
    assert "Your account is deleted." in browser.post("/account/delete/", form, follow=True).text


def test_a_guest_is_still_signed_in_after_two_months(link):
    browser = Browser()
    browser.post(link, browser.fill(link, consent="on"))
    with time_machine.travel(timezone.now() + timedelta(days=60)):
        assert 'id="ballot"' in browser.get("/vote/").text


def test_a_tab_from_before_signing_in_again_is_told_to_reload():
    assert "Reload it." in Browser().post("/vote/abc/", {"choice": "left"}, headers=HTMX).text
