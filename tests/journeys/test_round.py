"""Whole rounds, on real processes and on the suite's kind of database."""

import json
import os
import random
import re
from ast import literal_eval
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import requests
from playwright.sync_api import expect

from tests.support.builders import HTMX, MODELS, write_jsonl
from tests.support.rounds import write_round
from tests.support.services import Postgres
from tests.support.site import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Postgres() if os.environ.get("TEST_DATABASE") == "postgresql" else nullcontext() as database:
        folder = tmp_path_factory.mktemp("rounds")
        site = Site(folder, DATABASE_URL=database.url if database else "", ARENA_MIN_VOTES="1")
        with site.serving(seconds=180):
            yield site


def run_together(site, commands, then):
    """In one process, as starting a command takes longer than its work. Returns the value of `then`."""
    commands = [list(map(str, words)) for words in commands]
    code = f"from django.core.management import call_command\nfor words in {commands}: call_command(*words)"
    return literal_eval(site.python(f"{code}\nprint(repr({then}))").splitlines()[-1])


def open_and_invite(site, imports, quota, name, **fields):
    steps = [["round", "create", write_round(site.folder, name=name, **fields)], ["round", "open", name]]
    invite = f"Invitation.objects.create(name='team', round=Round.objects.get(name={name!r}), quota={quota})"
    return f"{site.url}/join/{run_together(site, [*imports, *steps], f'{invite}.token')}/"


def work_through(site, link, choose):
    """A simulated voter, over HTTP. `choose` turns a page into a choice."""
    with requests.Session() as session:

        def post(address, headers=None, **form):
            form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
            response = session.post(address, form, headers=headers)
            response.raise_for_status()
            return response.text

        session.get(link)
        page = post(link, consent="on")
        while ballot := re.search(r'<form id="ballot"[^>]* action="([^"]+)"', page):
            page = post(site.url + ballot[1], HTMX, choice=choose(page))


def close_and_verify(site, name):
    """The round's votes and boards in the dump, and the language of each vote that was stored."""
    stored = f"Vote.objects.filter(showing__round__name={name!r}).values_list('language', flat=True)"
    languages = Counter(run_together(site, [["round", "close", name]], f"[*{stored}]"))
    folder = site.folder / name
    folder.mkdir()
    for file in [*json.loads(site.get("/downloads/latest/manifest.json"))["files"], "manifest.json"]:
        (folder / file).write_bytes(site.get(f"/downloads/latest/{file}"))
    site.run("humaneval-ratings", "verify", folder)
    battles, votes = (
        map(json.loads, (folder / file).read_text().splitlines()) for file in ("battles.jsonl", "votes.jsonl")
    )
    its = {battle["battle_id"] for battle in battles if battle["round"] == name}
    boards = json.loads((folder / "leaderboard.json").read_text())["boards"]
    votes = [vote for vote in votes if vote["battle_id"] in its]
    return votes, [board for board in boards if board["round"] == name], languages


def test_a_two_dimension_round_goes_from_its_file_to_a_verified_dump(site, shared_data, chromium):
    data, models = shared_data / "mt-bench", ["gpt-3.5-turbo", "Nexusflow/Starling-LM-7B-beta"]
    answers = [data / f"answers/{model.replace('/', '__')}.jsonl" for model in models]
    imports = [
        ["import_prompts", data / "question.jsonl", "--set", "mt-bench", "--approve"],
        ["import_outputs", *answers, "--set", "mt-bench"],
        ["import_translations", data / "translations/de.jsonl", "--set", "mt-bench"],
    ]
    dimensions = [("accuracy", "mt-bench"), ("detail", "mt-bench")]
    link = open_and_invite(
        site, imports, 4, "spring", dimensions=dimensions, models=models, battles_per_model=4
    )
    with chromium.new_context(locale="de-DE") as german:
        page = german.new_page()
        page.goto(link)
        page.check("[name=consent]")
        page.get_by_role("button", name="Jetzt abstimmen").click()
        for number in range(4):
            expect(page.locator(".standing")).to_contain_text(f"{number} von 4")
            expect(page.locator("h1")).to_contain_text("Which has more")
            page.get_by_label("Original anzeigen").set_checked(number == 3)
            shown, hidden = ("original", "translated") if number == 3 else ("translated", "original")
            expect(page.locator(f".prompt .{shown}").first).to_be_visible()
            expect(page.locator(f".prompt .{hidden}").first).to_be_hidden()
            page.get_by_role("button", name="A ist besser").click()
        expect(page.locator("#completion-code")).to_be_visible()
    work_through(site, link, lambda page: "tie")
    votes, boards, languages = close_and_verify(site, "spring")
    assert (len(votes), languages) == (8, {"de": 3, "": 5})
    assert sorted((board["dimension"], board["majority"]) for board in boards) == [
        ("accuracy", True),
        ("detail", True),
    ]


@pytest.mark.either_database
def test_concurrent_voters_fill_every_battle_exactly_and_the_planted_order_returns(site, monkeypatch):
    # These voters answer faster than anyone can read.
    monkeypatch.setitem(site.env, "ARENA_QUALITY_PIPELINE", "voting.quality.pipeline.leave_alone")
    prompts = [{"id": number, "prompt": f"Question {number}"} for number in range(8)]
    outputs = [
        {"prompt": prompt["id"], "model": model, "text": f"reply {prompt['id']}-{index}"}
        for prompt in prompts
        for index, model in enumerate(MODELS)
    ]
    imports = [
        ["import_prompts", write_jsonl(site.folder / "p.jsonl", prompts), "--set", "main", "--approve"],
        ["import_outputs", write_jsonl(site.folder / "o.jsonl", outputs), "--set", "main"],
    ]
    link = open_and_invite(
        site, imports, 1000, "autumn", models=MODELS, battles_per_model=24, votes_per_battle=5
    )

    def simulated_voter(seed):
        chance = random.Random(seed)

        def choose(page):
            left, right = dict.fromkeys(re.findall(r"reply \d+-(\d)", page))
            return "left" if (left < right) == (chance.random() < 0.92) else "right"

        work_through(site, link, choose)

    with ThreadPoolExecutor(9) as crowd:
        list(crowd.map(simulated_voter, range(9)))
    votes, (board,), stored = close_and_verify(site, "autumn")
    assert list(Counter(vote["battle_id"] for vote in votes).values()) == [5] * 48
    assert len({(vote["battle_id"], vote["voter"]) for vote in votes}) == stored.total() == 240
    assert tuple(model["model"] for model in board["models"]) == MODELS
