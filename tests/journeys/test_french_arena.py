"""A French arena in Chromium, from the front page to a vote, and the switch to a right-to-left language."""

import re

import pytest
from playwright.sync_api import expect

from ratings.models import OwnPage
from tests.journeys import loop
from tests.support.accessibility import faults
from tests.support.languages import fill_public_pages, kind_of
from voting.models import ConsentText

pytestmark = pytest.mark.one_database

ENGLISH = re.compile(r"\b(the|and|of|is|are|to|with|for|not|your|this|from|by|it|rating|board)\b", re.I)
GIVEN = "CC BY|The votes are simulated|This snapshot is made up"  # by the operator
LINKS = "all => all.map(link => link.getAttribute('href').split('#')[0])"
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"


def test_a_visitor_meets_no_english_and_can_switch(chromium, live_server, settings, tmp_path):
    settings.ARENA_LANGUAGE, settings.ARENA_ACCESS = "fr", "guests"
    fill_public_pages(tmp_path, settings)
    for slug, title in (("home", "Notre arène"), ("privacy", "Confidentialité")):
        OwnPage.objects.create(slug=slug, language="en", title="The English version", body="Not for them")
        OwnPage.objects.create(slug=slug, language="fr", title=title, body="Écrit par *notre* équipe.")
    ConsentText.objects.create(language="fr", statement="J’accepte les [règles](/pages/privacy/).")
    phone = {"width": 360, "height": 700}
    # The arena does not offer Dutch, so its default applies.
    with chromium.new_context(base_url=live_server.url, locale="nl-NL", viewport=phone) as context:
        page = context.new_page()

        def read():
            assert page.locator("html").get_attribute("lang") == "fr", page.url
            assert page.evaluate(OVERFLOW) <= 0, page.url
            page.locator("pre").evaluate_all("commands => commands.forEach(each => each.remove())")
            text = re.sub(GIVEN, "", page.title() + page.inner_text("body"))
            assert ENGLISH.findall(text) == [], page.url

        waiting, seen = ["/", "/nowhere/"], set()
        for address in waiting:
            page.goto(address)
            read()
            for link in page.locator("a[href]").evaluate_all(LINKS):
                if (kind := kind_of(link)) and kind[0] not in seen:
                    seen.add(kind[0])
                    waiting.append(link)
        assert {"/leaderboard/trust/", "/models/profile/", "/downloads/", "/vote/"} <= seen
        page.goto("/")
        expect(page.locator("h1")).to_have_text("Notre arène")
        page.get_by_role("link", name="Confidentialité").click()
        expect(page.locator("main em")).to_have_text("notre")

        page.goto("/vote/")
        page.get_by_role("checkbox", name="J’accepte les règles").check()
        page.get_by_role("button", name="Commencer").click()
        expect(page.get_by_role("button", name="A est meilleure")).to_be_visible()
        read()
        loop.press(page, "a")
        expect(page.locator("#outcome")).to_be_visible()
        read()

        page.goto("/leaderboard/?sort=votes")
        page.get_by_role("link", name="العربية").click()
        expect(page.locator("html")).to_have_attribute("dir", "rtl")
        assert page.url.endswith("/leaderboard/?sort=votes")
        assert page.evaluate(OVERFLOW) <= 0
        assert list(faults(page)) == []
