import json
import re

import pytest

from tests.support.builders import Person, command, download, fill_pool, write_history

pytestmark = pytest.mark.django_db


def duel(a, b, wins, losses):
    return [(a, b, "model_a")] * wins + [(a, b, "model_b")] * losses


def ranks(page):
    return re.findall(r'<td class="rank">(.*?)</td>.*?<bdi>(.*?)</bdi>', page, re.DOTALL)


def test_ranks_are_bands_and_provisional_models_have_none(client, tmp_path):
    results = duel("x", "y", 62, 58) + duel("x", "z", 55, 5) + duel("y", "z", 54, 6) + duel("new", "x", 2, 1)
    command("import_dump", write_history(tmp_path, results))
    command("publish")
    page = client.get("/leaderboard/").text
    assert ranks(page) == [("1–2", "x"), ("1–2", "y"), ("3", "z"), ("–", "new")]
    assert "needs 97 more votes" in page
    for model in json.loads(download("leaderboard.json"))["boards"][0]["models"]:
        assert f"<strong>{model['raw']['rating']:.0f}</strong>" in page


def test_it_opens_on_the_newest_other_board_until_the_open_arena_has_one(client, tmp_path):
    for source in ("b-older", "c-newest"):
        command("import_dump", write_history(tmp_path / source, duel("x", "y", 1, 1)))
    command("import_dump", tmp_path / "b-older")
    command("publish")
    assert "<h1>Leaderboard: <bdi>c-newest</bdi></h1>" in client.get("/leaderboard/").text
    fill_pool(category="one")
    fill_pool(category="two", prompt_set="other")
    Person().vote(times=2)
    command("publish")
    page = client.get("/leaderboard/").text
    assert "<h1>Leaderboard</h1>" in page
    assert 'aria-current="true">All text categories<' in page
    assert "Style-controlled" in page


def test_every_link_leads_to_its_board_whatever_the_names(client, tmp_path):
    hostile = "<script>&a=/b?#"
    command(
        "import_dump",
        write_history(tmp_path, duel(hostile, "y", 1, 1), category=hostile),
        "--source",
        hostile,
    )
    command("publish")
    page = client.get("/leaderboard/").text
    assert "<script>" not in page
    links = re.findall(r'href="(/leaderboard/\?[^"]+)"', page)
    assert links
    for link in links:
        assert client.get(link.replace("&amp;", "&")).status_code == 200
    assert client.get("/leaderboard/?category=none").status_code == 404
