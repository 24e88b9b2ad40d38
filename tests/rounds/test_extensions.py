import json
import re
from collections import Counter
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse

from battles.models import Contestant, Round
from humaneval_ratings.compare import compare_folder
from humaneval_ratings.verify import verify_folder
from tests.engine.arenas import read_lines
from tests.support.builders import MODELS, Page, Person, command, download, dumped, fill_pool
from tests.support.pages import crawl, links, words
from tests.support.rounds import start_round
from tests.support.transactions import watching_transactions
from tests.support.weekly import (
    BASELINE,
    add_model,
    extend,
    first_round,
    joined,
    judge,
    vote_until_closed,
    voting_page,
)
from voting.models import Assessment, Invitation, Voter
from voting.quality.ballots import Verdict
from voting.quality.rulings import excluded_voters

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _quick(settings):
    settings.ARENA_BOOTSTRAP = 10
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.leave_alone"


def everything_public():
    files = [download(name).decode() for name in json.loads(download("manifest.json"))["files"]]
    api = [Client().get(f"/api/v1/{path}/").text for path in ("rounds", "models", "boards", "dimensions")]
    return "".join([*files, *api, *(page.text for page in crawl().values())])


def newest_dump(folder):
    folder.mkdir()
    for name in [*json.loads(download("manifest.json"))["files"], "manifest.json"]:
        (folder / name).write_bytes(download(name))
    return folder


def organiser(name="organiser"):
    user = User.objects.create_user(name, f"{name}@example.org", is_staff=True)
    user.groups.add(Group.objects.get(name="Organisers"))
    client = Client()
    client.force_login(user)
    return user, client


def test_three_weeks_of_checkpoints_with_the_same_five_invitees_and_one_release(
    tmp_path, settings, mailoutbox
):
    settings.EMAIL_URL, settings.ARENA_URL = "memorymail://", "http://testserver"
    organiser()
    first_round(tmp_path, 90, organisers=["organiser"])
    link = command("round", "invite", "Weekly", "--places", 5, "--quota", 50, "--extensions").strip()
    five = [joined(link) for _ in range(5)]
    weeks = {
        "better": lambda prompt: "challenger" if prompt % 10 else "baseline",
        "equal": lambda prompt: "tie",
        "worse": lambda prompt: "baseline" if prompt % 10 else "tie",
    }
    keys = {"baseline": BASELINE, "stop": "decided", "private": True, "battles_per_model": 1500}
    parent = "Weekly"
    for week, (verdict, prefers) in enumerate(weeks.items(), start=1):
        name, model = f"Secret week {week}", f"checkpoint{week}"
        add_model(tmp_path, model, 90, "--unreleased")
        assert "used up by earlier reveals: 0" in extend(tmp_path, name, [model], parent, **keys)
        closing = vote_until_closed(name, five, link, prefers)
        (found,) = closing["verdicts"]
        assert (found["model"], found["dimension"], found["verdict"]) == (model, "clarity", verdict)
        assert found["votes"] <= closing["votes_counted"] < 75 and closing["shortfall"] == []
        assert f"{model}, clarity: {verdict}" in mailoutbox[-1].body
        parent, keys = name, {}
    assert [mail.to for mail in mailoutbox] == [["organiser@example.org"]] * 3

    command("publish")
    public = everything_public()
    assert not re.search("Secret|checkpoint|tniopkcehc", public) and "has 3 unreleased extensions" in public

    command("round", "release", "Secret week 2")
    public = everything_public()
    assert not re.search("week [13]|checkpoint[13]|[13]tniopkcehc", public)
    assert "2 unreleased extensions" in public and "about equal to 1" in public
    dump = newest_dump(tmp_path / "dump")
    assert verify_folder(dump).differences == []
    filed = {(battle["round"], battle.get("extension")) for battle in dumped("battles.jsonl")}
    assert filed == {("Weekly", None), ("Weekly", "Secret week 2")}
    (board,) = compare_folder(dump, "checkpoint2", BASELINE).boards
    recorded = json.loads(bytes(Round.objects.get(name="Secret week 2").closing_bytes))["verdicts"][0]
    assert (board.early_stop.verdict, board.early_stop.votes) == ("equal", recorded["votes"])
    assert board.win_rate.upper == recorded["win_rate"]["upper"] <= 0.6


@pytest.mark.one_database
def test_newcomers_meet_opponents_and_prompts_evenly_and_only_their_texts_wait(tmp_path, client):
    fill_pool(prompts=6, models=3)
    path = start_round(tmp_path, name="Weekly", models=MODELS[:3], battles_per_model=12, votes_per_battle=1)
    Person("early").vote(times=18, path=path)
    command("round", "close", "Weekly")
    before, protocol = dumped("outputs.jsonl"), download(f"protocol-{Round.objects.get().token}.json")
    for model in ("ibis", "jackal"):
        add_model(tmp_path, model, 6)
    plan = extend(tmp_path, "June", ["ibis", "jackal"], battles_per_model=12)
    assert "used up by earlier reveals: 1 (1 for all of its battles, 0 for some)" in plan
    assert "give the newcomer away in 24 of 24 battles" in plan and "no challenger could be ranked" in plan
    battles = Round.objects.get(name="June").battles
    met = [(b.prompt_id, b.output_a.contestant.name, b.output_b.contestant.name) for b in battles.all()]
    assert Counter(each[1:] for each in met) == {
        (old, new): 4 for old in MODELS[:3] for new in ("ibis", "jackal")
    }
    assert set(Counter((prompt, new) for prompt, _, new in met).values()) == {2}

    Person("in the arena").vote(times=12)
    Person("late").vote(times=24, path=voting_page("June"))
    command("publish")
    assert dumped("outputs.jsonl") == before and "ibis" in download("battles.jsonl").decode()
    command("round", "close", "June")
    assert len(dumped("outputs.jsonl")) == 30
    (board,) = (each for each in json.loads(download("leaderboard.json"))["boards"] if each["round"])
    assert (board["round"], board["votes"], len(board["models"])) == ("Weekly", 42, 5)
    first = Round.objects.get(name="Weekly")
    assert download(f"protocol-{first.token}.json") == protocol
    results = [link for link in links(client.get(f"/rounds/{first.token}/").text) if "snapshot=" in link]
    assert [re.search(r"(\d+) votes on", words(client.get(link)))[1] for link in results] == [
        "18",
        "18",
        "42",
    ]


def test_what_an_extension_cannot_do_is_refused_with_its_cause(tmp_path):
    first_round(tmp_path, 2)
    add_model(tmp_path, "ibis", 2)
    organiser()
    for keys, cause in [
        ({"votes_per_battle": 3}, "votes_per_battle: an extension keeps that of Weekly"),
        ({"counting": "votes"}, "counting: an extension keeps"),
        ({"overall_set": "main"}, "overall_set: an extension keeps"),
        ({"organisers": ["organiser"]}, "organisers: an extension has those of Weekly"),
        ({"extends": "nothing"}, "no round named 'nothing'"),
        ({"close": "soon"}, "is not .when_done."),
        ({"margin": 0.7}, "margin: "),
    ]:
        with pytest.raises(CommandError, match=cause):
            extend(tmp_path, "June", ["ibis"], **keys)
    for models, keys, blocker in [
        (["ibis", BASELINE], {}, "lists only new models"),
        ([], {}, "needs a new model"),
        (["ibis"], {"baseline": "ibis"}, "must be an earlier model"),
        (["ibis"], {"baseline": BASELINE, "opponents": [MODELS[1]]}, "also the baseline"),
        (["ibis"], {"stop": "decided"}, "needs a baseline"),
        (["ibis"], {"close": "2020-01-01"}, "has passed"),
    ]:
        assert blocker in extend(tmp_path, "June", models, **keys)
    with pytest.raises(CommandError, match="still a draft"):
        extend(tmp_path, "July", ["ibis"], "June")


def test_a_release_is_refused_while_it_would_tell_of_another_part(tmp_path):
    fill_pool(prompts=2)
    start_round(tmp_path, name="Weekly", private=True)
    for model in ("ibis", "jackal", "koala"):
        add_model(tmp_path, model, 2, "--unreleased")
    add_model(tmp_path, "lemur", 2)
    assert "must be private, as it is filed under Weekly" in extend(
        tmp_path, "Open", ["lemur"], private=False
    )
    extend(tmp_path, "One", ["ibis"])
    extend(tmp_path, "Two", ["jackal"], "One")

    def opponents(name):
        protocol = json.loads(bytes(Round.objects.get(name=name).protocol_bytes))
        assert protocol["extends"] == "Weekly"
        return [model["name"] for model in protocol["opponents"]]

    assert opponents("Two") == [*MODELS[:2], "ibis"]
    with pytest.raises(CommandError, match="filed under Weekly, which is private"):
        command("round", "release", "One")
    command("round", "release", "Weekly")
    with pytest.raises(CommandError, match="meets a model of One, which is private"):
        command("round", "release", "Two")
    extend(tmp_path, "Three", ["koala"], "Two")
    assert opponents("Three") == list(MODELS[:2])
    command("round", "release", "Three")
    assert set(Contestant.objects.filter(unreleased=True).values_list("name", flat=True)) == {
        "ibis",
        "jackal",
    }


def test_an_extension_waits_for_its_first_round_to_close(tmp_path):
    fill_pool(prompts=2)
    start_round(tmp_path, name="Weekly", votes_per_battle=1)
    add_model(tmp_path, "ibis", 2)
    extend(tmp_path, "June", ["ibis"])
    Person().vote(path=voting_page("June"))
    command("round", "close", "June")
    assert dumped("votes.jsonl") == []
    command("round", "close", "Weekly")
    assert len(dumped("votes.jsonl")) == 1


def distrust_whoever_ties(ballots, parameters):
    tiers = ballots.voter[ballots.choice == 0]
    return Verdict([float(voter not in tiers) for voter in ballots.voter])


def test_a_private_rounds_votes_weigh_only_itself(tmp_path, settings):
    settings.ARENA_QUALITY_PIPELINE = f"{__name__}.distrust_whoever_ties"
    first_round(tmp_path, 4)
    both, outsider = Person("both"), Person("outsider")
    both.vote()
    for name, model in (("One", "ibis"), ("Two", "jackal")):
        add_model(tmp_path, model, 4, "--unreleased")
        extend(tmp_path, name, [model], private=True, battles_per_model=8)
        for person in (both, outsider):
            person.client.post(command("round", "invite", name).strip(), {"consent": "on"})
    for person in (both, outsider):
        person.vote("tie", path=voting_page("One"))
    both.vote(path=voting_page("Two"))
    command("round", "close", "One")
    assert len(dumped("votes.jsonl")) == 2 and json.loads(download("manifest.json"))["left_out"] == {}
    weights = dict(Assessment.objects.values_list("voter__user__username", "weight"))
    assert (weights["both"], weights["outsider"]) == (1, 0)
    assert not excluded_voters() and list(excluded_voters(Round.objects.get(name="One"))) == [outsider.voter]
    command("round", "close", "Two")
    counted = [
        json.loads(bytes(each.closing_bytes))["votes_counted"] for each in Round.objects.order_by("id")
    ]
    assert counted == [1, 0, 1]


def test_organisers_alone_get_every_results_page_and_an_export_that_verifies(tmp_path):
    user, client = organiser()
    first_round(tmp_path, 4, organisers=["organiser"])
    for model in ("jackal", "ibis"):
        add_model(tmp_path, model, 4, "--unreleased")
    run = f"/admin/battles/round/{Round.objects.get().pk}/"
    form = {"name": "June", "models": Contestant.objects.get(name="ibis").pk, "battles_per_model": 8}
    form |= {"stop": "never", "reveal": "never", "private": "on"}
    stranger = organiser("stranger")[1]
    assert stranger.post(f"{run}extend/", form).status_code == 404
    june = client.post(f"{run}extend/", form).url
    assert "prompts or more" in client.get(june, {"difference": "60%"}).text
    client.post(june, {"step": "open", "sure": "on"})
    extend(tmp_path, "Other", ["jackal"], private=True)
    results = next(link for link in links(client.get(june).text) if "snapshot=" in link)
    voter = User.objects.get(username="first voter")
    for name, times in (("June", 3), ("Other", 1)):
        invitee = Client()
        invitee.force_login(voter)
        link = command("round", "invite", name).strip()
        assert "only if the organisers release" in invitee.get(link).text
        page = Page(invitee.post(link, {"consent": "on"}, follow=True))
        for _ in range(times):
            page = judge(invitee, page, lambda prompt: "tie")
    command("round", "close", "Other")

    waiting, seen = [results], {}
    for address in waiting:
        if (view := address.partition("?")[0]) in seen:
            continue
        seen[view], page = address, client.get(address)
        assert "no-store" in page["Cache-Control"] and "jackal" not in page.text
        assert ("June is still running" if view == "/battles/" else "Interim results of June") in words(page)
        waiting += [
            each for each in links(page.text) if "snapshot=" in each and not re.search("csv|lang=", each)
        ]
    assert len(seen) == 7 and "4 votes on 3 models" in words(client.get(results))
    for outsider in (Client(), stranger, invitee):
        assert {outsider.get(address).status_code for address in seen.values()} == {404}

    assert "Tick the box" in client.post(june.replace("run", "export"), follow=True).text
    with ZipFile(BytesIO(client.post(june.replace("run", "export"), {"sure": "on"}).getvalue())) as zipped:
        zipped.extractall(tmp_path / "button")
    for _ in range(2):
        command("round", "export", "June", tmp_path / "command")
    tokens = []
    for folder in (tmp_path / "button", tmp_path / "command"):
        assert verify_folder(folder).differences == [] and "sibi" in (folder / "outputs.jsonl").read_text()
        tokens += {vote["voter"] for vote in read_lines(folder / "votes.jsonl")}
    assert len({*tokens, voter.voter.token}) == 5  # in each, one for published votes and one for the rest
    with pytest.raises(CommandError, match="not from an export"):
        command("round", "export", "June", tmp_path)

    assert not Voter.objects.filter(user=user).exists()
    client.post("/vote/consent/", {"consent": "on"})
    assert "You have read this round" in client.get(voting_page("June")).text
    assert user.voter.showings.filter(told=True).count() == 3


def test_a_reader_never_meets_the_texts_of_an_export_elsewhere(tmp_path):
    fill_pool(prompts=2)
    path = start_round(tmp_path, battles_per_model=2, votes_per_battle=2)
    reader, voter = Person("reader"), Person()
    read = voter.look(path)
    voter.answer(read, "left")
    stale = reader.look(path)
    command("round", "export", "spring", tmp_path / "out", "--for", "reader")
    assert "not stored" in reader.answer(stale, "left").text and not reader.look(path).action
    elsewhere = reader.look()
    assert not set(elsewhere.replies) & set(read.replies)
    reader.answer(elsewhere, "left")
    assert not reader.look().action


@pytest.mark.parametrize("invited", [False, True])
def test_a_reader_who_agrees_to_vote_is_told_in_turns_and_votes_only_afterwards(
    tmp_path, client, monkeypatch, invited
):
    monkeypatch.setattr("voting.rounds.readers.BATTLES_IN_A_TURN", 1)
    fill_pool(prompts=2)
    Person().vote(times=2, path=start_round(tmp_path, battles_per_model=2))
    reader = User.objects.create_user("reader")
    Round.objects.get().readers.add(reader)
    client.force_login(reader)
    address = "/vote/consent/"
    if invited:
        address = reverse("join", args=[Invitation.objects.create(name="Team", places=1, quota=5).token])
    with monkeypatch.context() as patch:
        patch.setattr("voting.rounds.readers.recheck_after_telling", lambda told: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            client.post(address, {"consent": "on"})
    assert client.get("/vote/").url.startswith("/vote/consent/")
    with watching_transactions() as transactions:
        client.post(address, {"consent": "on"})
    assert transactions.doing('INSERT INTO "voting_showing"') == [1, 1]
    page = client.get("/vote/")
    assert page.status_code == 200 and 'id="ballot"' not in page.text
