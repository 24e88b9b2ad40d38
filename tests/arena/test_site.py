import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from arena.first_admin import setup_path
from battles.models import Contestant, Endpoint, GenerationJob, GenerationSettings, Round
from tests.support.builders import Person, command, fill_pool
from tests.support.site import CHECKOUT
from voting.models import Invitation, QualityPolicy

pytestmark = pytest.mark.django_db
PAGES = [
    "/",
    "/vote/",
    "/leaderboard/",
    "/downloads/",
    "/account/",
    "/account/delete/",
    "/accounts/logout/",
    "/no-such-page/",
]


def test_no_migration_is_pending():
    assert "No changes" in command("makemigrations", "--check", "--dry-run")


def test_every_setting_is_documented():
    source = "".join(path.read_text() for path in (CHECKOUT / "arena").rglob("*.py"))
    read = set(
        re.findall(
            r"\b(?:text|flag|number|choice|file|contact_link|web_address|_reasons)\(\s*.([A-Z][A-Z0-9_]+)\b",
            source,
        )
    )
    documented = set(re.findall(r"^\| `([A-Z0-9_]+)`", (CHECKOUT / "docs/settings.md").read_text(), re.M))
    assert read == documented


def test_every_page_has_one_h1_whether_the_arena_is_empty_or_not():
    person = Person()
    for _ in range(2):
        for path in PAGES:
            assert person.client.get(path, follow=True).text.count("<h1") == 1, path
        if not person.look().action:
            fill_pool(prompts=3)
            person.vote()
            command("publish")


def test_every_admin_page_opens(admin_client):
    fill_pool()
    Person().vote()
    command("publish")
    for model in admin.site._registry:
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert admin_client.get(base + "?q=a", follow=True).status_code == 200, base
        assert admin_client.get(base + "add/", follow=True).status_code in (200, 403), base
        if row := model.objects.first():
            assert admin_client.get(f"{base}{row.pk}/change/").status_code == 200, base


def test_an_empty_arena_says_what_to_do_next(client):
    for path in ("/leaderboard/", "/downloads/"):
        assert "Create the first admin" in client.get(path).text
        assert setup_path() not in client.get(path).text
    assert client.get("/api/v1/leaderboard/").json() == {"detail": "Nothing has been published yet."}


def test_the_first_admin_link_works_once(client):
    form = {"username": "first", "password1": "a long pass phrase", "password2": "a long pass phrase"}
    path = setup_path()
    assert client.post("/setup/guess/", form).status_code == 404
    assert "Start from a spreadsheet" in client.post(path, form, follow=True).text
    assert client.post(path, form | {"username": "second"}).status_code == 404
    assert User.objects.get().is_superuser


def test_a_number_that_staff_can_set_on_sqlite_fits_postgresql():
    largest = {
        "PositiveSmallIntegerField": 2**15,
        "PositiveIntegerField": 2**31,
        "PositiveBigIntegerField": 2**63,
    }
    fields = [
        field
        for table in (
            Contestant,
            Endpoint,
            GenerationJob,
            GenerationSettings,
            Round,
            Invitation,
            QualityPolicy,
        )
        for field in table._meta.fields
        if field.editable and field.get_internal_type() in largest
    ]
    assert len(fields) > 10
    for field in fields:
        with pytest.raises(ValidationError):
            field.run_validators(largest[field.get_internal_type()])
