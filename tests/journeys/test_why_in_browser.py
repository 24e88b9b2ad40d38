"""Saying why with a keyboard, and then reading the battle."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from battles.models import Prompt
from tests.support.builders import command, fill_pool
from tests.support.rounds import start_round
from voting.models import Comment, Vote

pytestmark = pytest.mark.one_database


def joined(browser, url, round_name, **options):
    page = browser.new_page(**options)
    page.goto(f"{url}/join/{command('round', 'invite', round_name).split('/join/')[1].strip()}")
    page.check("[name=consent]")
    page.click("main button")
    page.wait_for_timeout(700)  # a new ballot takes no input at first
    return page


def test_enter_on_a_reason_casts_no_vote_and_a_needed_comment_takes_the_letters(
    chromium, live_server, tmp_path
):
    fill_pool(prompts=2)
    start_round(tmp_path)
    for with_scripts in (False, True):
        page = joined(chromium, live_server.url, "spring", java_script_enabled=with_scripts)
        page.press("[value=Style]", "Enter")
        page.wait_for_timeout(300)
        assert (Vote.objects.count(), page.is_checked("[value=Style]")) == (0, with_scripts)
    with page.expect_response("**/vote/*/"):
        page.keyboard.press("b")
    assert Vote.objects.get().reasons == ["Style"]
    start_round(tmp_path, name="words", ask_why="required", reasons=[])
    page = joined(chromium, live_server.url, "words")
    page.keyboard.type("so blurry")
    with page.expect_response("**/vote/*/"):
        page.click("button[value=left]")
    assert Comment.objects.get().text == "so blurry"
    Prompt.objects.update(status=Prompt.Status.RETIRED)
    for name in ("spring", "words"):
        command("round", "close", name)
    page.goto(f"{live_server.url}/battles/?reason=Style")
    expect(page.locator(".judged .reason")).to_have_text("Style")
    found = Axe().run(page).response["violations"]
    assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == []
