"""The whole loop on real data, for a checkout and for installed copies alike."""

import csv
import json
import math
import re
import shlex
from statistics import fmean

from playwright.sync_api import expect

PASSWORD = "a long pass phrase"


def load_mt_bench(site, data):
    site.arena("migrate")
    site.arena("import_prompts", data / "mt-bench/question.jsonl", "--set", "mt-bench", "--approve")
    site.arena("import_outputs", *(data / "mt-bench/answers").iterdir(), "--set", "mt-bench")


def sign_up(page, site, name="newcomer"):
    page.goto(f"{site.url}/accounts/signup/")
    page.fill("[name=username]", name)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    page.check("[name=consent]")
    page.click("main [type=submit]")
    page.wait_for_url("**/vote/")


def vote_by_keyboard(page, key):
    """Returns the two authors, and leaves the next battle on the page."""
    page.keyboard.press(key)
    expect(page.locator("#next")).to_be_focused()
    authors = page.locator(".author bdi").all_inner_texts()
    page.keyboard.press("Enter")
    expect(page.locator("#battle h1")).to_be_focused()
    return authors


def recompute(site):
    """Download the dump, run the command that its page gives, and compare the bytes."""
    folder = site.folder / "downloaded"
    folder.mkdir(exist_ok=True)
    for name in ("battles.jsonl", "votes.jsonl"):
        (folder / name).write_bytes(site.get(f"/downloads/latest/{name}"))
    command = re.search(r'id="command">(.*?)<', site.get("/downloads/").decode())[1]
    site.run(*shlex.split(command), cwd=folder)
    recomputed = (folder / "leaderboard.json").read_bytes()
    assert recomputed == site.get("/downloads/latest/leaderboard.json") == site.get("/api/v1/leaderboard/")
    return json.loads(recomputed)


def new_account_votes_and_reaches_the_leaderboard(site, page):
    sign_up(page, site)
    for key in "abtx12abab":
        vote_by_keyboard(page, key)
    site.arena("publish")
    assert site.get("/downloads/latest/votes.jsonl") == b""

    site.python("import datetime as d; Voter.objects.update(joined_at=d.datetime(2020, 1, 1, tzinfo=d.UTC))")
    winners = [vote_by_keyboard(page, "a")[0] for _ in range(4)]
    site.arena("publish")
    votes = [json.loads(line) for line in site.get("/downloads/latest/votes.jsonl").splitlines()]
    battles = map(json.loads, site.get("/downloads/latest/battles.jsonl").splitlines())
    by_id = {battle["battle_id"]: battle for battle in battles}
    assert sorted(by_id[vote["battle_id"]][vote["winner"]] for vote in votes) == sorted(winners)
    page.goto(f"{site.url}/leaderboard/")
    expect(page.locator("main")).to_contain_text("4 votes")
    expect(page.locator("main")).to_contain_text(winners[0])
    recompute(site)


def llmfao_matches_the_published_strengths(site, data):
    site.run("humaneval-ratings", "convert", data / "llmfao/crowd-comparisons.csv", "--out", "llmfao")
    assert "8,931 votes read, 8,931 added" in site.arena("import_dump", "llmfao")
    site.arena("publish")
    (board,) = [board for board in recompute(site)["boards"] if board["round"] == "llmfao"]
    ours = {model["model"]: model["raw"]["rating"] for model in board["models"]}
    with (data / "llmfao/published-leaderboard.csv").open() as file:
        theirs = {row["model"]: 400 * math.log10(float(row["score"])) for row in csv.DictReader(file)}
    assert (board["votes"], ours.keys()) == (8931, theirs.keys())
    shift = fmean(ours.values()) - fmean(theirs.values())
    assert max(abs(ours[model] - shift - theirs[model]) for model in ours) < 0.1
