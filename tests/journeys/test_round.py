"""Whole rounds, on real processes and on the suite's kind of database."""

import json
import os
import random
import re
from ast import literal_eval
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from urllib.parse import urlsplit

import pytest
import requests
from PIL import Image
from playwright.sync_api import expect

from tests.support.builders import HTMX, MODELS, write_jsonl
from tests.support.rounds import write_round
from tests.support.samples import WRITERS
from tests.support.services import NOT_DURABLE, Postgres
from tests.support.site import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    on_postgresql = os.environ.get("TEST_DATABASE") == "postgresql"
    with Postgres(options=NOT_DURABLE) if on_postgresql else nullcontext() as database:
        site = Site(
            tmp_path_factory.mktemp("rounds"),
            DATABASE_URL=database.url if database else "",
            ARENA_MIN_VOTES="1",
            # These voters answer faster than anyone can read.
            ARENA_QUALITY_PIPELINE="voting.quality.pipeline.leave_alone",
        )
        if database:
            site.command("migrate")
        else:
            site.migrated()
        with site.serving_pages(workers=2):
            yield site


def run_together(site, commands, then):
    """Returns the value of `then`."""
    for words in commands:
        site.command(*words)
    return literal_eval(site.python(f"print(repr({then}))"))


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
        while ballot := re.search(r'<form\s+id="ballot"[^>]*\saction="([^"]+)"', page):
            page = post(site.url + ballot[1], HTMX, choice=choose(page))


def close_and_verify(site, name):
    """The round's votes and boards in the dump, and the language of each vote that was stored."""
    stored = f"Vote.objects.filter(showing__round__name={name!r}).values_list('language', flat=True)"
    languages = Counter(run_together(site, [["round", "close", name]], f"[*{stored}]"))
    folder = site.download_dump(site.folder / name)
    site.run("humaneval-ratings", "verify", folder)
    battles, votes = (
        map(json.loads, (folder / file).read_text().splitlines()) for file in ("battles.jsonl", "votes.jsonl")
    )
    its = {battle["battle_id"] for battle in battles if battle["round"] == name}
    boards = json.loads((folder / "leaderboard.json").read_text())["boards"]
    votes = [vote for vote in votes if vote["battle_id"] in its]
    return votes, [board for board in boards if board["round"] == name], languages


def test_a_two_dimension_round_goes_from_its_file_to_a_verified_dump(site, texts, chromium):
    models = WRITERS[:2]
    answers = [texts / f"answers/{model}.jsonl" for model in models]
    imports = [
        ["import_prompts", texts / "question.jsonl", "--set", "samples", "--approve"],
        ["import_outputs", *answers, "--set", "samples"],
        ["import_translations", texts / "translations/de.jsonl", "--set", "samples"],
    ]
    dimensions = [("accuracy", "samples"), ("detail", "samples")]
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


def test_a_fourth_image_model_joins_a_public_round_with_two_dimensions(site, chromium):
    prompts = write_jsonl(site.folder / "scenes.jsonl", [{"id": n, "prompt": f"Scene {n}"} for n in range(2)])
    for number, (folder, model) in enumerate([*(("old", model) for model in MODELS[:3]), ("new", MODELS[3])]):
        for prompt in range(2):
            path = site.folder / folder / str(prompt) / f"{model}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (64, 64), (60 * number, 100 * prompt, 90)).save(path)
    dimensions = [("looks", "scenes"), ("fidelity", "scenes")]
    file = write_round(
        site.folder, dimensions, name="May", models=MODELS[:3], battles_per_model=4, votes_per_battle=1
    )
    file.write_text(
        file.read_text().replace('"looks"', '"looks"\nhide_prompt = true\nguidance = "Looks alone."')
    )
    (site.folder / "june.toml").write_text(f'name = "June"\nextends = "May"\nmodels = ["{MODELS[3]}"]')
    for words in (
        ["import_prompts", prompts, "--set", "scenes", "--approve", "--category", "scenes"],
        ["import_outputs", "old", "new", "--set", "scenes"],
        ["round", "create", file],
        ["round", "open", "May"],
    ):
        site.command(*words)

    def link_to(name):
        return site.url + urlsplit(site.command("round", "invite", name).strip()).path

    work_through(site, link_to("May"), lambda page: "left")
    _, before, _ = close_and_verify(site, "May")
    site.command("round", "create", site.folder / "june.toml")
    site.command("round", "open", "June")
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(link_to("June"))
        page.check("[name=consent]")
        page.get_by_role("button", name="Start voting").click()
        for number in range(4):
            expect(page.locator(".standing")).to_contain_text(f"{number} of 100")
            looks = "looks" in page.locator("h1").inner_text()
            assert (page.locator(".prompt").count(), page.locator(".guidance").count()) == (not looks, looks)
            assert page.locator("#new-question").count() == (number == 2)
            assert page.locator(".pair .enlarge img").count() == 2
            page.get_by_role("button", name="Tie").click()
        expect(page.locator("#completion-code")).to_be_visible()
    close_and_verify(site, "June")
    after = [
        board for board in json.loads(site.get("/api/v1/leaderboard/"))["boards"] if board["round"] == "May"
    ]
    assert [(len(board["models"]), board["modality"]) for board in before + after] == [(3, "image")] * 2 + [
        (4, "image")
    ] * 2
    assert [new["votes"] - old["votes"] for old, new in zip(before, after, strict=True)] == [2, 2]


@pytest.mark.either_database
def test_concurrent_voters_fill_every_battle_exactly_and_the_planted_order_returns(site):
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
