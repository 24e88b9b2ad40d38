import re

import pytest
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.site import Site


@pytest.fixture(scope="module")
def arena(tmp_path_factory, texts):
    site = Site(tmp_path_factory.mktemp("arena")).migrated()
    loop.load_texts(site, texts)
    with site.serving_pages():
        yield site


def votes_of(site, name):
    return int(site.python(f"print(Vote.objects.filter(showing__voter__user__username='{name}').count())"))


def test_nothing_sent_before_the_vote_names_an_author(arena, page):
    secrets = arena.python(
        "print(*Contestant.objects.values_list('name', flat=True),"
        " *Output.objects.values_list('token', flat=True), sep='|')"
    ).split("|")
    loop.sign_up(page, arena, "curious")
    received, errors = [], []
    page.goto("about:blank")
    page.on("response", lambda response: received.append(response))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(f"{arena.url}/vote/")
    for _ in range(5):
        sent = "".join(f"{each.url}{each.all_headers()}{each.text() if each.ok else ''}" for each in received)
        sent += page.content() + str(page.context.cookies())
        assert "Answer A" in sent
        assert not [secret for secret in secrets if secret in sent]
        assert all(each.url.startswith(arena.url) for each in received)
        loop.press(page, "b")
        assert page.locator(".author bdi").first.inner_text() in secrets
        ahead = re.search("<template.*</template>", received[-1].text(), re.DOTALL)[0]
        assert not [secret for secret in secrets if secret in ahead + str(received[-1].all_headers())]
        received.clear()
        loop.press(page, "n")
        expect(page.locator("#battle h1")).to_be_focused()
    assert errors == []


def test_double_click_reload_back_and_a_second_tab_make_no_second_vote(arena, page):
    loop.sign_up(page, arena, "hasty")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    page.get_by_role("button", name="Both are bad").dblclick(delay=150)
    expect(page.locator("#outcome")).to_contain_text("both bad")
    other_tab.get_by_role("button", name="A is better").click()
    expect(other_tab.locator("#outcome")).to_contain_text("that vote stands")
    page.locator("#next").dblclick(delay=150)  # the second click lands on the next ballot
    expect(page.locator(".choices")).to_be_visible()
    page.reload()
    page.goto(f"{arena.url}/leaderboard/")
    page.go_back()
    expect(page.locator(".choices")).to_be_visible()
    assert votes_of(arena, "hasty") == 1


def test_the_next_battle_needs_no_request_and_the_reveal_is_not_time_to_vote(arena, page):
    page.clock.install()
    loop.sign_up(page, arena, "lingering")
    loop.press(page, "a")
    expect(page.locator("#next")).to_be_focused()
    page.wait_for_timeout(1500)
    page.context.set_offline(True)
    loop.press(page, "n")
    expect(page.locator("#battle h1")).to_be_focused()
    page.context.set_offline(False)
    loop.press(page, "a")
    expect(page.locator("#next")).to_be_focused()
    page.clock.fast_forward("02:00")
    with page.expect_response(f"{arena.url}/vote/"):
        loop.press(page, "n")
    unseen = arena.python(
        "vote = Vote.objects.filter(showing__voter__user__username='lingering').latest('id')\n"
        "print((vote.cast_at - vote.showing.shown_at - vote.time_to_vote).total_seconds())"
    )
    assert float(unseen) >= 1.5


def test_a_failed_request_is_shown_and_can_be_repeated(arena, page):
    loop.sign_up(page, arena, "offline")
    page.context.set_offline(True)
    loop.press(page, "a")
    expect(page.get_by_role("alert")).to_contain_text("did not go through")
    page.context.set_offline(False)
    loop.vote_by_keyboard(page, "a")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_shortcuts_can_be_switched_off_for_good(arena, page):
    loop.sign_up(page, arena, "typist")
    page.get_by_label("Keyboard shortcuts").uncheck()
    page.reload()
    loop.press(page, "a")
    assert votes_of(arena, "typist") == 0


def test_arrows_scroll_after_a_click_in_an_answer_and_keys_work_after_a_report(arena, page):
    loop.sign_up(page, arena, "reader")
    page.locator(".output .rendered").first.click()
    loop.press(page, "ArrowRight")
    page.get_by_text("Report a problem").click()
    loop.press(page, "a")
    page.get_by_text("Report a problem").click()
    loop.press(page, "t")
    expect(page.locator("#outcome")).to_contain_text("You called it a tie.")
    assert votes_of(arena, "reader") == 1
    page.locator(".output .rendered").first.click()
    loop.press(page, "n")
    expect(page.locator("#battle h1")).to_be_focused()
    loop.vote_by_keyboard(page, "ArrowLeft")
