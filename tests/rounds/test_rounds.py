import hashlib
import json
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from battles.models import Category, Contestant, Dimension, GenerationSettings, Output, PromptSet, Round
from battles.visibility import changeable_dimensions
from ratings.tasks import publish_nightly
from tests.support.builders import MODELS, Person, add_prompt, command, download, dumped, fill_pool
from tests.support.pages import markup
from tests.support.rounds import start_round, write_round
from voting.models import Invitation

pytestmark = pytest.mark.django_db


def everything_published(client):
    names = json.loads(download("manifest.json"))["files"]
    files = [download(name).decode() for name in [*names, "manifest.json"]]
    return "".join(files + [client.get(path).text for path in ("/rounds/", "/leaderboard/", "/downloads/")])


def test_the_plan_gives_the_work_and_the_precision(tmp_path):
    fill_pool(prompts=10, models=4)
    fields = {"models": MODELS, "battles_per_model": 30, "votes_per_battle": 5}
    assert command("round", "create", write_round(tmp_path, **fields)).splitlines() == [
        "Battles: 60",
        "Votes: 300",
        "Voter-hours, at 60 s a vote: 5.0",
        "Fewest voters: 5",
        "Expected 95% interval: ±93 points",
        "Smallest difference that it can detect: a win rate of 83.2%",
        "Nothing blocks it.",
    ]
    assert "Fewest voters: 15" in command("round", "create", write_round(tmp_path, reveal="Vote", **fields))
    beyond_the_pool = fields | {"battles_per_model": 1000}
    assert "Battles: 2,000\n" in command("round", "create", write_round(tmp_path, **beyond_the_pool))


@pytest.mark.parametrize(
    ("fields", "blocker"),
    [
        ({"models": MODELS[:1]}, "at least two models"),
        ({"dimensions": ()}, "needs a dimension"),
        ({"battles_per_model": 3}, "the pool is too small. It gives aardvark-1 2 battles, of the 3 needed"),
        ({"models": [*MODELS[:2], "silent"]}, r"missing for silent \(2\)"),
        ({"qualification": True}, "needs 10 gold tasks"),
        ({"private": True, "voters": "anyone"}, "invited voters only"),
        ({"models": [MODELS[0], "secret"]}, "Only a private round can have unreleased models: secret"),
    ],
)
def test_a_round_does_not_open_while_something_blocks_it(tmp_path, fields, blocker):
    fill_pool(prompts=2)
    Contestant.objects.bulk_create([Contestant(name="silent"), Contestant(name="secret", unreleased=True)])
    with pytest.raises(CommandError, match=blocker):
        start_round(tmp_path, **fields)
    assert Round.objects.get().state == "draft"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"votes": 3}, "unknown field `votes`"),
        ({"models": ["nobody"]}, "no model named 'nobody'"),
        ({"counting": "median"}, "counting: .*not a valid choice"),
        ({"votes_per_battle": 0}, "votes_per_battle: "),
        ({"name": "a\0b"}, "NUL"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, fields, cause):
    fill_pool()
    with pytest.raises(CommandError, match=cause):
        command("round", "create", write_round(tmp_path, **fields))
    assert not (Round.objects.exists() or Dimension.objects.exists())


def test_opening_freezes_the_round_and_publishes_its_protocol(tmp_path, client):
    fill_pool()
    start_round(tmp_path)
    round_ = Round.objects.get()
    command("publish")
    protocol = download(f"protocol-{round_.token}.json")
    assert client.get(f"/rounds/{round_.token}/protocol.json").content == protocol
    page = client.get(f"/rounds/{round_.token}/").text
    assert hashlib.sha256(protocol).hexdigest() in page and "Which has more clarity?" in page
    for again in (["create", tmp_path / "round.toml"], ["open", "spring"]):
        with pytest.raises(CommandError, match="already"):
            command("round", *again)
    round_.seed = 7
    with pytest.raises(ValidationError):
        round_.save()


def test_a_round_and_its_texts_wait_for_the_close(tmp_path, client):
    fill_pool()
    Person("in-the-arena").vote()
    path = start_round(tmp_path, votes_per_battle=1)
    Person().vote(path=path)
    command("publish")
    assert [battle.get("round") for battle in dumped("battles.jsonl")] == [None]
    assert "reply 0" not in everything_published(client)
    command("round", "close", "spring")
    assert len(dumped("votes.jsonl")) == len(dumped("outputs.jsonl")) == 2


@pytest.mark.parametrize(("counting", "majority_of"), [("majority", 3), ("votes", None)])
def test_each_dimension_gets_one_board_and_the_dump_has_every_counted_vote(tmp_path, counting, majority_of):
    first, _ = fill_pool(prompts=2)
    first.category = add_prompt(category="other", status="draft").category
    first.save()
    path = start_round(
        tmp_path, overall_set="main", battles_per_model=4, votes_per_battle=3, counting=counting
    )
    for number in range(3):
        Person(f"voter-{number}").vote(times=4, path=path)
    command("round", "close", "spring")
    assert {battle.get("majority_of") for battle in dumped("battles.jsonl")} == {majority_of}
    boards = json.loads(download("leaderboard.json"))["boards"]
    assert {(board["dimension"], board["category"]): board["votes"] for board in boards} == {
        ("clarity", "main"): 6,
        (None, None): 6,
        (None, "general"): 3,
        (None, "other"): 3,
    }


def test_a_private_round_shows_nothing_until_it_is_released(tmp_path, client):
    fill_pool()
    Contestant.objects.filter(name=MODELS[0]).update(unreleased=True)
    person = Person(window_waived=False)
    assert not person.look().action
    path = start_round(tmp_path, private=True, reveal="vote", votes_per_battle=1)
    round_ = Round.objects.get()
    person.client.post(
        f"/join/{Invitation.objects.create(name='team', round=round_).token}/", {"consent": "on"}
    )
    assert MODELS[0] not in person.vote(path=path).text
    command("round", "close", "spring")
    public = everything_published(client) + person.client.get("/account/data.json").text
    assert not [
        secret for secret in (MODELS[0], "spring", "clarity", "reply", round_.token) if secret in public
    ]
    assert client.get(f"/rounds/{round_.token}/").status_code == 404
    command("round", "release", "spring")
    assert MODELS[0] in client.get("/leaderboard/?round=spring").text
    assert not Output.objects.filter(contestant__unreleased=True).exists()


def test_organisers_run_a_round_in_the_admin_and_other_staff_see_nothing(client):
    fill_pool()
    organiser, other = (User.objects.create_user(name, is_staff=True) for name in ("organiser", "other"))
    for user in (organiser, other):
        user.groups.add(Group.objects.get(name="Organisers"))
    client.force_login(organiser)
    form = {"name": "spring", "contestants": Contestant.objects.values_list("pk", flat=True), "seed": 1}
    form |= {"overall_set": PromptSet.objects.get().pk, "battles_per_model": 1, "votes_per_battle": 3}
    form |= {"counting": "votes", "voters": "anyone", "reveal": "close"}
    run = client.post("/admin/battles/round/add/", form).url
    assert "Fewest voters" in client.get(run).text
    client.post(run, {"step": "open", "sure": "on"})
    for number in range(2):
        Person(f"voter-{number}").vote("tie", path=f"/vote/round/{Round.objects.get().token}/")
    page = markup(client.get(run + "?ratings"))
    assert "<dd>2 of 3</dd>" in page and "<dd>100%</dd>" in page and "<td>1000</td>" in page
    assert client.get("/admin/voting/invitation/add/").status_code == 200
    client.post(run, {"step": "close", "sure": "on"})
    publish_nightly()
    assert len(dumped("votes.jsonl")) == 2
    client.force_login(other)
    assert client.get(run).status_code == 404


def test_a_model_in_a_private_round_keeps_its_name(tmp_path):
    fill_pool()
    start_round(tmp_path, private=True)
    model = Contestant.objects.get(name=MODELS[0])
    model.name = "Another name"
    with pytest.raises(ValidationError, match="name cannot change"):
        model.save()


def test_a_file_cannot_rewrite_another_drafts_dimension(tmp_path):
    fill_pool()
    fill_pool(prompt_set="other")
    command("round", "create", write_round(tmp_path))
    command("round", "create", write_round(tmp_path, dimensions=[("clarity", "other")]))
    command("round", "create", write_round(tmp_path, name="summer", dimensions=[("clarity", "other")]))
    with pytest.raises(CommandError, match="Another round has a dimension named 'clarity'"):
        command("round", "create", write_round(tmp_path, name="summer"))
    assert Dimension.objects.get().prompt_set.name == "other"


@pytest.mark.parametrize(
    ("modality", "stated"), [("text", "temperature 0.7"), ("image", "image size 1024x1024")]
)
def test_a_rounds_page_states_only_the_settings_that_were_sent(client, tmp_path, modality, stated):
    fill_pool()
    Output.objects.update(settings=(settings := GenerationSettings.default()))
    Category.objects.update(modality=modality)
    start_round(tmp_path, settings=settings.name)
    page = client.get(f"/rounds/{Round.objects.get().token}/").text
    assert re.findall(r"temperature [\d.]*\d|image size \w+", page) == [stated]


def test_another_organiser_can_neither_see_nor_use_an_unreleased_model(client, tmp_path):
    fill_pool()
    Contestant.objects.filter(name=MODELS[0]).update(unreleased=True)
    owner, other = (User.objects.create_user(name, is_staff=True) for name in ("owner", "other"))
    command("round", "create", write_round(tmp_path, private=True, organisers=["owner"]))
    file = write_round(tmp_path, name="autumn", private=True)
    for user, knows in ((other, False), (owner, True)):
        user.groups.add(Group.objects.get(name="Organisers"))
        client.force_login(user)
        form = client.get("/admin/battles/round/add/").text
        assert MODELS[1] in form
        assert (MODELS[0] in form, "clarity" in form) == (knows, knows)
        assert ("clarity" in client.get("/admin/battles/dimension/").text) == knows
        with file.open("rb") as upload:
            client.post("/admin/battles/round/file/", {"file": upload})
        assert Round.objects.filter(name="autumn").exists() == knows


def test_organisers_are_told_of_battles_that_can_get_no_more_votes(admin_client, tmp_path):
    prompts = fill_pool(prompts=2)
    start_round(tmp_path, battles_per_model=2)
    assert "out of play" not in command("round", "progress", "spring")
    prompts[0].outputs.update(status="rejected")
    assert "out of play: 1." in command("round", "progress", "spring")
    assert "out of play: 1." in admin_client.get(f"/admin/battles/round/{Round.objects.get().pk}/run/").text


@pytest.mark.parametrize("name", [" ", "two\nlines"])
def test_a_round_needs_a_plain_name(tmp_path, name):
    fill_pool()
    with pytest.raises(CommandError, match="one line of text"):
        command("round", "create", write_round(tmp_path, name=name))


def test_the_preview_of_an_exclusion_says_what_it_means_for_a_round(admin_client, tmp_path):
    fill_pool()
    person = Person()
    person.vote(path=start_round(tmp_path))
    form = {"action": "preview", "_selected_action": person.voter.token}
    command("publish")
    assert "no dump has yet: 1." in admin_client.post("/admin/voting/assessment/", form).text
    command("round", "close", "spring")
    assert "in closed rounds: 1." in admin_client.post("/admin/voting/assessment/", form).text


def test_the_upgrade_leaves_an_organiser_the_dimension_that_they_had_added():
    organiser = User.objects.create_user("organiser", is_staff=True)
    prompt_set = PromptSet.objects.create(name="main")
    dimension = Dimension.objects.create(name="tone", criterion="Kinder?", prompt_set=prompt_set)
    LogEntry.objects.log_actions(organiser.pk, [dimension], ADDITION)
    import_module("battles.migrations.0008_dimension_makers").find_makers(apps, None)
    assert list(changeable_dimensions(organiser)) == [dimension]
