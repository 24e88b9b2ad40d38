import html
import re
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
import time_machine

from tests.engine.arenas import simulated
from tests.support.builders import command, write_history
from tests.support.pages import csv_rows, duel, links, publish, words

BOARD = "round=spring&category=c&dimension=wit&modality=text"
VIEWS = [
    f"/leaderboard/?{BOARD}&q=m1&sort=-votes",
    f"/leaderboard/win-rates/?{BOARD}&top=6&rates=expected",
    f"/leaderboard/compare/?{BOARD}&a=m2&b=m0",
    f"/leaderboard/trust/?{BOARD}",
    f"/models/profile/?{BOARD}&name=m1",
    "/leaderboard/combine/?round=spring&w.wit=3&w.tact=1&ratings=style-controlled",
]


def publish_on(day, arena, folder):
    arena.write(folder)
    with time_machine.travel(datetime(2030, 5, day, tzinfo=UTC)):
        command("import_dump", folder, "--source", "spring")
        publish()


def query_of(address):
    return parse_qs(urlsplit(address).query)


def test_every_view_has_a_permanent_link_that_keeps_all_of_it_and_stays_in_its_snapshot(client, tmp_path):
    arena = simulated(2, models=3, battles=40, dimension="tact")
    publish_on(1, simulated(1, models=3, battles=40, dimension="wit", arena=arena), tmp_path)
    cited = {}
    for view in VIEWS:
        link = html.unescape(re.search(r'href="([^"]+)">Permanent link', client.get(view).text)[1])
        assert urlsplit(link).path == urlsplit(view).path
        assert query_of(link) == query_of(view) | {"snapshot": ["2030-05-01"]}
        cited[link] = words(client.get(link))
    publish_on(2, simulated(3, models=4, battles=60, dimension="wit", arena=arena), tmp_path)
    for link, text in cited.items():
        page = client.get(link)
        assert words(page) == text
        main = page.text.partition("<main")[2].partition("</main")[0]
        newest, *others = (
            each for each in links(main) if each.startswith(("/leaderboard/", "/models/profile/"))
        )
        assert query_of(newest) | {"snapshot": ["2030-05-01"]} == query_of(link)
        assert "2 May 2030" in words(client.get(newest))
        assert others and all(query_of(each)["snapshot"] == ["2030-05-01"] for each in others)
    ranking = client.get(f"/leaderboard/?{BOARD}&snapshot=2030-05-01").text
    assert f"/models/profile/?{BOARD}&snapshot=2030-05-01&name=m1" in links(ranking)
    history = csv_rows(client.get("/models/profile/?name=m1&format=csv&snapshot=2030-05-01"))
    assert {row["snapshot"] for row in history} == {"2030-05-01"}
    assert "no rating in snapshot 2030-05-01" in words(
        client.get("/models/profile/?name=m3&snapshot=2030-05-01")
    )


@pytest.mark.one_database
def test_a_model_opens_on_its_fullest_board_and_is_found_however_it_is_typed(client, tmp_path):
    command("import_dump", write_history(tmp_path / "big", duel("GPT 4", "y", 30, 20)), "--credit", "By us.")
    command("import_dump", write_history(tmp_path / "one", duel("GPT 4", "y", 1, 0)), "--into-open-arena")
    publish()
    assert "big: general 50 votes" in words(client.get("/models/profile/?name=GPT+4"))
    for typed in ("gpt-4", "gpt4", "GPT_4", "pt 4"):
        for path in ("/leaderboard/", "/models/"):
            assert [row["model"] for row in csv_rows(client.get(path, {"q": typed, "format": "csv"}))] == [
                "GPT 4"
            ]
        assert client.get("/api/v1/models/", {"search": typed}).json()["count"] == 1
    assert "big These votes were imported from big. By us. 50" in words(client.get("/rounds/"))
