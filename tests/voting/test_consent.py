import re

import pytest
from django.test import Client

from tests.support.builders import Person, fill_pool
from voting.models import Agreement, ConsentText, Invitation, Vote

pytestmark = pytest.mark.django_db
FRENCH = {"Accept-Language": "fr"}


def write(admin, statement, language="en", path="add"):
    form = {"language": language, "statement": statement}
    reply = admin.post(f"/admin/voting/consenttext/{path}/", form, follow=True)
    return int(re.search(r"asked again: (\d+)", reply.text)[1])


def tick(client, path="/vote/consent/", **options):
    return {"consent": re.search(r'name="consent" value="(\d+)"', client.get(path, **options).text)[1]}


def test_a_changed_text_is_asked_for_again_and_every_agreement_is_kept(admin_client):
    fill_pool(prompts=3)
    person = Person()
    page = person.look()
    assert write(admin_client, "I accept the [terms](/pages/terms/) <script>") == 1
    assert person.answer(page, "left")["HX-Redirect"] == "/vote/consent/" and not Vote.objects.exists()
    asked = person.client.get("/vote/", follow=True).text
    assert 'href="/pages/terms/"' in asked and "&lt;script&gt;" in asked and "have changed" in asked
    assert person.client.get("/account/delete/").status_code == 200
    first = tick(person.client)
    for _ in range(2):
        person.client.post("/vote/consent/", first)
    assert write(admin_client, "J'accepte", "fr") == 0
    person.vote()
    assert write(admin_client, "I accept more", path=f"{first['consent']}/change") == 1
    assert "changed since you opened" in person.client.post("/vote/consent/", first).text
    person.client.post("/vote/consent/", tick(person.client))
    person.vote()
    kept = [each["words"][:13] for each in person.client.get("/account/data.json").json()["agreements"]]
    assert kept == ["I accept the ", "I accept more"] and ConsentText.objects.count() == 3


def test_an_invitation_and_a_sign_up_record_the_text_that_was_read(admin_client):
    write(admin_client, "I accept")
    write(admin_client, "J'accepte", "fr")
    link, invited, newcomer = f"/join/{Invitation.objects.create(name='team').token}/", Client(), Client()
    invited.post(link, tick(invited, link, headers=FRENCH), headers=FRENCH)
    account = {"username": "new", "password1": "a long phrase", "password2": "a long phrase"}
    newcomer.post("/accounts/signup/", account | tick(newcomer, "/accounts/signup/"))
    assert list(Agreement.objects.order_by("pk").values_list("text__language", flat=True)) == ["fr", "en"]
