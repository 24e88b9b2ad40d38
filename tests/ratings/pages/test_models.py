import re
from collections import Counter

import pytest

from battles.models import Contestant, GenerationSettings, Output, PairingPriority
from battles.review import retire_models
from dumps.models import Dump
from ratings.models import ModelTally, Snapshot
from ratings.tallies import record_tallies
from ratings.timelines import model_timeline
from tests.engine.arenas import Arena, simulated, style
from tests.support.builders import MODELS, Person, command, dumped, fill_pool, write_history
from tests.support.pages import csv_rows, duel, publish, words
from tests.support.simulated_year import fill_year


def test_win_rates_are_those_of_the_published_votes(client, tmp_path):
    simulated(1, models=4, battles=80).write(tmp_path)
    command("import_dump", tmp_path)
    publish()
    battles = {battle["battle_id"]: battle for battle in dumped("battles.jsonl")}
    counts = Counter()
    for vote in dumped("votes.jsonl"):
        for own, other in (("model_a", "model_b"), ("model_b", "model_a")):
            pair = battles[vote["battle_id"]][own], battles[vote["battle_id"]][other]
            outcome, score = {own: ("wins", 1), other: ("losses", 0)}.get(vote["winner"], ("ties", 0.5))
            counts[pair, outcome] += 1
            counts[pair, "weight"] += vote["weight"]
            counts[pair, "score"] += vote["weight"] * score
    rows = csv_rows(client.get("/leaderboard/win-rates/?format=csv"))
    assert len(rows) == 12
    for row in rows:
        pair = row["model"], row["opponent"]
        record = [counts[pair, outcome] for outcome in ("wins", "ties", "losses")]
        assert [int(row[outcome]) for outcome in ("wins", "ties", "losses")] == record
        assert float(row["observed"]) == pytest.approx(
            counts[pair, "score"] / counts[pair, "weight"], abs=1e-4
        )
        page = words(client.get("/models/profile/", {"name": pair[0]}))
        assert f"{pair[1]} {'–'.join(map(str, record))}" in page


def test_a_majority_counts_once_in_a_record(client, tmp_path):
    arena = Arena().battle("x", "y", "model_a", "model_a", "model_b", majority_of=3)
    arena.battle("y", "x", "model_a", "tie", "tie", majority_of=3).write(tmp_path)
    command("import_dump", tmp_path)
    publish()
    text = words(client.get("/leaderboard/compare/?a=x&b=y"))
    assert "1 win 0 wins With 1 tie, the first scored 75% over 2 battles" in text


def test_a_comparison_expects_what_the_ratings_say(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 90, 30) + duel("y", "z", 80, 40)))
    publish()
    text = words(client.get("/leaderboard/compare/?a=z&b=x"))
    assert "Expected win rate 14% 86%" in text and "never met" in text  # 3 to 1, times 2 to 1
    assert "x against y" in words(client.get("/leaderboard/compare/"))
    assert "two different models" in words(client.get("/leaderboard/compare/?a=x&b=x"))
    assert "x 75% Clearly ahead 86% Clearly ahead y 25% Clearly behind" in words(
        client.get("/leaderboard/win-rates/?rates=expected")
    )


def test_a_model_page_gives_its_style_and_its_profile(client, tmp_path):
    arena = Arena()
    for dimension in ("clarity", "wit"):
        arena.record(
            "y", "x", 2, 1, style_a=style(90, lists=1), style_b=style(10, lists=1), dimension=dimension
        )
        arena.record("x", "y", 1, 0, style_a=style(90), style_b=style(10, lists=2), dimension=dimension)
        arena.record("x", "y", 1, 1, dimension=dimension)  # without counts
    arena.write(tmp_path)
    command("import_dump", tmp_path, "--source", "spring")
    publish()
    text = words(client.get("/models/profile/?name=y"))
    assert "Length 75% 25% Density of formatting 0% 0% List items 25% 0%" in text
    assert re.search("Profile across dimensions: spring .* clarity Dimension.* wit Dimension", text)


def test_history_is_drawn_and_downloads(client):
    name = fill_year(models=4, nights=4, votes=1200)[0]
    page = client.get("/models/profile/", {"name": name}).text
    assert [len(line.split()) for line in re.findall('<polyline points="(.*?)"', page)] == [4, 4]
    rows = csv_rows(client.get("/models/profile/", {"name": name, "format": "csv"}))
    assert [float(row["raw_rating"]) for row in rows] == [
        each.rated.raw.rating for each in model_timeline(name)
    ]


def test_a_retired_model_keeps_its_page_its_settings_and_its_line_in_the_ledger(client):
    fill_pool()
    asked = GenerationSettings.objects.create(name="ours", system_prompt="Be brief.", temperature=0.3)
    Output.objects.update(settings=asked)
    Person().vote()
    retire_models(Contestant.objects.filter(name=MODELS[0]))
    publish()
    text = words(client.get("/models/profile/", {"name": MODELS[0]}))
    assert "and retired on" in text and "temperature 0.3" in text and "“Be brief.”" in text
    assert "2 models, 1 of them retired" in words(client.get("/models/"))
    rows = csv_rows(client.get("/models/?format=csv&sort=retired"))
    assert [(row["model"], bool(row["retired"]), row["battles"]) for row in rows] == [
        (MODELS[0], True, "1"),
        (MODELS[1], False, "1"),
    ]


def test_records_change_together_with_the_ratings_or_not_at_all(client, tmp_path, monkeypatch):
    def fail_after_the_last_write(*arguments):
        record_tallies(*arguments)
        raise OSError("The disk is full.")

    def stored():
        tables = (Dump, Snapshot, ModelTally, PairingPriority)
        return [list(table.objects.order_by("pk").values()) for table in tables]

    command("import_dump", write_history(tmp_path, duel("x", "y", 2, 1)))
    publish()
    before = stored()
    command("import_dump", write_history(tmp_path, duel("x", "y", 2, 2)))
    with monkeypatch.context() as patch:
        patch.setattr("ratings.publishing.record_tallies", fail_after_the_last_write)
        with pytest.raises(OSError, match="full"):
            publish()
    assert stored() == before
    assert "y 2–0–1" in words(client.get("/models/profile/?name=x"))
    publish()
    assert "y 2–0–2" in words(client.get("/models/profile/?name=x"))
