"""Two taps where one was meant, on a phone whose replies take 150 ms longer."""

import time

import pytest
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.rounds import write_round
from tests.support.samples import WRITERS
from tests.support.site import Site
from tests.support.slow_link import SlowLink


@pytest.fixture(scope="module")
def arena(tmp_path_factory, texts):
    site = Site(tmp_path_factory.mktemp("arena")).migrated()
    loop.load_texts(site, texts)
    fields = {"dimensions": [("clarity", "samples")], "models": WRITERS[:2], "battles_per_model": 4}
    site.command("round", "create", write_round(site.folder, **fields))
    site.command("round", "open", "spring")
    with site.serving_pages(), SlowLink(site.port) as link:
        site.url = link.url
        yield site


@pytest.fixture
def phone(chromium):
    with chromium.new_context(
        viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True
    ) as context:
        yield context.new_page()


def invite(arena, round_="None"):
    token = arena.python(f"print(Invitation.objects.create(name='crowd', quota=9, round={round_}).token)")
    return f"{arena.url}/join/{token}/"


def tap_twice(page, control, milliseconds):
    control.tap(trial=True)  # waits until it takes a tap
    box = control.bounding_box()
    middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    # By the browser's own protocol, as Playwright would wait for the first tap's navigation.
    browser = page.context.new_cdp_session(page)
    for wait in (milliseconds, 0):
        touch = [{"x": middle[0], "y": middle[1]}]
        browser.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": touch})
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        time.sleep(wait / 1000)


def join(page, link):
    page.goto(link)
    page.check("[name=consent]")
    page.get_by_role("button", name="Start voting").tap()


def answers_of_newest_voter(arena):
    return int(arena.python("print(Voter.objects.latest('id').showings.exclude(state='open').count())"))


def test_a_second_tap_on_next_battle_casts_no_vote_and_the_pause_is_shown(arena, phone):
    join(phone, invite(arena))
    phone.get_by_role("button", name="A is better").tap()
    tap_twice(phone, phone.locator("#next"), 350)
    expect(phone.get_by_role("button", name="Both are bad")).to_be_enabled()
    assert answers_of_newest_voter(arena) == 1
    phone.get_by_role("button", name="Tie").tap()
    looks = phone.wait_for_function("() => window.next && getComputedStyle(window.next).opacity")
    assert float(looks.json_value()) < 0.5


@pytest.mark.parametrize("by", ["tap", "key"])
def test_answering_twice_in_a_secret_round_casts_one_vote(arena, phone, by):
    join(phone, invite(arena, "Round.objects.get()"))
    if by == "tap":
        tap_twice(phone, phone.get_by_role("button", name="A is better"), 450)
    else:
        loop.press(phone, "a")
        time.sleep(0.45)
        phone.keyboard.press("a")
    expect(phone.locator(".standing")).to_contain_text("1 of 9")
    expect(phone.get_by_role("button", name="Tie")).to_be_enabled()
    assert answers_of_newest_voter(arena) == 1


def send_twice(page, milliseconds):
    """The second click cancels the first one's navigation, with or without its cookies."""
    page.evaluate(
        "wait => { const b = document.querySelector('main form button'); b.click();"
        " setTimeout(() => b.click(), wait) }",
        milliseconds,
    )
    expect(page.locator("#ballot")).to_be_visible(timeout=15_000)


@pytest.mark.parametrize(("query", "milliseconds"), [("?PROLIFIC_PID=x", 100), ("", 100), ("", 300)])
def test_a_double_click_on_start_voting_takes_one_place(arena, phone, query, milliseconds):
    phone.goto(invite(arena) + query)
    phone.check("[name=consent]")
    send_twice(phone, milliseconds)
    assert arena.python("print(Invitation.objects.latest('id').participants.count())") == "1"


def test_a_double_click_on_sign_up_leads_to_a_battle(arena, phone):
    phone.goto(f"{arena.url}/accounts/signup/")
    for name, value in {"username": "hasty", "password1": loop.PASSWORD, "password2": loop.PASSWORD}.items():
        phone.fill(f"[name={name}]", value)
    phone.check("[name=consent]")
    send_twice(phone, 100)
