"""Serving a battle and counting its vote agree on what is in play."""

import pytest

from battles.models import Contestant, Output, Prompt
from battles.review import retire_models
from tests.support.builders import MODELS, Person, command, dumped, fill_pool
from tests.support.rounds import start_round
from voting.models import Showing, Vote

pytestmark = pytest.mark.django_db


def retire_a_model():
    retire_models(Contestant.objects.filter(name=MODELS[0]))


def reject_an_output():
    Output.objects.filter(contestant__name=MODELS[0]).update(status=Output.Status.REJECTED)


def retire_the_prompt():
    Prompt.objects.update(status=Prompt.Status.RETIRED)


WAYS_OUT = {
    retire_a_model: "output_withdrawn",
    reject_an_output: "output_withdrawn",
    retire_the_prompt: "prompt_not_approved",
}


@pytest.mark.parametrize("state", ["open", "expired"])
@pytest.mark.parametrize("leave_play", WAYS_OUT)
def test_a_showing_that_left_play_is_not_served_again(leave_play, state):
    fill_pool()
    person = Person()
    assert person.look().action
    Showing.objects.update(state=state)
    leave_play()
    assert not person.look().action
    assert Showing.objects.get().state == "withdrawn"


@pytest.mark.parametrize(("leave_play", "stamp"), WAYS_OUT.items())
def test_a_vote_on_a_showing_that_left_play_does_not_count(leave_play, stamp):
    fill_pool()
    person = Person()
    page = person.look()
    leave_play()
    person.answer(page, "left")
    command("publish")
    assert Vote.objects.get().eligibility == stamp
    assert dumped("votes.jsonl") == []


@pytest.mark.parametrize(
    ("leave_play", "plays_on"),
    [(retire_a_model, True), (reject_an_output, False), (retire_the_prompt, False)],
)
def test_in_a_round_only_a_retired_model_plays_on(tmp_path, leave_play, plays_on):
    fill_pool()
    path = start_round(tmp_path)
    early, late = Person("early"), Person("late")
    page = early.look(path)
    leave_play()
    early.answer(page, "left")
    assert (Vote.objects.get().eligibility == "eligible") == plays_on
    assert bool(late.look(path).action) == plays_on
