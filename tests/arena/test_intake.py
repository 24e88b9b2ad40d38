"""Bad text and large bodies. PostgreSQL refuses more than SQLite does, so these matter most there."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from battles.models import Category, Prompt, PromptSet
from battles.texts import MAX_CHARACTERS
from tests.support.builders import HTMX, Person, add_prompt

pytestmark = pytest.mark.django_db
FORM = "application/x-www-form-urlencoded"
BAD = "a%00b%ED%A0%80%FF"  # NUL, half a surrogate pair, and a byte that UTF-8 never has


@pytest.mark.parametrize(
    "path",
    [
        f"/admin/battles/prompt/?q={BAD}",
        f"/admin/battles/prompt/?status__exact={BAD}",
        f"/admin/auth/user/?username={BAD}",
        f"/admin/voting/assessment/{BAD}/change/",
        f"/admin/autocomplete/?app_label=battles&model_name=translation&field_name=prompt&term={BAD}",
        f"/accounts/password/reset/key/1-{BAD}/",
        f"/setup/{BAD}/",
    ],
)
def test_bad_text_in_an_address_is_no_server_error(admin_client, path):
    add_prompt()
    assert admin_client.get(path, follow=True).status_code in (200, 404)


@pytest.mark.parametrize(
    "header",
    [
        {"Cookie": 'sessionid="abcdefgh\\000"; csrftoken="\\000"; messages="\\377"'},
        {"Cookie": "sessionid=abcdefgh\0\xff; django_language=\0"},
        {"Accept": "text/html; x*=nonsense''%41"},
        {"Accept-Language": "de\0", "User-Agent": "\0\xff", "Referer": "\0"},
    ],
)
def test_bad_text_in_a_header_is_no_server_error(header):
    assert Client().get("/accounts/login/", headers=header).status_code == 200
    assert Client().get("/api/v1/leaderboard/", headers=header).status_code in (404, 406)


def test_a_form_refuses_a_nul_and_gives_back_what_was_typed(admin_client):
    response = admin_client.post("/admin/battles/tag/add/", f"name=typed{BAD}", FORM)
    assert "Null characters are not allowed" in response.text
    assert 'value="typed' in response.text


def test_a_nul_in_a_field_that_passes_no_form_is_no_server_error(admin_client):
    add_prompt()
    for page in ("battles/prompt", "auth/user"):
        ticked = f"action=delete_selected&_selected_action={BAD}"
        assert admin_client.post(f"/admin/{page}/", ticked, FORM).status_code in (302, 400)


@pytest.mark.parametrize("value", [r'"\u0000"', r'"\ud800"', "NaN", "1e999", "[" * 5000], ids=range(5))
def test_json_that_a_database_cannot_hold_is_refused(admin_client, value):
    form = {"parameters": f'{{"custom": {{"a": {value}}}}}'}
    assert "Enter a valid JSON" in admin_client.post("/admin/voting/qualitypolicy/1/change/", form).text


def test_a_large_body_is_refused_with_its_limit():
    client, reason = Person().client, "That is too large. The limit is 2.5 MB."
    page = client.post("/vote/ask/", "text=" + "x" * 2_500_000, FORM)
    assert (page.status_code, f"<h1>{reason}</h1>" in page.text) == (413, True)
    upload = {"file": SimpleUploadedFile("a.csv", b"x" * 2_500_000)}
    assert client.post("/vote/ask/", upload, headers=HTMX).text == reason
    assert "The limit is 1,000" in client.post("/vote/ask/", "a=1&" * 1001, FORM).text


def test_staff_can_send_the_longest_prompt_and_a_file_larger_than_a_form(admin_client):
    category, prompt_set = Category.objects.create(name="c"), PromptSet.objects.create(name="s")
    rest = f"&category={category.pk}&prompt_set={prompt_set.pk}&status=submitted&key=k"
    longest = "turns=" + "%F0%9F%99%82" * MAX_CHARACTERS
    assert (
        "the limit is 200,000"
        in admin_client.post("/admin/battles/prompt/add/", longest + "x" + rest, FORM).text
    )
    admin_client.post("/admin/battles/prompt/add/", longest + rest, FORM)
    assert len(Prompt.objects.get().turns[0]) == MAX_CHARACTERS
    file = SimpleUploadedFile("a.jsonl", b'{"prompt": "Why?"}' + b" " * 3_000_000)
    admin_client.post("/admin/battles/prompt/import/", {"file": file, "set_name": "s", "save": "1"})
    assert Prompt.objects.count() == 2
