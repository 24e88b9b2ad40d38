import pytest
from django.contrib.auth.models import User

from voting.models import Voter

pytestmark = pytest.mark.django_db
ACCOUNT = {"username": "newcomer", "password1": "a long pass phrase", "password2": "a long pass phrase"}


def test_sign_up_records_consent(client):
    assert client.post("/accounts/signup/", ACCOUNT | {"consent": "on"}).url == "/vote/"
    voter = Voter.objects.get(user__username="newcomer")
    assert voter.consented_at >= voter.joined_at
    assert not voter.window_waived


def test_there_is_no_account_without_consent(client):
    assert "This field is required" in client.post("/accounts/signup/", ACCOUNT).text
    assert not User.objects.exists()


def test_an_account_made_another_way_is_asked_for_consent_first(admin_client):
    assert admin_client.get("/vote/").url == "/vote/consent/"
    admin_client.post("/vote/consent/", {"consent": ""})
    assert not Voter.objects.exists()
    admin_client.post("/vote/consent/", {"consent": "on"})
    assert admin_client.get("/vote/").status_code == 200


def test_a_voter_signs_in_again(client):
    client.post("/accounts/signup/", ACCOUNT | {"consent": "on"})
    client.post("/accounts/logout/")
    assert client.get("/vote/").url == "/accounts/login/?next=/vote/"
    client.post("/accounts/login/", {"login": "newcomer", "password": ACCOUNT["password1"]})
    assert client.get("/vote/").status_code == 200
