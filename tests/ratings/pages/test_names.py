import re

from battles.models import Contestant
from tests.engine.arenas import Arena
from tests.support.builders import command
from tests.support.pages import AWKWARD_NAMES, crawl, csv_rows, publish, words
from tests.support.simulated_year import fill_year


def test_awkward_names_are_plain_text_in_every_page_chart_address_and_csv(client, settings):
    settings.ARENA_MIN_VOTES = 20
    fill_year(models=4, nights=2, votes=200, names=AWKWARD_NAMES)
    Contestant.objects.update(maker='"><script>', licence="@sum(1)")
    publish()
    found = crawl() | {"/models/?format=csv": client.get("/models/?format=csv")}
    assert {address.partition("?")[0] for address in found if "format=csv" in address} == {
        "/leaderboard/",
        "/leaderboard/win-rates/",
        "/leaderboard/compare/",
        "/models/",
        "/models/profile/",
    }
    cells = set()
    for address, response in found.items():
        if "format=csv" in address:
            cells |= {cell for row in csv_rows(response) for cell in row.values()}
        else:
            assert "<script" not in response.text, address
    assert {"'=1+1", "'@sum(1)", "<script>", "a/b:1.0", "W" * 200} < cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.]+$)", cell)]
    profiles = [words(page) for at, page in found.items() if "profile" in at and "csv" not in at]
    titles = {re.search(r"Models (?:today )?(\S+)", text)[1] for text in profiles}
    assert titles == set(AWKWARD_NAMES)
    assert "<polyline" in client.get("/leaderboard/compare/", {"a": "<script>"}).text


def test_every_link_leads_to_its_board_whatever_it_is_called(tmp_path):
    hostile = '<script>&a=/b?#"'
    arena = Arena().record("..", " y ", 1, 1, category=hostile, dimension=hostile)
    arena.record("..", " y ", 2, 1, category=hostile).write(tmp_path)
    command("import_dump", tmp_path, "--source", hostile, "--credit", hostile)
    publish()
    pages = {address: page for address, page in crawl().items() if "format=csv" not in address}
    assert not [address for address, page in pages.items() if "<script" in page.text]
    boards = {at: words(page) for at, page in pages.items() if at.startswith("/leaderboard/?")}
    assert len(boards) >= 2
    assert all(("2 votes on" if "dimension=" in at else "3 votes on") in text for at, text in boards.items())
