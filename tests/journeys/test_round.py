"""Whole rounds, on real processes."""

import json
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import requests
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.builders import MODELS, write_jsonl
from tests.support.rounds import write_round
from tests.support.services import Postgres
from tests.support.site import Site


def invite(site, quota):
    token = site.python(
        f"print(Invitation.objects.create(name='t', round=Round.objects.get(), quota={quota}).token)"
    )
    return f"{site.url}/join/{token}/"


def work_through(site, link, choose):
    """A simulated voter, over HTTP. `choose` turns a page into a choice."""
    with requests.Session() as session:

        def post(address, **form):
            response = session.post(address, form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
            response.raise_for_status()
            return response.text

        session.get(link)
        page = post(link, consent="on")
        while ballot := re.search(r'<form id="ballot"[^>]* action="([^"]+)"', page):
            page = post(site.url + ballot[1], choice=choose(page))


def close_and_verify(site):
    site.arena("round", "close", "spring")
    folder = site.folder / "dump"
    folder.mkdir()
    for name in [*json.loads(site.get("/downloads/latest/manifest.json"))["files"], "manifest.json"]:
        (folder / name).write_bytes(site.get(f"/downloads/latest/{name}"))
    site.run("humaneval-ratings", "verify", folder)
    votes = [json.loads(line) for line in (folder / "votes.jsonl").read_text().splitlines()]
    return votes, json.loads((folder / "leaderboard.json").read_text())["boards"]


def test_a_two_dimension_round_goes_from_its_file_to_a_verified_dump(site, shared_data, chromium):
    loop.load_mt_bench(site, shared_data)
    site.arena("import_translations", shared_data / "mt-bench/translations/de.jsonl", "--set", "mt-bench")
    dimensions = [("clarity", "mt-bench"), ("accuracy", "mt-bench")]
    models = ["gpt-3.5-turbo", "Nexusflow/Starling-LM-7B-beta"]
    site.arena("round", "create", write_round(site.folder, dimensions, models=models, battles_per_model=4))
    site.arena("round", "open", "spring")
    link = invite(site, quota=4)
    with site.serving(), chromium.new_context(locale="de-DE") as german:
        page = german.new_page()
        page.goto(link)
        page.check("[name=consent]")
        page.get_by_role("button", name="Jetzt abstimmen").click()
        for number in range(4):
            expect(page.locator(".standing")).to_contain_text(f"{number} von 4")
            expect(page.locator("h1")).to_contain_text("Which has more")
            page.get_by_label("Original anzeigen").set_checked(number == 3)
            expect(
                page.locator(".prompt .original" if number == 3 else ".prompt .translated").first
            ).to_be_visible()
            expect(
                page.locator(".prompt .translated" if number == 3 else ".prompt .original").first
            ).to_be_hidden()
            page.get_by_role("button", name="A ist besser").click()
        expect(page.locator("#completion-code")).to_be_visible()
        work_through(site, link, lambda page: "tie")
        votes, boards = close_and_verify(site)
    assert len(votes) == 8
    assert sorted((board["dimension"], board["majority"]) for board in boards) == [
        ("accuracy", True),
        ("clarity", True),
    ]
    assert site.python("print(Vote.objects.filter(language='de').count())") == "3"


@pytest.mark.parametrize("database", [nullcontext, Postgres])
def test_concurrent_voters_fill_every_battle_exactly_and_the_planted_order_returns(tmp_path, database):
    with database() as server:
        site = Site(tmp_path, DATABASE_URL=server.url if server else "", ARENA_MIN_VOTES="1")
        # These voters answer faster than anyone can read.
        site.env["ARENA_QUALITY_PIPELINE"] = "voting.quality.pipeline.leave_alone"
        prompts = [{"id": number, "prompt": f"Question {number}"} for number in range(8)]
        outputs = [
            {"prompt": prompt["id"], "model": model, "text": f"reply {prompt['id']}-{index}"}
            for prompt in prompts
            for index, model in enumerate(MODELS)
        ]
        site.arena("migrate")
        site.arena("import_prompts", write_jsonl(tmp_path / "p.jsonl", prompts), "--set", "main", "--approve")
        site.arena("import_outputs", write_jsonl(tmp_path / "o.jsonl", outputs), "--set", "main")
        site.arena(
            "round", "create", write_round(tmp_path, models=MODELS, battles_per_model=24, votes_per_battle=5)
        )
        site.arena("round", "open", "spring")
        link = invite(site, quota=1000)

        def simulated_voter(seed):
            chance = random.Random(seed)

            def choose(page):
                left, right = dict.fromkeys(re.findall(r"reply \d+-(\d)", page))
                return "left" if (left < right) == (chance.random() < 0.92) else "right"

            work_through(site, link, choose)

        with site.serving(), ThreadPoolExecutor(9) as crowd:
            list(crowd.map(simulated_voter, range(9)))
            votes, (board,) = close_and_verify(site)
        assert site.python("print(Vote.objects.count())") == "240"
    assert list(Counter(vote["battle_id"] for vote in votes).values()) == [5] * 48
    assert len({(vote["battle_id"], vote["voter"]) for vote in votes}) == 240
    assert tuple(model["model"] for model in board["models"]) == MODELS
