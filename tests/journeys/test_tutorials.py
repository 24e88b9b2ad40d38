"""The tutorials' commands, as they are printed. Their votes are simulated."""

import re
import shlex

import pytest
from django.test import Client

from arena.demo.filling import fill_demo
from humaneval_ratings.cli import main
from tests.support.builders import Page, command
from tests.support.pages import words
from tests.support.site import CHECKOUT

pytestmark = pytest.mark.one_database

TUTORIALS = CHECKOUT / "docs/tutorials"


def blocks(name, program):
    """The arguments of each call of the program, for each block of commands that has one."""
    found = re.findall(r"```sh\n(.*?)```", (TUTORIALS / name).read_text(), re.DOTALL)
    calls = [re.findall(f"^{program} (.*)", block, re.MULTILINE) for block in found]
    return [[shlex.split(line) for line in lines] for lines in calls if lines]


def judge_all(invitee, page):
    """Returns how many battles there were."""
    judged = 0
    while page.action:
        page = Page(invitee.post(page.action, {"choice": ("left", "right")[judged % 2]}, follow=True))
        judged += 1
    return judged


def test_run_a_benchmark_and_add_a_model(transactional_db, client, monkeypatch):
    monkeypatch.chdir(TUTORIALS)
    opening, closing, extending, closing_again = blocks("benchmark.md", "arena")

    def run(block):
        return "".join(command(*arguments) for arguments in block)

    link, invitee = re.search(r"/join/\S+", run(opening))[0], Client()
    assert judge_all(invitee, Page(invitee.post(link, {"consent": "on"}, follow=True))) == 12
    run(closing)
    assert "12 votes on 2 models" in words(client.get("/leaderboard/?round=Spring"))
    assert "give the newcomer away" in run(extending)
    assert judge_all(invitee, Page(invitee.get(link, follow=True))) == 24
    run(closing_again)
    assert "36 votes on 3 models" in words(client.get("/leaderboard/?round=Spring"))


def test_check_and_analyse_a_dump(live_server, settings, monkeypatch, tmp_path, capsys):
    settings.ARENA_BOOTSTRAP = 40
    monkeypatch.chdir(tmp_path)
    fill_demo()
    command("publish")
    for block in blocks("dump.md", "humaneval-ratings"):
        for arguments in block:
            assert main([each.replace("http://127.0.0.1:8000", live_server.url) for each in arguments]) == 0
    assert "Quillon 3 is clearly ahead" in capsys.readouterr().out
    for name in ("battles.csv", "preferences.jsonl", "mine.json"):
        assert "Quillon 3" in (tmp_path / name).read_text()
