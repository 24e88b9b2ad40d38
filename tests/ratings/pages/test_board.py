import json
import re

from battles.models import Contestant
from tests.engine.arenas import Arena
from tests.support.builders import Person, add_output, add_prompt, command, download, fill_pool, write_history
from tests.support.pages import csv_rows, duel, links, publish, words
from tests.support.rounds import start_round
from tests.support.simulated_year import fill_year


def ranks(page):
    return re.findall(r'<td class="rank">(.*?)</td>.*?<bdi>(.*?)</bdi>', page, re.DOTALL)


def test_ranks_are_bands_and_provisional_models_have_none(client, tmp_path):
    results = duel("x", "y", 62, 58) + duel("x", "z", 55, 5) + duel("y", "z", 54, 6) + duel("new", "x", 2, 1)
    command("import_dump", write_history(tmp_path, results), "--into-open-arena")
    command("publish")
    page = client.get("/leaderboard/").text
    assert ranks(page) == [("1–2", "x"), ("1–2", "y"), ("3", "z"), ("–", "new")]
    assert page.index("Not ranked yet") < page.index("needs 97 more votes")
    assert "Too close to call The votes cannot tell it from new (provisional) or y." in words(client.get("/"))
    for model in json.loads(download("leaderboard.json"))["boards"][0]["models"]:
        assert f"<strong>{model['raw']['rating']:.0f}</strong>" in page


def test_it_opens_on_the_newest_other_board_until_the_open_arena_has_one(client, tmp_path):
    for source in ("b-older", "c-newest"):
        command("import_dump", write_history(tmp_path / source, duel("x", "y", 1, 1)))
    command("import_dump", tmp_path / "b-older")
    command("publish")
    assert "<h1>Leaderboard: <bdi>c-newest</bdi></h1>" in client.get("/leaderboard/").text
    fill_pool(category="one")
    other = add_prompt(category="two")
    add_output(other, "x", "Yes")
    add_output(other, "y", "No")
    Person().vote(times=2)
    command("publish")
    page = client.get("/leaderboard/").text
    assert "<h1>Leaderboard</h1>" in page
    assert 'aria-current="true">All text categories<' in page
    assert "Style-controlled" in page


def test_a_clear_lead_is_called_with_its_size(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 150, 50)))
    publish()
    for path in ("/", "/leaderboard/"):
        text = words(client.get(path))
        assert "Highest rated x" in text and "A clear lead" in text
        assert "190 points An expected win rate of 75% against y." in text


def test_sorting_and_filtering_keep_the_ranks_and_reach_the_csv(client):
    names = fill_year(models=6, nights=1, votes=900)
    board = json.loads(download("leaderboard.json"))["boards"][0]["models"]
    bands = {name: band for band, name in ranks(client.get("/leaderboard/").text)}

    def listed(**query):
        page = client.get("/leaderboard/", query).text
        assert all(bands[name] == band for band, name in ranks(page))
        rows = csv_rows(client.get(next(link for link in links(page) if "format=csv" in link)))
        assert [row["model"] for row in rows] == [name for _, name in ranks(page)]
        return [row["model"] for row in rows]

    def by(key):
        return [model["model"] for model in sorted(board, key=key, reverse=True)]

    assert listed(sort="style") == by(lambda model: model["style_controlled"]["rating"])
    assert listed(sort="-raw") == by(lambda model: -model["raw"]["rating"])
    assert listed(sort="votes") == by(lambda model: model["votes"])
    assert listed(sort="name", licence="MIT") == [names[1], names[5]]
    assert listed(maker="Simulated lab 3") == listed(q="LAB 3") == listed(q=" -002 ") == [names[2]]
    assert listed(q="nothing") == []
    for row, model in zip(csv_rows(client.get("/leaderboard/?format=csv")), board, strict=True):
        for kind in ("raw", "style_controlled"):
            assert {name: float(row[f"{kind}_{name}"]) for name in model[kind]} == model[kind]


def test_a_permanent_link_keeps_its_ratings_and_its_digest(client, tmp_path):
    command("import_dump", write_history(tmp_path / "old", duel("x", "y", 3, 1)))
    publish()
    permanent = next(link for link in links(client.get("/leaderboard/").text) if "snapshot=" in link)
    digest = json.loads(download("manifest.json"))["files"]["leaderboard.json"]["sha256"]
    command("import_dump", write_history(tmp_path / "old", duel("x", "y", 3, 9)))
    publish()
    then, now = words(client.get(permanent)), words(client.get("/leaderboard/"))
    assert "4 votes" in then and digest in then
    assert "12 votes" in now and digest not in now


def test_boards_say_what_limits_their_ratings(client, tmp_path):
    arena = Arena().record("x", "y", 2, 1, modality="image").record("x", "loser", 2, 0, modality="image")
    arena.record("far", "away", 1, 1, modality="image").write(tmp_path)
    command("import_dump", tmp_path, "--source", "elsewhere")
    publish()
    Contestant.objects.filter(name="x").update(produces="image", takes_image_size=False)
    for path in ("/leaderboard/", "/models/profile/?name=x", "/leaderboard/compare/?a=x"):
        text = words(client.get(path))
        assert "no style-controlled rating: style control measures text" in text
        assert "It takes no image size" in text and "imported from elsewhere" in text
    text = words(client.get("/leaderboard/"))
    assert (text.count("No chain of battles"), text.count("Only wins or only losses")) == (2, 1)
    assert "None can be given" in words(client.get("/leaderboard/compare/?a=x&b=far"))


def test_a_rounds_board_gives_its_question_its_counting_and_its_protocol(client, tmp_path):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    Person().vote(path=path)
    command("round", "close", "spring")
    page = client.get("/leaderboard/")
    assert "“Which has more clarity?”" in words(page) and "By majority" in words(page)
    assert {"/leaderboard/combine/?round=spring", path.replace("/vote/round", "/rounds")} < {
        *links(page.text)
    }


def test_a_board_with_no_finished_battle_has_every_page(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 1, 0), majority_of=3), "--into-open-arena")
    publish()
    assert "Too early to say" in words(client.get("/leaderboard/"))
    for path in ("/", "/leaderboard/win-rates/", "/leaderboard/compare/", "/leaderboard/trust/"):
        assert client.get(path).status_code == 200
    assert "no published rating yet" in words(client.get("/models/profile/?name=x"))


def test_a_bad_address_says_what_is_wrong(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 1, 1)))
    publish()
    for address, status, cause in [
        ("/leaderboard/?category=none", 404, "no such board"),
        ("/leaderboard/?snapshot=1999", 404, "no snapshot"),
        ("/leaderboard/?snapshot=%00", 404, "no such page"),
        ("/leaderboard/?sort=luck", 400, "must be one of: raw, -raw"),
        ("/leaderboard/?format=pdf", 400, "html, csv"),
        ("/leaderboard/win-rates/?top=9999", 400, "6, 12"),
        ("/leaderboard/win-rates/?snapshot=1999", 404, "no snapshot"),
        ("/leaderboard/compare/?a=z", 404, "No board rates"),
        ("/models/profile/", 404, "No model of that name"),
        ("/models/profile/?name=%00", 404, "no such page"),
        ("/models/profile/?name=%ED%A0%80", 404, "No model of that name"),
    ]:
        response = client.get(address)
        assert response.status_code == status and cause in response.text, address


def test_a_lone_established_model_does_not_squeeze_the_axis(client, tmp_path):
    results = duel("hub", "strong", 15, 45) + duel("hub", "good", 25, 35)
    command("import_dump", write_history(tmp_path, results))
    command("publish")
    page = client.get("/leaderboard/").text
    assert "The only established model" in page
    assert len(set(re.findall(r'<circle[^>]* cx="([^"]+)"', page))) == 3
