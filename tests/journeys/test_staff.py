"""The admin in a browser: behind a second factor, and under the Content-Security-Policy."""

import base64
import time

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth.models import User
from playwright.sync_api import expect

from remote.tasks import run_errands
from tests.journeys.loop import PASSWORD
from tests.support.accessibility import ALL_RULES, faults
from tests.support.builders import command, fill_pool

pytestmark = pytest.mark.django_db(transaction=True)


def submit(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    with page.expect_navigation():
        page.locator("main [type=submit]").first.click()


def code_of(key):
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


@pytest.mark.one_database
def test_an_admin_sets_up_a_second_factor_and_works_under_the_policy(live_server, settings, page, tmp_path):
    User.objects.create_superuser("first", password=PASSWORD)
    fill_pool()
    command("publish")
    refused = []
    page.on("console", lambda said: "Content Security Policy" in said.text and refused.append(said.text))

    page.goto(f"{live_server}/accounts/login/?next=/accounts/2fa/totp/activate/")
    submit(page, login="first", password=PASSWORD)
    submit(page, password=PASSWORD)
    expect(page.get_by_role("img", name="QR code").locator("path")).to_be_visible()
    key = page.inner_text("#totp-key")
    submit(page, code=code_of(key))
    recovery_code = page.input_value("#recovery_codes").split()[0]
    for code in (code_of(key), recovery_code):
        page.context.clear_cookies()
        page.goto(f"{live_server}/admin/")
        submit(page, login="first", password=PASSWORD)
        submit(page, code="000")
        expect(page.locator("main")).to_contain_text("Incorrect code")
        submit(page, code=code)
        expect(page.locator("#votes-allowed")).to_be_visible()

    for path in ("battles/jobrun/", "battles/prompt/", "battles/round/add/", "auth/user/add/"):
        page.goto(f"{live_server}/admin/{path}")
    page.goto(f"{live_server}/admin/battles/prompt/import/")
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(51_000_000)
    page.set_input_files("[name=file]", large)
    page.fill("[name=set_name]", "large")
    page.click("[name=preview]")
    expect(page.locator("#outcome")).to_contain_text("The limit is 50 MB.")
    assert refused == []
    page.evaluate("document.body.setAttribute('style', 'color: red')")
    page.wait_for_timeout(100)
    assert len(refused) == 1


@pytest.mark.one_database
def test_a_spreadsheet_becomes_a_link_that_a_colleague_votes_by(live_server, page, tmp_path):
    User.objects.create_superuser("first", password=PASSWORD)
    rows = [f"Question {number};Short {number};Long {number}" for number in range(6)]
    (sheet := tmp_path / "Tasting.csv").write_text("\n".join(["Prompt;alpha;beta", *rows]))
    problems = []

    def press(name, role="button"):
        problems.extend(faults(page, [("dark", 820, ALL_RULES)]))
        with page.expect_navigation():
            page.get_by_role(role, name=name).first.click()

    page.goto(f"{live_server}/admin/")
    submit(page, login="first", password=PASSWORD)
    press("New study", "link")
    page.set_input_files("#files", sheet)
    press("Read the files")
    expect(page.locator(".shown")).to_contain_text("Short 0")
    press("Store them, and see the plan")
    run_errands()
    page.get_by_role("link", name="Settings").last.click()
    problems.extend(faults(page, [("light", 820, ALL_RULES)]))
    page.go_back()
    page.check("[name=sure]")
    press("Open the round")
    link = page.inner_text(".next-step code")
    page.context.clear_cookies()
    page.goto(link)
    page.check("[name=consent]")
    submit(page)
    expect(page.locator("#ballot")).to_be_visible()
    assert problems == []
