"""What happens to a round when two things are done to it at once, or one is cut short."""

import json

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from arena.checks import conflict_with_stored_data
from arena.tasks import clear_up
from battles.models import Battle, Dimension, Output, Round
from dumps.export import export_rounds
from dumps.models import Dump
from humaneval_ratings.errors import InputError
from infra.database import insert_rows
from ratings.publishing import finish_closing_rounds
from rounds.closing import finish_closing, release, stop_voting
from rounds.opening import open_round
from rounds.plan import plan_round
from tests.support.builders import MODELS, Person, command, dumped, fill_pool, write_history, write_jsonl
from tests.support.round_rules import check_closed_rounds, check_places
from tests.support.rounds import start_round, write_round
from voting.models import FrozenWeight, Showing, Vote

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "change", [{"votes_per_battle": 3}, {"models": MODELS[1:3]}, {"dimensions": [("depth", "main")]}]
)
def test_a_draft_that_changed_since_its_plan_does_not_open(tmp_path, change):
    fill_pool(models=3)
    command("round", "create", write_round(tmp_path))
    plan = plan_round(Round.objects.get())
    command("round", "create", write_round(tmp_path, **change))
    with pytest.raises(InputError, match="changed just now"):
        open_round(plan)
    assert (Round.objects.get().state, Battle.objects.count()) == ("draft", 0)


def test_a_draft_that_was_read_before_the_opening_cannot_be_saved_over_it(tmp_path):
    fill_pool()
    command("round", "create", write_round(tmp_path))
    stale = Round.objects.get()
    command("round", "open", "spring")
    with pytest.raises(ValidationError, match="cannot be a draft again"):
        stale.save()


def test_a_form_from_before_the_opening_says_what_it_could_not_save(tmp_path, admin_client):
    fill_pool()
    start_round(tmp_path)
    address = f"/admin/battles/round/{Round.objects.get().pk}/change/"
    page = admin_client.post(address, {"votes_per_battle": 9}, follow=True).text
    assert "were not saved: votes per battle" in page
    assert Round.objects.values_list("state", "votes_per_battle").get() == ("open", 2)
    assert "criterion" in Dimension.objects.get().frozen_fields()


@pytest.mark.parametrize("got_as_far_as", ["closing", "closed"])
def test_a_close_that_was_cut_short_finishes_when_it_is_run_again(tmp_path, got_as_far_as):
    fill_pool()
    Person().vote(path=start_round(tmp_path))
    stop_voting(Round.objects.get())
    if got_as_far_as == "closed":
        finish_closing_rounds()
    assert "spring is closed" in command("round", "close", "spring")
    assert len(dumped("votes.jsonl")) == 1
    assert command("round", "close", "spring").startswith("spring is closed")
    assert Dump.objects.count() == 1


def test_a_release_that_was_cut_short_finishes_when_it_is_run_again(tmp_path):
    fill_pool()
    start_round(tmp_path, private=True)
    command("round", "close", "spring")
    release(Round.objects.get())
    assert "Published dump" in command("round", "release", "spring")
    assert "Published dump" not in command("round", "release", "spring")


def test_resampling_by_voter_is_refused_whichever_comes_first(tmp_path, settings):
    fill_pool()
    settings.ARENA_RESAMPLE = "voter"
    with pytest.raises(CommandError, match="ARENA_RESAMPLE=voter"):
        start_round(tmp_path)
    start_round(tmp_path, counting="votes")
    assert conflict_with_stored_data() is None
    settings.ARENA_RESAMPLE = "vote"
    start_round(tmp_path, name="autumn")
    settings.ARENA_RESAMPLE = "voter"
    assert "the round autumn counts majorities" in conflict_with_stored_data()


@pytest.mark.parametrize("fault", ["majorit", "no voter"])
def test_history_that_cannot_be_resampled_by_voter_is_refused_whichever_comes_first(
    tmp_path, settings, fault
):
    folder = write_history(tmp_path, [("x", "y", "tie")], majority_of=1 if fault == "majorit" else None)
    if fault == "no voter":
        write_jsonl(folder / "votes.jsonl", [{"vote_id": "v", "battle_id": "b0", "winner": "tie"}])
    settings.ARENA_RESAMPLE = "voter"
    with pytest.raises(CommandError, match=fault):
        command("import_dump", folder)
    settings.ARENA_RESAMPLE = "vote"
    command("import_dump", folder)
    settings.ARENA_RESAMPLE = "voter"
    assert fault in conflict_with_stored_data()


def test_a_close_that_was_killed_among_its_weights_keeps_none_of_them(tmp_path, monkeypatch):
    fill_pool()
    path = start_round(tmp_path)
    for name in ("first", "second"):
        Person(name).vote(path=path)
    stop_voting(Round.objects.get())
    monkeypatch.setattr("rounds.closing.round_progress", lambda round_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        finish_closing(Round.objects.get(), lambda vote: 0.5)
    monkeypatch.undo()
    assert Round.objects.values_list("state", "closing_bytes").get() == ("closing", None)
    assert not Showing.objects.filter(told=True).exists()
    export_rounds(tmp_path, Round.objects.all(), texts=False)
    assert [json.loads(line).get("weight", 1) for line in (tmp_path / "votes.jsonl").open()] == [1, 1]
    weightless = Vote.objects.first().token
    finish_closing(Round.objects.get(), lambda vote: 0 if vote == weightless else 0.25)
    finish_closing(Round.objects.get(), lambda vote: 1)
    assert list(FrozenWeight.objects.values_list("weight", flat=True)) == [0.25]
    check_places()
    check_closed_rounds()


@pytest.mark.parametrize("swept", [False, True])
def test_an_opening_that_was_killed_leaves_a_draft_that_can_open(tmp_path, monkeypatch, admin_client, swept):
    fill_pool(prompts=2)
    command("round", "create", write_round(tmp_path, battles_per_model=2))
    draft = Round.objects.get()
    monkeypatch.setattr("rounds.opening.carry_over", lambda round_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        command("round", "open", "spring")
    monkeypatch.undo()
    assert (Round.objects.get().state, Battle.objects.count()) == ("draft", 2)
    assert Person().client.get(f"/vote/round/{draft.token}/").status_code == 404
    assert admin_client.get(f"/admin/battles/round/{draft.pk}/delete/").status_code == 403
    assert "votes cast or under way" not in admin_client.get("/admin/").text
    assert not Dimension.objects.get().frozen_fields()
    if swept:
        clear_up()
        assert not Battle.objects.exists()
    command("round", "open", "spring")
    clear_up()
    assert (Round.objects.get().state, Battle.objects.count()) == ("open", 2)


def test_a_draft_that_changes_while_its_battles_are_written_does_not_open(tmp_path, monkeypatch):
    def insert_and_change(*arguments):
        insert_rows(*arguments)
        Round.objects.update(votes_per_battle=3)

    fill_pool()
    monkeypatch.setattr("rounds.opening.insert_rows", insert_and_change)
    with pytest.raises(CommandError, match="changed just now"):
        start_round(tmp_path)
    assert (Round.objects.get().state, Battle.objects.count()) == ("draft", 0)


def test_the_close_takes_back_an_open_battle_only_from_those_whom_it_tells(tmp_path):
    fill_pool(models=3)
    told = Person("told")
    told.vote(path=start_round(tmp_path))
    other = Person("other")
    assert told.look().action and other.look().action
    stop_voting(Round.objects.get())
    finish_closing(Round.objects.get(), lambda vote: 1)
    assert not told.look().action
    assert other.voter.showings.get().state == "open"


@pytest.mark.django_db(transaction=True)  # foreign keys are checked at the commit
@pytest.mark.parametrize("table", [Round, Output])
def test_an_opening_says_so_if_what_it_planned_is_deleted_meanwhile(tmp_path, monkeypatch, table):
    def delete_and_make_a_token():
        table.objects.all().delete()
        return "token"

    fill_pool()
    monkeypatch.setattr("rounds.opening.new_token", delete_and_make_a_token)
    with pytest.raises(CommandError, match="deleted just now"):
        start_round(tmp_path)
    assert not Battle.objects.exists()
