"""A voter who has judged everything is not searched for again, and yet misses nothing."""

from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from arena.tasks import clear_up
from battles import review
from battles.models import Battle, Contestant, Output, PoolChange, Prompt, Round
from battles.takedowns import forget_prompt
from rounds.closing import settle_places
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, fill_pool, write_jsonl
from tests.support.rounds import start_round
from voting.models import Showing
from voting.rounds.places import mark_battles

pytestmark = pytest.mark.django_db


def run_out(person, path="/vote/"):
    while (page := person.look(path)).action:
        person.answer(page, "left")
    return person


def searches(person, path):
    """The queries of a reload that read outputs."""
    with CaptureQueriesContext(connection) as queries:
        assert not person.look(path).action
    return [query for query in queries if "battles_output" in query["sql"]]


def answered(text="Late", **fields):
    prompt = add_prompt(text, **fields)
    for index in (0, 1):
        add_output(prompt, MODELS[index], f"reply 9-{index}")
    return prompt


@pytest.mark.parametrize("in_round", [False, True])
def test_a_reload_searches_nothing_and_a_useless_change_is_searched_once(tmp_path, in_round):
    fill_pool(prompts=2)
    path = start_round(tmp_path, battles_per_model=2) if in_round else "/vote/"
    person = run_out(Person(), path)
    assert not searches(person, path)
    Contestant.objects.first().save()
    assert searches(person, path)
    assert not searches(person, path)


def test_new_outputs_are_offered_at_once_and_all_of_them(tmp_path):
    fill_pool()
    person = run_out(Person())
    answered()
    for number in range(6):
        add_prompt(f"Imported {number}", key=f"p{number}")
    rows = [
        {"prompt_id": f"p{n}", "model": model, "text": f"{m}"}
        for n in range(6)
        for m, model in enumerate("ab")
    ]
    command("import_outputs", write_jsonl(tmp_path / "outputs.jsonl", rows), "--set", "main")
    assert run_out(person).voter.showings.count() == 8


def edit(row, **fields):
    vars(row).update(fields)
    row.save()


OUTPUT = Output.objects.filter(prompt__key="late", contestant__name=MODELS[0])
PROMPT = Prompt.objects.filter(key="late")
MODEL = Contestant.objects.filter(name=MODELS[0])


@pytest.mark.parametrize(
    ("rows", "kept_out_by", "let_in"),
    [
        (PROMPT, {"status": "draft"}, lambda rows: review.decide_prompts(rows, "approved", None)),
        (PROMPT, {"status": "draft"}, lambda rows: edit(rows.get(), status="approved")),
        (PROMPT, {"rounds_only": True}, lambda rows: rows.update(rounds_only=False)),
        (OUTPUT, {"status": "held"}, lambda rows: review.review_outputs(rows, show=True)),
        (MODEL, {"retired_at": timezone.now()}, review.reinstate_models),
        (MODEL, {"unreleased": True}, lambda rows: rows.update(unreleased=False)),
    ],
)
def test_what_comes_into_play_is_offered_at_once(rows, kept_out_by, let_in):
    answered(key="late")
    rows.update(**kept_out_by)
    person = run_out(Person())
    assert not person.voter.showings.exists()
    let_in(rows.all())
    assert person.look().action


def test_the_copy_of_a_forgotten_prompt_is_offered_at_once():
    first = answered()
    person = run_out(Person())
    answered(prompt_set="copies")
    assert not person.look().action
    forget_prompt(first)
    assert person.look().action


def test_a_change_is_not_lost_when_the_log_is_shortened(monkeypatch):
    monkeypatch.setattr("battles.pool_changes.LONGEST_LOG", 1)
    (prompt,) = fill_pool()
    person = run_out(Person())
    answered()
    add_output(prompt, MODELS[2], "Without a rival")
    clear_up()
    assert PoolChange.objects.count() == 1
    assert person.look().action


def test_a_change_that_commits_after_a_later_one_is_not_lost():
    (prompt,) = fill_pool()
    late = answered(status="draft")
    uncommitted = PoolChange.objects.create().pk
    add_output(prompt, MODELS[2], "Without a rival")
    PoolChange.objects.filter(pk=uncommitted).delete()
    person = run_out(Person())
    Prompt._base_manager.filter(pk=late.pk).update(status="approved")
    PoolChange.objects.create(pk=uncommitted)
    assert person.look().action


def test_a_change_that_passed_the_log_by_is_found_the_next_day():
    answered(status="draft")
    person = run_out(Person())
    Prompt._base_manager.update(status="approved")
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert person.look().action


@pytest.mark.parametrize("freed_by", ["skip", "expiry", "weight"])
def test_a_freed_place_is_offered_at_once_and_only_in_its_round(tmp_path, freed_by):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    other_round = start_round(tmp_path, name="autumn", votes_per_battle=1)
    Person("elsewhere").vote(path=other_round)
    holder = Person("holder")
    page = holder.look(path)
    person = run_out(run_out(Person(), path), other_round)
    if freed_by == "skip":
        holder.answer(page, "skip")
    elif freed_by == "expiry":
        Showing.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    else:
        holder.answer(page, "left")
        settle_places(Round.objects.get(name="spring"), lambda vote: 0)
    assert not person.look(other_round).action
    assert person.look(path).action


def test_a_contest_that_goes_on_again_is_offered_at_once(tmp_path):
    fill_pool()
    path = start_round(tmp_path)
    battle_ids = [Battle.objects.get().pk]
    mark_battles(Battle.objects.all(), battle_ids, not_needed=True)
    person = run_out(Person(), path)
    mark_battles(Battle.objects.all(), battle_ids, not_needed=False)
    assert person.look(path).action
