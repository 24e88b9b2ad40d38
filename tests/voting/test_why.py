"""Reasons and comments: what voters are asked, what is stored, and who can read it."""

import json
import re

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError

from battles.models import Output, Round
from battles.takedowns import take_down
from tests.support.builders import HTMX, Person, command, download, dumped, fill_pool
from tests.support.rounds import start_round, write_round
from tests.support.weekly import add_model, extend, voting_page
from voting.models import Comment, Vote

pytestmark = pytest.mark.django_db
COMMENTS = "/admin/voting/comment/"


def offered(page):
    return re.findall(r'name="reason"\s+value="([^"]*)"', page.text)


def say(person, path="/vote/", choice="left", headers=HTMX, **why):
    return person.client.post(person.look(path).action, {"choice": choice, **why}, headers=headers)


def staff(name, group):
    person = Person(name)
    person.user.is_staff = True
    person.user.save()
    person.user.groups.add(Group.objects.get(name=group))
    return person


def test_reasons_reach_the_dump_and_a_comment_only_staff_until_the_account_goes():
    fill_pool(prompts=2)
    voter, curator = Person(), staff("curator", "Curators")
    assert offered(voter.look()) == ["Accuracy", "Following the prompt", "Completeness", "Style"]
    say(voter, reason=["Style", "Invented", "Accuracy", "Style"], comment=" <b>so\r\ntidy</b> ")
    say(voter)
    command("publish")
    assert sorted(vote.get("reasons", []) for vote in dumped("votes.jsonl")) == [[], ["Accuracy", "Style"]]
    assert not any(b"tidy" in download(name) for name in json.loads(download("manifest.json"))["files"])
    assert "&lt;b&gt;so\ntidy" in curator.client.get(COMMENTS).text
    assert "tidy" not in staff("organiser", "Organisers").client.get(COMMENTS).text
    assert voter.client.get("/account/data.json").json()["votes"][0]["comment"] == "<b>so\ntidy</b>"
    voter.client.post("/account/delete/", {"confirm": "on"})
    assert (Comment.objects.count(), Vote.objects.exclude(reasons=None).count()) == (0, 1)


def test_the_first_ballot_stands_and_a_skip_or_a_long_comment_stores_nothing():
    fill_pool(prompts=2)
    voter = Person()
    say(voter, choice="skip", comment="unsure")
    refused = say(voter, comment="x" * 501, reason="Style", headers={})
    assert refused.status_code == 400
    assert "x" * 501 in refused.text and re.search(r'value="Style"\s+checked', refused.text)
    assert not Vote.objects.exists()
    action = voter.look().action
    for comment in ("x" * 500, "again"):
        assert (
            voter.client.post(action, {"choice": "tie", "comment": comment}, headers=HTMX).status_code == 200
        )
    assert [comment.text for comment in Comment.objects.all()] == ["x" * 500]


def test_a_round_freezes_its_reasons_and_may_need_one(tmp_path, settings):
    fill_pool(prompts=3)
    settings.ARENA_REASONS = ["Wit"]
    path = start_round(tmp_path, ask_why="Required", battles_per_model=3)
    settings.ARENA_REASONS = []
    voter = Person()
    assert offered(voter.look(path)) == ["Wit"]
    for lacking in ({}, {"comment": "  "}, {"reason": "Style"}):
        refused = say(voter, path, "tie", **lacking)
        assert (refused.status_code, refused.text) == (400, "Please say why first, and then vote.")
    for why in ({"reason": "Wit"}, {"comment": "Funnier"}, {"choice": "skip"}):
        assert say(voter, path, **why).status_code == 200
    assert Vote.objects.count() == 2
    protocol = json.loads(bytes(Round.objects.get().protocol_bytes))
    assert (protocol["ask_why"], protocol["reasons"]) == ("required", ["Wit"])
    assert "<textarea" not in Person("in the arena").look().text
    add_model(tmp_path, "newcomer", 3)
    with pytest.raises(CommandError, match="reasons: an extension keeps"):
        extend(tmp_path, "more", ["newcomer"], "spring", reasons=["Pace"])
    extend(tmp_path, "more", ["newcomer"], "spring")
    assert offered(Person("later").look(voting_page("more"))) == ["Wit"]


def test_a_dimension_has_its_own_reasons_and_a_round_can_ask_for_none(tmp_path):
    fill_pool(prompts=2)
    file = write_round(tmp_path, reasons=["Of the round"])
    file.write_text(file.read_text() + '\nreasons = ["Short, plain", "Vivid"]')
    command("round", "create", file)
    command("round", "open", "spring")
    assert offered(Person().look(voting_page("spring"))) == ["Short, plain", "Vivid"]
    silent = start_round(tmp_path, name="silent", dimensions=[("wit", "main")], ask_why="never")
    say(Person("other"), silent, reason="Style", comment="unasked")
    assert (Vote.objects.get().reasons, Comment.objects.count()) == (None, 0)
    with pytest.raises(CommandError, match="at most 8 reasons"):
        command(
            "round", "create", write_round(tmp_path, name="many", dimensions=[], reasons=list("abcdefghi"))
        )


def test_a_private_rounds_comments_are_its_organisers_from_the_close_until_a_takedown(tmp_path):
    fill_pool()
    owner, others = staff("owner", "Organisers"), [staff("rival", "Organisers"), staff("curator", "Curators")]
    say(owner, start_round(tmp_path, private=True, organisers=["owner"]), comment="telling")

    def readers():
        return [each for each in (owner, *others) if "telling" in each.client.get(COMMENTS).text]

    assert readers() == []
    command("round", "close", "spring")
    assert readers() == [owner]
    take_down(Output.objects.first(), owner.user, "Unlawful")
    assert readers() == []
