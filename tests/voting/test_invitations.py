import csv

import pytest
from allauth.socialaccount.models import SocialAccount
from django.test import Client

from battles.models import Round
from tests.support.builders import HTMX, Page, Person, fill_pool
from tests.support.rounds import start_round
from voting.models import Invitation, Vote, Voter

pytestmark = pytest.mark.django_db


@pytest.fixture
def link(tmp_path):
    fill_pool(prompts=3)
    start_round(tmp_path, battles_per_model=3, voters="invited")
    invitation = Invitation.objects.create(name="crowd", round=Round.objects.get(), places=2, quota=2)
    return f"/join/{invitation.token}/"


def test_an_invited_person_votes_to_their_quota_and_gets_a_code(link, client, admin_client):
    assert 'value="=worker7"' in client.get(link, {"PROLIFIC_PID": "=worker7"}).text
    page = Page(client.post(link, {"label": "=worker7", "consent": "on"}, follow=True))
    for _ in range(2):
        assert "completion-code" not in page.text
        page = Page(client.post(page.action, {"choice": "left"}, headers=HTMX))
    assert page.action is None
    assert list(Vote.objects.values_list("eligibility", flat=True)) == ["eligible"] * 2
    form = {"action": "export_work", "_selected_action": Invitation.objects.get().pk}
    (row,) = csv.DictReader(admin_client.post("/admin/voting/invitation/", form).text.splitlines())
    assert (row["participant"], row["votes"]) == ("'=worker7", "2")
    assert f">{row['completion_code']}<" in page.text
    assert row["completion_code"] in client.get(link, follow=True).text


def test_joining_needs_consent_a_free_place_and_an_unused_id(link):
    def attempt(**form):
        return Client().post(link, form).status_code == 302

    assert not attempt(label="one")
    assert attempt(label="one", consent="on")
    assert not attempt(label="one", consent="on")
    assert attempt(consent="on")
    assert not attempt(consent="on")
    assert Voter.objects.count() == 2


def test_an_invited_round_is_closed_to_others_until_they_join(link):
    person, path = Person(window_waived=False), f"/vote/round/{Round.objects.get().token}/"
    assert person.client.get(path).status_code == 404
    assert "spring" not in person.look().text
    person.client.post(link, {"consent": "on"})
    person.vote(path=path)
    assert Vote.objects.get(showing__voter=person.voter).eligibility == "eligible"


def test_qualification_still_applies(link, client):
    Round.objects.update(qualification=True)
    page = Page(client.post(link, {"consent": "on"}, follow=True))
    client.post(page.action, {"choice": "left"})
    assert Vote.objects.get().eligibility == "not_qualified"


def test_a_participants_id_is_in_their_data_and_goes_with_their_account(link, client, admin_client):
    client.post(link, {"label": "worker7", "consent": "on"})
    assert client.get("/account/data.json").json()["invitations"][0]["label"] == "worker7"
    client.post("/account/delete/", {"confirm": "on"})
    form = {"action": "export_work", "_selected_action": Invitation.objects.get().pk}
    (row,) = csv.DictReader(admin_client.post("/admin/voting/invitation/", form).text.splitlines())
    assert row["participant"].startswith("Participant ")


def test_skipping_to_the_end_earns_no_code_and_coming_too_late_does(link, client):
    page = Page(client.post(link, {"consent": "on"}, follow=True))
    for choice in ("left", "skip", "skip"):
        page = Page(client.post(page.action, {"choice": choice}, headers=HTMX))
    assert "Ask the organisers" in page.text and "completion-code" not in page.text
    Round.objects.get().battles.update(free_places=0)
    assert "completion-code" in Client().post(link, {"consent": "on"}, follow=True).text


def test_a_guest_is_kept_to_their_round_and_warned_before_signing_out(link, client):
    round_page = client.post(link, {"consent": "on"}).url
    assert client.get("/vote/").url == round_page
    assert "you cannot come back" in client.get("/accounts/logout/").text
    member = Person()
    SocialAccount.objects.create(user=member.user, provider="sso", uid="1")
    member.client.post(link, {"consent": "on"})
    assert member.look().action
    assert "you cannot come back" not in member.client.get("/accounts/logout/").text


def test_a_quota_does_not_lock_out_someone_who_signs_on_elsewhere():
    fill_pool(prompts=2)
    member = Person()
    SocialAccount.objects.create(user=member.user, provider="sso", uid="1")
    member.client.post(f"/join/{Invitation.objects.create(name='team', quota=1).token}/", {"consent": "on"})
    member.vote()
    assert member.look().action


def test_an_account_deleted_by_an_admin_loses_its_participant_id(link, client, admin_client):
    client.post(link, {"label": "worker7", "consent": "on"})
    admin_client.post(f"/admin/auth/user/{Voter.objects.get().user_id}/delete/", {"post": "yes"})
    assert Voter.objects.values_list("user", "participations__label").get() == (None, "")


def test_someone_who_was_not_invited_is_not_told_so_on_signing_out():
    assert "invitation" not in Person().client.get("/accounts/logout/").text
