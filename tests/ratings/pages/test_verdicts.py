"""What the pages say of a lead or a pair, held against `compare` on the published files."""

import json
import re

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from dumps.models import DumpFile
from dumps.retention import allow_again, withdraw
from humaneval_ratings.audit import audit_folder, keeps_digest
from humaneval_ratings.cli import main
from humaneval_ratings.compare.words import rate_in_words
from ratings import snapshots
from ratings.models import ModelTally, Snapshot
from ratings.pages.serving import kept_pages
from ratings.publishing import publish_if_due
from tests.engine.arenas import Arena, simulated
from tests.support.builders import Person, command, download, fill_pool
from tests.support.pages import csv_rows, publish, words

pytestmark = pytest.mark.one_database


@pytest.fixture
def show(tmp_path):
    def run(arena, *, closed=False):
        arena.write(tmp_path / "history")
        command("import_dump", tmp_path / "history", *([] if closed else ["--into-open-arena"]))
        publish()
        return lambda path="/leaderboard/": words(Client().get(path))

    return run


def on_prompts(a, b, wins, losses, arena=None, votes=1):
    arena = arena or Arena()
    for prompt, winner in enumerate(["model_a"] * wins + ["model_b"] * losses):
        arena.battle(a, b, *[winner] * votes, prompt_id=f"p{prompt}")
    return arena


def test_many_votes_on_few_lucky_answers_are_no_clear_lead(show):
    read = show(on_prompts("x", "y", 13, 7, votes=30))
    for path in ("/", "/leaderboard/", "/leaderboard/trust/", "/leaderboard/compare/"):
        assert read(path).count("Too close to call") >= 1 and "clear lead" not in read(path), path
    assert "The rank bands look surer because they treat each vote as independent" in read()
    assert re.search(r"If the gap to y is real, about \d+ more prompts would settle it", read())
    assert "Their intervals look surer" in read("/leaderboard/compare/")
    assert "too close to call against 1." in read("/models/profile/?name=x")
    assert "Clearly" not in read("/leaderboard/win-rates/")


def test_a_provisional_model_above_the_leader_is_named_and_spoils_a_clear_lead(show):
    read = show(on_prompts("new", "x", 7, 3, on_prompts("x", "y", 150, 50)))
    for path in ("/", "/leaderboard/", "/leaderboard/trust/"):
        text = read(path)
        assert "new is rated higher, but provisional." in text and "Highest rated" not in text
        assert "Too close to call" in text and "A clear lead" not in text
    assert "look surer because they leave out the models that have no rank" in read()


def test_a_few_votes_never_take_the_lead_from_ranked_models_nor_pass_the_check_of_first_place(show):
    read = show(on_prompts("new", "x", 12, 0))
    assert "A clear lead, but from few votes Take care" in read("/leaderboard/trust/")
    read = show(on_prompts("x", "y", 150, 50, on_prompts("new", "x", 12, 0)))
    assert "Highest ranked x" in read() and "The votes put new clearly ahead of it." in read()
    assert "A clear lead" not in read("/") + read("/leaderboard/trust/")


def test_a_board_of_ties_claims_no_lead_and_no_lone_anchor(show):
    text = show(Arena().record("x", "y", 0, 0, 120).record("y", "z", 0, 0, 120))()
    assert text.count("Only ties") == 3 and "only established" not in text and "its lead" not in text


def test_a_model_that_is_cut_off_is_never_said_to_be_beaten(show):
    text = show(on_prompts("far", "away", 9, 1, on_prompts("x", "y", 150, 50)))()
    assert "far is rated higher, but cut off from the main group." in text
    assert "Too close to call No chain of battles links it to far or away." in text


def test_a_closed_round_speaks_in_the_past(show):
    read = show(on_prompts("new", "x", 22, 18, on_prompts("x", "y", 60, 55)), closed=True)
    for path in ("/", "/leaderboard/", "/leaderboard/compare/?a=new&b=x", "/models/profile/?name=new"):
        assert not re.search(r"needs|\byet\b|would settle|cannot tell|can still", read(path)), path
    assert "it got 40 of the 100 votes that a rank takes" in read() and "would have settled" in read()


def test_three_votes_pass_no_check(client, settings):
    settings.ARENA_MIN_VOTES = 1
    fill_pool(prompts=3)
    Person().vote(times=2)
    Person("other").vote()
    publish()
    text = words(client.get("/leaderboard/trust/"))
    assert text.count("Cannot be told Unknown") == 9 and "No concern" not in text
    assert "A verdict takes at least 6" in words(client.get("/leaderboard/"))


def test_page_api_csv_and_command_agree_and_the_dump_recomputes(show, client, tmp_path, capsys):
    read = show(simulated(5, battles=300))
    for name in [*json.loads(download("manifest.json"))["files"], "manifest.json"]:
        (tmp_path / name).write_bytes(download(name))
    assert main(["verify", str(tmp_path)]) == 0 and keeps_digest(tmp_path, audit_folder(tmp_path))
    verdicts = set()
    for a, b in (("m0", "m4"), ("m4", "m0"), ("m1", "m2")):
        capsys.readouterr()
        main(["compare", str(tmp_path), a, b, "--json"])
        printed = json.loads(capsys.readouterr().out)
        answer = client.get("/api/v1/compare/", {"a": a, "b": b}).json()
        assert answer == printed | {"snapshot": snapshots.current().name}
        (board,) = printed["boards"]
        address = f"/leaderboard/compare/?a={a}&b={b}"
        for rate in (board["win_rate"], board["style_controlled"]["win_rate"]):
            assert f"{rate_in_words(rate['lower'])} to {rate_in_words(rate['upper'])}" in read(address)
        assert ("m0 is clearly ahead" in read(address)) == (board["verdict"] != "unclear")
        (row,) = csv_rows(client.get(f"{address}&format=csv"))
        assert (row["verdict"], float(row["expected_lower"])) == (
            board["verdict"],
            board["win_rate"]["lower"],
        )
        verdicts.add(board["verdict"])
    assert verdicts == {"a", "b", "unclear"}
    for query, status in (("", 400), ("?a=m0", 400), ("?a=m0&b=M-0", 400), ("?a=m0&b=nobody", 404)):
        assert client.get(f"/api/v1/compare/{query}").status_code == status


def test_the_trust_page_says_what_the_weights_do_and_how_many_votes_are_missing(show):
    arena = on_prompts("x", "y", 70, 50)
    arena.battle(
        "y", "x", *[{"winner": "model_a", "weight": 0.1}] * 60, *[{"winner": "tie", "weight": 0}] * 4
    )
    text = show(arena)("/leaderboard/trust/")
    assert "With equal weights, the leader changes Take care 60 published votes weigh less than 1" in text
    assert "x would fall by 58.6 points" in text  # 70:56 becomes 70:110, about a mean that stays
    assert "leaves out 4 votes over all its boards, 4 of them for a weight of 0" in text


def test_an_earlier_releases_snapshots_get_verdicts_while_their_votes_last(show, client):
    show(on_prompts("x", "y", 150, 50))
    gone = snapshots.current().name
    withdraw(DumpFile.objects.filter(name="votes.jsonl"), "Asked for")
    allow_again(DumpFile.objects.all())
    publish()
    Snapshot.objects.update(margins_bytes=None)
    ModelTally.objects.all().delete()
    waiting = words(client.get("/leaderboard/"))
    assert "still being worked out" in waiting and "clear lead" not in waiting
    assert client.get("/api/v1/compare/?a=x&b=y").status_code == 503
    stored = DumpFile.objects.filter(name="votes.jsonl").last().storage_path
    with default_storage.open(stored) as file:
        votes = ContentFile(file.read())
    default_storage.delete(stored)
    assert publish_if_due() is None and snapshots.current().awaits_margins
    default_storage.save(stored, votes)
    assert publish_if_due() is None
    kept_pages.clear()
    assert "A clear lead" in words(client.get("/leaderboard/"))
    assert "Clearly ahead of y 150–0–50" in words(client.get("/models/profile/?name=x"))
    for path in (
        "/leaderboard/?",
        "/leaderboard/compare/?",
        "/leaderboard/trust/?",
        "/models/profile/?name=x&",
    ):
        text = words(client.get(f"{path}snapshot={gone}"))
        assert "its votes are no longer kept" in text and "clear" not in text.lower(), path
    assert client.get(f"/api/v1/compare/?a=x&b=y&snapshot={gone}").status_code == 404
