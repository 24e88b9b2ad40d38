"""A vote that is not stored, or does not count, is never passed over in silence."""

import pytest

from battles.models import Output, Round
from battles.review import review_outputs
from rounds.closing import stop_voting
from tests.support.builders import HTMX, Person, fill_pool
from tests.support.rounds import start_round
from voting.models import Vote

pytestmark = pytest.mark.django_db


@pytest.fixture(params=[HTMX, {}], ids=["htmx", "plain form"])
def send(request):
    def sent(person, page, choice):
        return person.client.post(page.action, {"choice": choice}, headers=request.param, follow=True).text

    return sent


@pytest.mark.parametrize("second", ["right", "skip"])
def test_a_second_answer_in_a_secret_round_is_told_that_the_first_stands(tmp_path, send, second):
    fill_pool(prompts=2)
    person = Person()
    page = person.look(start_round(tmp_path, battles_per_model=2))
    assert "first vote" not in send(person, page, "tie")
    assert "your first vote stands" in send(person, page, second)
    assert Vote.objects.get().winner == "tie"


def test_a_vote_on_a_skipped_battle_is_told_that_it_was_not_stored(send):
    fill_pool(prompts=2)
    person = Person()
    page = person.look()
    assert "not stored" not in send(person, page, "skip") + send(person, page, "skip")
    assert "not stored, because you had already skipped" in send(person, page, "left")
    assert not Vote.objects.exists()


def test_a_vote_on_a_withdrawn_battle_is_told_that_it_was_not_stored(send):
    fill_pool()
    person = Person()
    page = person.look()
    review_outputs(Output.objects.all(), show=False)
    person.look()
    assert "not stored, because that battle had been withdrawn" in send(person, page, "left")


def test_a_secret_vote_after_the_close_is_told_that_it_does_not_count(tmp_path, send):
    fill_pool()
    person = Person()
    page = person.look(start_round(tmp_path))
    stop_voting(Round.objects.get())
    assert "Your last vote does not count" in send(person, page, "left")


def test_a_vote_after_signing_out_is_told_that_it_was_not_stored():
    fill_pool()
    person = Person()
    page = person.look()
    person.client.logout()
    sign_in = person.answer(page, "left").headers["HX-Redirect"]
    assert "your vote was not stored" in person.client.get(sign_in).text
