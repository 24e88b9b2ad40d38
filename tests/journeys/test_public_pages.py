"""Every kind of page, in Chromium: accessible, without errors, and loading nothing from elsewhere."""

from urllib.parse import quote

import pytest
from django.db.models import F
from playwright.sync_api import expect

from battles.models import Contestant, Round
from tests.engine.arenas import simulated
from tests.journeys import loop
from tests.support.accessibility import faults
from tests.support.builders import Person, command, fill_pool
from tests.support.pages import AWKWARD_NAMES
from tests.support.rounds import start_round
from tests.support.simulated_year import fill_year

PUBLIC_PAGES = [
    "/",
    "/leaderboard/",
    "/leaderboard/win-rates/",
    f"/leaderboard/compare/?a={quote(AWKWARD_NAMES[0])}&b={AWKWARD_NAMES[3]}",
    "/leaderboard/trust/",
    "/leaderboard/value/",
    "/leaderboard/combine/",
    "/models/",
    f"/models/profile/?name={AWKWARD_NAMES[3]}",
    "/methodology/",
    "/rounds/",
    "/downloads/",
    "/api/v1/docs/",
    "/accounts/login/",
]
VOTERS_PAGES = ["/account/", "/vote/"]
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="60" height="20"><style>rect { fill: teal }</style>
<rect width="60" height="20"/></svg>"""
GAP_BETWEEN_RATINGS = """() => Math.min(...[...document.querySelectorAll("td.styled")].map(cell => {
    const raw = new Range();
    raw.selectNodeContents(cell.previousElementSibling.querySelector("small"));
    return cell.getBoundingClientRect().left - raw.getBoundingClientRect().right;
}))"""
FOCUS_IS_UNCOVERED = """() => {
    const link = document.activeElement;
    const box = link.getClientRects()[0];
    if (!link.closest("tbody") || link.textContent.length > 100) return true;
    return link.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


@pytest.fixture
def arena(live_server, settings, tmp_path):
    settings.ARENA_MIN_VOTES, settings.ARENA_BOOTSTRAP = 50, 40
    settings.ARENA_LOGO = tmp_path / "logo.svg"
    settings.ARENA_LOGO.write_text(LOGO)
    simulated(1, models=3, battles=60, dimension="clarity").write(tmp_path / "history")
    command("import_dump", tmp_path / "history")
    fill_pool(prompts=3)
    start_round(tmp_path)
    fill_year(models=6, nights=3, votes=240, names=AWKWARD_NAMES)
    Contestant.objects.update(input_price=F("pk") % 4, output_price=0, size=F("pk") * 10**6)
    return live_server.url


def test_no_page_has_a_serious_finding_an_error_or_an_outside_request(page, arena, settings):
    problems, requested = [], []
    page.context.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", lambda error: problems.append(str(error)))

    def walk(paths):
        for path in paths:
            assert page.goto(arena + path).ok and page.url == arena + path
            problems.extend(faults(page))

    walk([*PUBLIC_PAGES, f"/rounds/{Round.objects.get(name='spring').token}/"])
    cookie = Person().client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": arena}])
    walk(VOTERS_PAGES)
    loop.press(page, "a")
    expect(page.locator("#outcome")).to_be_visible()
    problems.extend(faults(page))
    assert page.locator(".brand img").evaluate("logo => logo.naturalWidth") == 60
    assert not problems, "\n".join(problems)
    assert [url for url in requested if not url.startswith(f"{arena}/")] == []


def test_names_the_axis_and_the_menu_stay_readable_at_every_width(page, arena):
    page.goto(f"{arena}/leaderboard/")
    for width in (340, 768, 1000, 1280):
        page.set_viewport_size({"width": width, "height": 400})
        page.evaluate("scrollTo(0, 0)")
        expect(page.locator(".sections a").last).to_be_in_viewport(ratio=1)
        board = page.locator("table.board").first
        assert board.locator("tbody .model").first.bounding_box()["width"] > 150
        board.locator("tbody tr").nth(1).evaluate("row => scrollBy(0, row.getBoundingClientRect().top)")
        expect(board.locator("thead .chart")).to_be_in_viewport()
    page.set_viewport_size({"width": 320, "height": 400})
    assert page.evaluate(GAP_BETWEEN_RATINGS) > 4
    for path in ("/leaderboard/", "/leaderboard/win-rates/"):
        page.goto(arena + path)
        page.get_by_role("link", name="Permanent link").focus()
        for _ in range(45):
            page.keyboard.press("Shift+Tab")
            assert page.evaluate(FOCUS_IS_UNCOVERED), path
    assert page.locator(".matrix th a").evaluate_all("all => all.every(a => a.scrollWidth <= a.clientWidth)")


def test_a_reader_without_javascript_can_search_sort_and_compare(chromium, arena):
    with chromium.new_context(base_url=arena, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("/leaderboard/")
        page.get_by_role("link", name="Model", exact=True).first.click()
        expect(page.locator("tbody bdi").first).to_have_text("<script>")
        page.get_by_role("searchbox").fill("a/b")
        page.keyboard.press("Enter")
        expect(page.locator("tbody bdi")).to_have_text(["a/b:1.0"])
        assert "sort=name" in page.url
        page.get_by_role("link", name="a/b:1.0").click()
        page.get_by_role("link", name="Compare with another model").click()
        page.get_by_label("Second model").select_option("=1+1")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator(".versus")).to_have_text("a/b:1.0 against =1+1")
        page.get_by_label("Second model").select_option("<script>")
        with page.expect_download() as started:
            page.get_by_role("button", name="Download CSV").click()
        assert "a/b:1.0,<script>," in started.value.path().read_text("utf-8-sig")
