import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.contrib.auth.models import Permission, User
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test import Client

from dumps.models import Dump, Source
from dumps.weighing import weigh_votes
from tests.support.builders import Person, command, download, dumped, fill_pool, write_jsonl
from tests.support.transactions import watching_transactions
from voting.models import Assessment, GoldTask, QualityPolicy, Ruling, Showing, Vote, Voter
from voting.quality.ballots import Verdict
from voting.quality.rulings import is_excluded, rule

pytestmark = pytest.mark.django_db
VOTERS = "/admin/voting/assessment/"


@pytest.fixture(autouse=True)
def shipped_pipeline(settings):
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.weigh"


@pytest.fixture
def use_pipeline(settings, monkeypatch):
    def use(pipeline):
        monkeypatch.setattr("voting.quality.pipeline.private", pipeline, raising=False)
        settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.private"

    return use


@pytest.fixture
def history(tmp_path):
    """Twelve simulated voters who mostly follow the alphabet, a fan of <c>, and two odd votes."""
    draw, battles, votes = random.Random(1), [], []
    for voter in [*(f"fair-{n}" for n in range(12)), "fan"]:
        for _ in range(60):
            a, b = sorted(draw.sample(["<a>", "<b>", "<c>", "<d>"], 2))
            upset = b == "<c>" if voter == "fan" and "<c>" in (a, b) else draw.random() < 0.2
            name = str(len(votes))
            battles.append({"battle_id": name, "category": "general", "model_a": a, "model_b": b})
            winner = "model_b" if upset else "model_a"
            votes.append(
                {"vote_id": name, "battle_id": name, "voter": voter, "winner": winner, "weight": 0.7}
            )
    votes[0]["weight"], votes[1]["voter"] = 0, None
    Source.objects.create(name="past", salt="00")  # which fixes the order in which the votes are weighed
    write_jsonl(tmp_path / "past" / "battles.jsonl", battles)
    return write_jsonl(tmp_path / "past" / "votes.jsonl", votes).parent


def act(client, action, tokens, **fields):
    return client.post(VOTERS, {"action": action, "_selected_action": tokens, **fields})


def left_out():
    return json.loads(download("manifest.json"))["left_out"]


def published_weights():
    command("publish")
    return sorted(vote.get("weight", 1) for vote in dumped("votes.jsonl"))


def test_imported_votes_keep_their_weights_until_they_are_reweighed(history):
    command("import_dump", history)
    assert published_weights() == [0.7] * 779 and not Assessment.objects.exists()
    first = Dump.objects.get().name
    before = download("votes.jsonl", first)
    command("import_dump", history, "--reweigh")
    assert published_weights() == [1] * 719
    assert left_out() == {"zero_weight": 61} and len(dumped("battles.jsonl")) == 719
    assert Assessment.objects.get(weight=0).concern == "pulls for <c>"
    assert download("votes.jsonl", first) == before


def test_a_vote_of_no_weight_leaves_no_battle_prompt_or_output(use_pipeline):
    use_pipeline(lambda ballots, parameters: Verdict(np.array([0, parameters.custom["weight"]])))
    QualityPolicy(pk=1, parameters={"custom": {"weight": 0.5}}).save()
    fill_pool(prompts=2)
    Person().vote(times=2)
    assert published_weights() == [0.5] and left_out() == {"zero_weight": 1}
    assert [len(dumped(f"{name}.jsonl")) for name in ("battles", "prompts", "outputs")] == [1, 1, 2]
    weighing = weigh_votes()
    assert [weighing.weight_of(vote.token) for vote in Vote.objects.order_by("pk")] == [0, 0.5]


def test_gold_answers_and_skips_reach_the_pipeline_and_no_dump(use_pipeline):
    seen = []
    use_pipeline(lambda ballots, _: seen.append(ballots) or Verdict(np.ones(2), doubtful_gold=[0]))
    fill_pool(prompts=3)
    person = Person()
    person.vote("right", times=2)
    person.look()
    Showing.objects.filter(state="open").update(state="skipped")
    vote = Vote.objects.earliest("pk")
    task = GoldTask.objects.create(battle=vote.showing.battle, answer=vote.winner)
    Showing.objects.filter(vote=vote).update(gold_task=task)
    Vote.objects.filter(pk=vote.pk).update(eligibility="gold")
    assert published_weights() == [1] and left_out() == {} and len(dumped("prompts.jsonl")) == 1
    (ballots,) = seen
    assert (ballots.counted.tolist(), ballots.gold_task.tolist()) == ([False, True], [0, -1])
    assert ballots.choice[0] == ballots.gold_answer[0] and (ballots.choice == -ballots.left).all()
    assert len(ballots.skips.voter) == 1 and GoldTask.objects.get().flagged


@pytest.mark.parametrize("weights", [[np.nan], [1.5], [1, 1]])
def test_a_faulty_pipeline_leaves_the_last_snapshot_up(use_pipeline, client, weights):
    fill_pool()
    Person().vote()
    command("publish")
    before = client.get("/api/v1/leaderboard/").content
    use_pipeline(lambda ballots, parameters: Verdict(np.array(weights)))
    with pytest.raises(ImproperlyConfigured, match="one weight, from 0 to 1"):
        command("publish")
    assert Dump.objects.count() == 1 and client.get("/api/v1/leaderboard/").content == before


@pytest.mark.django_db(transaction=True)
def test_a_vote_cast_during_the_weighing_is_not_exported_unweighed(use_pipeline):
    fill_pool(prompts=2)
    person = Person()
    person.vote()

    def vote_from_elsewhere():
        person.vote()
        connection.close()

    def pipeline(ballots, parameters):
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(vote_from_elsewhere).result()
        return Verdict(np.full(len(ballots), 0.5))

    use_pipeline(pipeline)
    assert published_weights() == [0.5] and Vote.objects.count() == 2


def test_exclusion_holds_with_any_pipeline_and_is_logged_and_reversible(admin_client, admin_user, settings):
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.leave_alone"
    fill_pool()
    person = Person()
    person.vote()
    assert published_weights() == [1]
    act(admin_client, "exclude_voters", [person.voter.token])
    assert not is_excluded(person.voter)  # a reason is asked for first
    act(admin_client, "exclude_voters", [person.voter.token], reason="A script")
    assert is_excluded(person.voter) and published_weights() == []
    act(admin_client, "lift_rulings", [person.voter.token], reason="My mistake")
    assert not is_excluded(person.voter) and published_weights() == [1]
    log = admin_client.get("/admin/voting/ruling/").text
    assert "A script" in log and "My mistake" in log and Ruling.objects.get().lifted_by == admin_user


def test_trust_overrides_the_pipeline(admin_client, use_pipeline):
    use_pipeline(lambda ballots, parameters: Verdict(np.zeros(len(ballots))))
    fill_pool()
    person = Person()
    person.vote()
    assert published_weights() == [] and is_excluded(person.voter)
    act(admin_client, "trust_voters", [person.voter.token], reason="A colleague")
    assert published_weights() == [1] and not is_excluded(person.voter)


def test_the_preview_shows_what_an_exclusion_then_does(admin_client, history):
    command("import_dump", history, "--reweigh")
    command("publish")
    tokens = list(Assessment.objects.filter(weight=1).values_list("token", flat=True)[:4])
    response = act(admin_client, "preview", tokens)
    (moves,) = response.context["preview"].boards.values()
    assert "&lt;d&gt;" in response.text and any(move.change for move in moves)
    act(admin_client, "exclude_voters", tokens, reason="To compare")
    command("publish")
    (board,) = json.loads(download("leaderboard.json"))["boards"]
    assert {m["model"]: m["raw"]["rating"] for m in board["models"]} == {
        m.model: m.rating_after for m in moves
    }
    assert "none of its boards would move" in act(admin_client, "preview", tokens).text


def test_only_staff_with_the_right_see_scores_or_rule(history):
    command("import_dump", history, "--reweigh")
    command("publish")
    fan, client = Assessment.objects.get(weight=0).token, Client()
    staff = User.objects.create_user("staff", is_staff=True)
    client.force_login(staff)
    assert [client.get(path).status_code for path in (VOTERS, "/admin/voting/ruling/")] == [403, 403]
    public = [client.get(path).text for path in ("/leaderboard/", "/downloads/", "/api/v1/leaderboard/")]
    public += [download(file.name).decode() for file in Dump.objects.get().files.all()]
    assert not any("pulls for" in text or fan in text for text in public)
    staff.user_permissions.add(Permission.objects.get(codename="view_assessment"))
    assert "pulls for &lt;c&gt;" in client.get(VOTERS, {"group": "pulls for <c>"}).text
    assert "Pulls for &lt;c&gt;" in client.get(f"{VOTERS}{fan}/change/").text
    act(client, "trust_voters", [fan], reason="Not mine to say")
    assert not Ruling.objects.exists()


def test_each_voters_ballots_are_their_votes_in_order_beside_imported_ones(use_pipeline, history):
    seen = []
    use_pipeline(lambda ballots, _: seen.append(ballots) or Verdict(np.where(ballots.voter == 1, 0.25, 1)))
    fill_pool(prompts=3, models=3)
    people = Person("one"), Person("two")
    for choice in ("left", "tie", "right"):
        for person in people:
            person.vote(choice)
    command("import_dump", history, "--reweigh")
    weighing, (ballots,) = weigh_votes(), seen
    assert (ballots.voters, len(ballots)) == (15, 6 + 778)
    for number, name in enumerate(("one", "two")):
        votes = Vote.objects.filter(showing__voter__user__username=name).order_by("pk")
        for row, vote in zip(np.flatnonzero(ballots.voter == number), votes, strict=True):
            battle = vote.showing.battle
            assert ballots.models[ballots.model_a[row]] == battle.output_a.contestant.name
            assert ballots.models[ballots.model_b[row]] == battle.output_b.contestant.name
            assert ballots.choice[row] == {"model_a": 1, "model_b": -1, "tie": 0}[vote.winner]
            assert ballots.cast_at[row] == pytest.approx(vote.cast_at.timestamp(), abs=1e-6, rel=0)
            assert ballots.seconds[row] == vote.time_to_vote.total_seconds()
            assert weighing.weight_of(vote.token) == (1, 0.25)[number]
    imported = ballots.voter >= 2
    assert not set(ballots.prompt[imported]) & set(ballots.prompt[~imported])
    assert not set(ballots.battle[imported]) & set(ballots.battle[~imported])
    assert np.isnan(ballots.seconds[imported]).all() and np.isnan(ballots.joined_at[2:]).all()


def test_a_ruling_on_more_voters_takes_no_more_statements_under_the_lock(admin_user):
    tokens = [Voter.objects.create().token for _ in range(3)]
    longest = []
    for chosen in (tokens[:1], tokens):
        with watching_transactions() as transactions:
            rule(chosen, Ruling.Kind.EXCLUDED, "A script", admin_user)
        longest.append(transactions.longest)
    assert longest[0] == longest[1]
    assert Ruling.objects.count() == 4
    assert Ruling.objects.filter(lifted_at=None, made_by=admin_user).count() == 3
