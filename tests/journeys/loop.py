"""The whole loop on sample data, for a checkout and for installed copies alike."""

import json
import re
import shlex

from playwright.sync_api import expect

from tests.support.samples import STRENGTHS, write_comparisons

PASSWORD = "a long pass phrase"


def load_texts(site, texts):
    site.command("import_prompts", texts / "question.jsonl", "--set", "samples", "--approve")
    site.command("import_outputs", *(texts / "answers").iterdir(), "--set", "samples")


def sign_up(page, site, name="newcomer"):
    page.goto(f"{site.url}/accounts/signup/")
    page.fill("[name=username]", name)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    page.check("[name=consent]")
    page.click("main [type=submit]")
    page.wait_for_url("**/vote/")


def press(page, key):
    """Once the ballot takes input."""
    page.wait_for_selector("#ballot")
    page.wait_for_load_state("domcontentloaded")
    page.wait_for_selector("#ballot:not(:has([aria-disabled]))")
    page.keyboard.press(key)


def vote_by_keyboard(page, key):
    """Returns the two authors, and leaves the next battle on the page."""
    press(page, key)
    expect(page.locator("#next")).to_be_focused()
    authors = page.locator(".author bdi").all_inner_texts()
    press(page, "Enter")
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
    site.command("publish")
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


def imported_votes_give_their_planted_order(site):
    site.run("humaneval-ratings", "convert", write_comparisons(site.folder / "crowd.csv"), "--out", "crowd")
    assert "1,300 votes read, 1,300 added" in site.command("import_dump", "crowd")
    site.command("publish")
    (board,) = [board for board in recompute(site)["boards"] if board["round"] == "crowd"]
    assert (board["votes"], [model["model"] for model in board["models"]]) == (1300, list(STRENGTHS))
