import json

import pytest
from django.core.management import CommandError
from django.db import connection

from battles.models import Contestant
from dumps.models import ImportedBattle, ImportedVote, Source
from tests.support.builders import Person, command, download, dumped, fill_pool, write_history, write_jsonl
from tests.support.pages import words

pytestmark = pytest.mark.django_db
RESULTS = [("x", "y", "model_a"), ("x", "y", "model_a"), ("y", "x", "both_bad"), ("y", "z", "model_b")]


def boards():
    command("publish")
    return {board["round"]: board["votes"] for board in json.loads(download("leaderboard.json"))["boards"]}


def test_imported_votes_get_a_board_that_names_the_source(tmp_path, client):
    fill_pool()
    Person().vote()
    command("import_dump", write_history(tmp_path / "elsewhere", RESULTS), "--credit", "By its voters, CC0.")
    assert boards() == {None: 1, "elsewhere": 4}
    assert "imported from elsewhere. By its voters, CC0." in words(
        client.get("/leaderboard/?round=elsewhere")
    )


@pytest.mark.parametrize("name", ["gpt-next", "GPT-Next", "bluebird"])
def test_a_name_of_an_unreleased_model_is_refused(tmp_path, name):
    Contestant.objects.create(name="gpt-next", aliases="GPT-4\nBluebird", unreleased=True)
    folder = write_history(tmp_path / "elsewhere", [*RESULTS, ("x", name, "tie")])
    with pytest.raises(CommandError, match=f"'{name}' is a name of an unreleased model"):
        command("import_dump", folder)
    assert not Source.objects.exists() and not Contestant.objects.exclude(entered_at=None).exists()


def test_an_alias_that_names_a_family_or_a_public_model_is_imported(tmp_path):
    command("import_dump", write_history(tmp_path / "earlier", RESULTS))
    Contestant.objects.create(name="gpt-next", aliases="GPT-4\nx", unreleased=True)
    command("import_dump", write_history(tmp_path / "elsewhere", [("x", "gpt-4", "tie")]))
    assert boards() == {"earlier": 4, "elsewhere": 1}


def test_history_joins_the_open_arena_only_on_request(tmp_path):
    fill_pool()
    Person().vote()
    command("import_dump", write_history(tmp_path, RESULTS), "--into-open-arena")
    assert boards() == {None: 5}


def test_two_sources_never_share_a_round_or_a_voter(tmp_path):
    for source in ("first", "second"):
        command("import_dump", write_history(tmp_path, RESULTS, round="spring"), "--source", source)
    assert boards() == {"spring": 4, "second: spring": 4}
    assert len({vote["voter"] for vote in dumped("votes.jsonl")}) == 6
    assert b"person-" not in download("votes.jsonl")


def test_a_repeated_import_adds_only_what_is_new(tmp_path):
    command("import_dump", write_history(tmp_path, RESULTS[:3]))
    assert "3 battles read, 0 added; 3 votes read, 0 added" in command("import_dump", tmp_path)
    assert "4 votes read, 1 added" in command("import_dump", write_history(tmp_path, RESULTS))
    assert ImportedVote.objects.values("voter").distinct().count() == 3


def test_other_votes_under_the_same_ids_are_refused(tmp_path):
    command("import_dump", write_history(tmp_path, RESULTS[:1]))
    with pytest.raises(CommandError, match="different vote with the id 'v0'"):
        command("import_dump", write_history(tmp_path, [("x", "y", "tie"), ("x", "z", "tie")]))
    assert ImportedBattle.objects.count() == 1


def test_history_comes_out_as_it_went_in(tmp_path):
    style = {"length": 9, "markdown": 1, "lists": 2, "headers": 3}
    kept = {"style_a": style, "style_b": style, "dimension": "wit", "modality": "audio", "majority_of": 1}
    write_history(tmp_path, RESULTS[:2], **kept)
    vote = {"winner": "tie", "weight": 0.25, "left": "model_b", "date": "2024-02-29"}
    weightless = {"vote_id": "2", "battle_id": "b1", "winner": "tie", "weight": 0}
    write_jsonl(tmp_path / "votes.jsonl", [{"vote_id": "1", "battle_id": "b0", **vote}, weightless])
    command("import_dump", tmp_path)
    command("publish")
    (battle_out,), (vote_out,) = dumped("battles.jsonl"), dumped("votes.jsonl")
    assert battle_out.items() >= (kept | {"model_a": "x", "model_b": "y"}).items()
    assert vote_out.items() >= vote.items()
    assert json.loads(download("manifest.json"))["left_out"] == {"zero_weight": 1}


def test_a_bad_line_is_named_and_nothing_loads(tmp_path):
    with pytest.raises(CommandError, match=r"votes\.jsonl, line 5"):
        command("import_dump", write_history(tmp_path, [*RESULTS, ("x", "y", "draw")]))
    assert not (Source.objects.exists() or ImportedBattle.objects.exists())


def test_history_is_never_put_to_a_vote(tmp_path):
    command("import_dump", write_history(tmp_path, RESULTS))
    assert not Person().look().action


def test_a_category_that_is_taken_for_another_modality_gets_a_board_of_its_own(tmp_path):
    command("import_dump", write_history(tmp_path, RESULTS, modality="image"), "--into-open-arena")
    fill_pool()
    Person().vote()
    command("publish")
    published = json.loads(download("leaderboard.json"))["boards"]
    assert {board["category"]: board["votes"] for board in published} == {"general": 1, "image: general": 4}


def test_imports_that_together_pass_the_limit_on_models_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("dumps.history.MAX_MODELS", 4)
    command("import_dump", write_history(tmp_path / "first", RESULTS))
    with pytest.raises(CommandError, match="more than 4 models"):
        command("import_dump", write_history(tmp_path / "second", [("v", "w", "tie")]))
    assert boards() == {"first": 4}


def test_a_source_is_corrected_with_replace(tmp_path):
    command("import_dump", write_history(tmp_path, RESULTS), "--source", "other")
    command("import_dump", tmp_path, "--source", "study")
    vote = {"vote_id": "v0", "battle_id": "b0", "voter": "person-0", "winner": "model_a"}
    write_jsonl(tmp_path / "votes.jsonl", [vote | {"weight": 0.5}])
    with pytest.raises(CommandError, match=r"different vote.*--replace"):
        command("import_dump", tmp_path, "--source", "study")
    write_jsonl(tmp_path / "votes.jsonl", [vote | {"vote_id": "renamed"}])
    assert "keeps 4 earlier votes" in command("import_dump", tmp_path, "--source", "study")
    assert "replace its 5 earlier" in command("import_dump", tmp_path, "--source", "study", "--replace")
    (tmp_path / "votes.jsonl").write_text("{")
    with pytest.raises(CommandError):
        command("import_dump", tmp_path, "--source", "study", "--replace")
    assert boards() == {"other": 4, "study": 1}


def test_sources_are_listed_in_code_point_order_whatever_the_databases_collation(tmp_path):
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute('ALTER TABLE battles_round ALTER name TYPE varchar(200) COLLATE "en-x-icu"')
    for round_ in ("a", "B", None):
        battle = {"battle_id": str(round_), "category": "c", "model_a": "x", "model_b": "y", "round": round_}
        write_jsonl(tmp_path / "battles.jsonl", [battle])
        write_jsonl(tmp_path / "votes.jsonl", [])
        command("import_dump", tmp_path, "--into-open-arena")
    command("publish")
    assert [source["round"] for source in json.loads(download("manifest.json"))["sources"]] == [
        None,
        "B",
        "a",
    ]
