"""A visitor's first minute, and what becomes of it, in Chromium on a phone."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.accessibility import faults
from tests.support.builders import command, dumped, fill_pool
from voting.models import Voter

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


def test_a_guest_votes_from_the_home_page_signs_up_and_later_counts(live_server, settings, page):
    settings.ARENA_ACCESS, settings.ARENA_PROVISIONAL_VOTES = "guests", 1
    fill_pool(prompts=3)
    page.goto(live_server.url)
    assert list(faults(page)) == []
    page.check("[name=consent]")
    page.get_by_role("button", name="Start voting").click()
    loop.vote_by_keyboard(page, "a")
    page.locator("main").get_by_role("link", name="Sign up").first.click()
    for name, value in {"username": "new", "password1": loop.PASSWORD, "password2": loop.PASSWORD}.items():
        page.fill(f"[name={name}]", value)
    page.check("[name=consent]")
    page.locator("main [type=submit]").click()
    expect(page.locator(".standing")).to_contain_text("votes start to count in 23")
    Voter.objects.update(joined_at=Voter.objects.get().joined_at - timedelta(days=1))
    loop.vote_by_keyboard(page, "b")
    command("publish")
    assert (Voter.objects.get().votes_cast, len(dumped("votes.jsonl"))) == (2, 1)
