"""Blindness and sealing follow a text to every row that holds it."""

import itertools
import random

import pytest

from battles.models import Battle, Output
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, dumped, fill_pool
from tests.support.rounds import start_round
from voting.already_seen import met_before, seen_on
from voting.models import Showing, Voter

pytestmark = pytest.mark.django_db


def test_a_voter_does_not_meet_a_revealed_text_again_in_another_set():
    fill_pool()
    fill_pool(prompt_set="copy")
    person = Person()
    person.vote()
    assert not person.look().action


def test_a_revealed_text_does_not_return_under_another_models_name():
    (prompt,) = fill_pool()
    person = Person()
    person.vote()
    add_output(prompt, MODELS[2], "reply 0-0")
    add_output(prompt, MODELS[3], "reply 0-3")
    assert not person.look().action
    assert Person("newcomer").look().action


def test_the_same_words_in_answer_to_another_question_are_another_text():
    for question in ("Is it so?", "Is it not so?"):
        prompt = add_prompt(question)
        add_output(prompt, MODELS[0], "Yes")
        add_output(prompt, MODELS[1], "No")
    person = Person()
    person.vote()
    assert person.look().action


def test_a_late_vote_withdraws_the_open_showing_of_a_copy(tmp_path):
    fill_pool()
    fill_pool(prompt_set="copy")
    person = Person()
    in_arena = person.look()
    path = start_round(tmp_path, dimensions=[("clarity", "copy")])
    assert person.look(path).action  # which expires the first
    person.answer(in_arena, "left")
    assert not person.look(path).action


def test_a_round_seals_the_copies_of_its_texts_in_other_sets(tmp_path):
    fill_pool()
    Person().vote()
    fill_pool(prompt_set="copy")
    start_round(tmp_path, dimensions=[("clarity", "copy")])
    command("publish")
    assert len(dumped("votes.jsonl")) == 1
    assert dumped("prompts.jsonl") == dumped("outputs.jsonl") == []
    command("round", "close", "spring")
    assert {"reply 0-0", "reply 0-1"} == {output["turns"][0] for output in dumped("outputs.jsonl")}


@pytest.mark.parametrize("seed", range(3))
def test_the_open_arena_and_rounds_agree_on_what_a_voter_has_met(seed):
    chance = random.Random(seed)
    for number in range(4):
        prompt = add_prompt(f"Question {number % 2}", prompt_set=f"set {number}")
        outputs = [add_output(prompt, model, chance.choice("abcdefgh")) for model in MODELS]
        for a, b in itertools.combinations(outputs, 2):
            Battle.objects.create(prompt=prompt, output_a=a, output_b=b)
    battles = list(Battle.objects.select_related("prompt").order_by("id"))
    voter = Voter.objects.create()
    for number, battle in enumerate(chance.sample(battles, 4)):
        fields = {"left": "model_a", "state": Showing.State.VOTED, "told": number < 2}
        voter.showings.create(battle=battle, prompt=battle.prompt, **fields)

    fingerprints = dict(Output.objects.values_list("id", "fingerprint"))
    seen = seen_on(voter.pk, [battle.prompt.fingerprint for battle in battles])
    met = set()
    for battle in battles:
        past = seen[battle.prompt.fingerprint]
        pair = (battle.output_a_id, battle.output_b_id)
        if pair in past.pairs or any(fingerprints[output] in past.told for output in pair):
            met.add(battle)
    assert 4 < len(met) < len(battles)
    assert met == set(Battle.objects.filter(met_before(voter)))
