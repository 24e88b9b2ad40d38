import html
import re
import shlex

import pytest

from humaneval_ratings.cli import main
from tests.engine.arenas import Arena, simulated
from tests.support.builders import command, download

pytestmark = pytest.mark.django_db
URL = "/leaderboard/combine/"
HOSTILE = "-<script>&a='b c'=?#"


@pytest.fixture
def _published(tmp_path, settings):
    settings.ARENA_MIN_VOTES, settings.ARENA_BOOTSTRAP = 20, 40
    arena = Arena()
    for seed, (dimension, models) in enumerate({"code": 6, HOSTILE: 5, None: 6}.items()):
        simulated(seed, models=models, battles=100, arena=arena, round=HOSTILE, dimension=dimension)
    arena.write(tmp_path / "history")
    command("import_dump", tmp_path / "history")
    command("publish")


def rows(page):
    table = re.search(r'class="data combined.*?</table>', page, re.DOTALL)[0]
    pattern = r'<td class="rank">(.*?)</td>.*?<bdi>(.*?)</bdi>.*?<td class="number rating">(.*?)</td>'
    found = re.findall(pattern, table, re.DOTALL)
    return [re.sub("<.*?>", " ", " ".join(cells)).replace("–", "-").split() for cells in found]


@pytest.mark.usefixtures("_published")
def test_the_page_shows_a_command_that_prints_its_numbers(client, tmp_path, monkeypatch, capsys):
    (tmp_path / "leaderboard.json").write_bytes(download("leaderboard.json"))
    monkeypatch.chdir(tmp_path)
    weights = {"round": HOSTILE, "w.code": "1,5", f"w.{HOSTILE}": "4"}
    tables = []
    for query in ({}, weights, weights | {"ratings": "style-controlled"}, weights | {f"w.{HOSTILE}": ""}):
        page = client.get(URL, query).text
        assert "<script>" not in page
        shown = shlex.split(html.unescape(re.search(r'id="command">(.*?)<', page)[1]))
        assert main(shown[1:]) == 0
        printed = capsys.readouterr().out
        tables.append(rows(page))
        assert len(tables[-1]) == 6
        for row, line in zip(tables[-1], printed.splitlines()[2:], strict=False):
            assert line.split()[: len(row)] == row
        fit = re.findall(r'<td class="number">(.*?)</td>', page)
        assert len(fit) == 10
        assert fit == re.findall(r"(?<= )(?:-?\d+\.\d%?|-)(?=\s)", printed.partition("Standard error")[2])
    assert all(tables.count(table) == 1 for table in tables)


@pytest.mark.usefixtures("_published")
def test_links_lead_to_the_boards_and_to_the_fitted_weights(client, django_assert_max_num_queries):
    page = client.get(URL).text
    assert "Not rated on" in page
    *boards, fitted, _permanent = map(html.unescape, re.findall(r'href="(/leaderboard/[^"]*\?[^"]+)"', page))
    assert [client.get(link).status_code for link in boards] == [200, 200]
    with django_assert_max_num_queries(3):
        refitted = client.get(fitted).text
    assert re.findall("Weight ([\\d.]+%)", refitted) == re.findall(r'<td class="number">(.*?)<', page)[0:4:2]


@pytest.mark.usefixtures("_published")
def test_a_bad_weight_keeps_the_form_and_names_the_cause(client):
    causes = {
        "lots": "must be a number",
        "\0": "must be a number",
        "-1": "must be from 0",
        "0": "At least one",
    }
    for typed, cause in causes.items():
        response = client.get(URL, {"w.code": typed})
        assert response.status_code == 400
        assert cause in response.text
        assert f'name="w.code" value="{typed}"'.replace("\0", "\ufffd") in response.text
    assert "names no dimension" in client.get(URL + "?w.%ff%00=1").text
    assert client.get(URL, {"round": "another\0"}).status_code == 404


def test_without_dimensions_the_page_says_so(client):
    assert "No dimensions to combine yet" in client.get(URL).text
    assert client.get(URL, {"round": "any"}).status_code == 404
