import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.utils import timezone

from battles.models import Battle, Contestant, Output, Prompt
from tests.support.builders import HTMX, MODELS, Page, Person, add_output, add_prompt, fill_pool
from tests.support.rounds import start_round
from voting.models import Showing, Vote

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("choice", "side"), [("left", 0), ("right", 1)])
def test_a_side_becomes_the_model_that_was_shown_there(choice, side):
    fill_pool(prompts=12)
    person = Person()
    for _ in range(12):
        page = person.look()
        reveal = person.answer(page, choice).text
        vote = Vote.objects.latest("id")
        winner = getattr(vote.showing.battle, vote.winner.replace("model", "output"))
        assert winner.contestant.name == page.authors[side]
        assert re.findall(r"<bdi>(.*?)</bdi>", reveal) == page.authors


@pytest.mark.parametrize("choice", ["tie", "both_bad"])
def test_ties_keep_their_kind(choice):
    fill_pool()
    Person().vote(choice)
    assert Vote.objects.get().winner == choice


def test_sides_are_drawn_for_each_showing_and_survive_a_reload():
    fill_pool()
    orders = set()
    for number in range(30):
        person = Person(f"voter-{number}")
        first, again = person.look(), person.look()
        assert (first.action, first.authors) == (again.action, again.authors)
        orders.add(tuple(first.authors))
    assert len(orders) == 2
    assert Battle.objects.count() == 1


def test_pages_before_the_vote_differ_only_by_the_outputs():
    fill_pool(models=4)
    Contestant.objects.update(maker="Telltale Maker")
    skeletons = set()
    for number in range(12):
        page = Person(f"voter-{number}").look()
        secrets = [*MODELS, "Telltale", "model_a", "model_b", *Output.objects.values_list("token", flat=True)]
        assert not [secret for secret in secrets if secret in page.text + str(page.response.headers)]
        skeleton = re.sub(r"reply \d+-\d+|\b[A-Za-z0-9]{64}\b", "", page.text.replace(page.action, ""))
        skeletons.add((skeleton, tuple(sorted(page.response.headers))))
    assert len(skeletons) == 1


def test_an_open_or_skipped_showing_reveals_nothing():
    fill_pool()
    person = Person()
    page = person.look()
    seen = person.client.get(page.action, follow=True).text + person.answer(page, "skip").text
    seen += person.client.get(page.action, follow=True).text + person.answer(page, "left").text
    assert not any(model in seen for model in MODELS)
    assert not Vote.objects.exists()


def test_a_repeated_answer_leaves_the_first_vote_standing():
    fill_pool(prompts=2)
    person = Person()
    page = person.look()
    person.answer(page, "tie")
    assert "that vote stands" in person.answer(page, "left").text
    person.answer(page, "skip")
    assert Vote.objects.get().winner == "tie"
    person.voter.refresh_from_db()
    assert person.voter.votes_cast == 1


@pytest.mark.django_db(transaction=True)
def test_simultaneous_tabs_share_one_showing_and_one_vote():
    fill_pool(prompts=5, models=4)
    person = Person()

    def in_a_tab(act):
        client = Client()
        client.cookies.update(person.client.cookies)
        try:
            return act(client)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as tabs:
        actions = set(tabs.map(in_a_tab, [lambda client: Page(client.get("/vote/")).action] * 6))
        (action,) = actions
        posts = [lambda client: client.post(action, {"choice": "left"}, headers=HTMX).status_code] * 6
        assert set(tabs.map(in_a_tab, posts)) == {200}
    assert (Showing.objects.count(), Vote.objects.count()) == (1, 1)


def test_a_voter_never_meets_an_output_whose_author_they_were_told(admin_client):
    fill_pool(prompts=5, models=4)
    assert 'id="votes-allowed">10<' in admin_client.get("/admin/").text
    person, seen = Person(), []
    while (page := person.look()).action:
        seen += page.replies
        person.answer(page, "left")
    assert len(seen) == len(set(seen)) == 20
    assert len({reply.split("-")[0] for reply in seen[:10]}) == 5  # every prompt once before any twice
    assert "nothing left to judge" in page.text


def test_a_skipped_battle_does_not_return_but_its_outputs_may():
    fill_pool(models=3)
    person, pairs = Person(), []
    while (page := person.look()).action:
        pairs.append(frozenset(page.replies))
        person.answer(page, "skip")
    assert len(pairs) == len(set(pairs)) == 3


def test_identical_outputs_drafts_and_retired_models_are_not_shown(admin_client):
    twins = add_prompt("Twins")
    add_output(twins, "one", "Same")
    add_output(twins, "two", " Same\n")
    fill_pool(status=Prompt.Status.DRAFT)
    outdated = add_prompt("Outdated")
    add_output(outdated, "one", "Yes")
    add_output(outdated, "gone", "No")
    Contestant.objects.filter(name="gone").update(retired_at=timezone.now())
    assert "nothing to judge yet" in Person().look().text
    assert 'id="votes-allowed">0<' in admin_client.get("/admin/").text


def test_a_showing_is_withdrawn_when_its_prompt_is():
    fill_pool()
    person = Person()
    assert person.look().action
    Prompt.objects.update(status=Prompt.Status.RETIRED)
    assert not person.look().action


def test_no_one_can_read_or_answer_another_voters_showing():
    fill_pool()
    owner, other = Person("owner"), Person("other")
    page = owner.look()
    assert other.answer(page, "left").status_code == 404
    owner.answer(page, "left")
    assert other.client.get(page.action).status_code == 404


@pytest.mark.parametrize("choice", ["", "model_a", "LEFT", "\0"])
def test_an_unknown_choice_is_refused_and_the_showing_stays_open(choice):
    fill_pool()
    person = Person()
    page = person.look()
    assert person.answer(page, choice).status_code == 400
    assert person.look().action == page.action


def test_voting_works_without_javascript():
    fill_pool()
    person = Person()
    page = person.look()
    revealed = Page(person.client.post(page.action, {"choice": "right"}, follow=True))
    assert revealed.replies == page.replies
    assert re.findall(r"<bdi>(.*?)</bdi>", revealed.text) == page.authors
    assert "no-store" in page.response["Cache-Control"]


def test_time_to_vote_runs_from_the_first_sending():
    fill_pool()
    person = Person()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        person.look()
        clock.shift(7)
        page = person.look()
        clock.shift(5.25)
        person.answer(page, "left")
    assert Vote.objects.get().time_to_vote == timedelta(seconds=12.25)


@pytest.mark.parametrize(("unseen", "seconds"), [("4000", 6), ("99000", 0), ("-5000", 10), ("9" * 30, 10)])
def test_a_browser_can_shorten_the_time_to_vote_and_never_lengthen_it(unseen, seconds):
    fill_pool()
    person = Person()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        page = person.look()
        clock.shift(10)
        person.client.post(page.action, {"choice": "tie", "unseen": unseen})
    assert Vote.objects.get().time_to_vote == timedelta(seconds=seconds)


def test_the_reveal_can_bring_the_next_battle_and_keeps_that_one_blind():
    fill_pool(models=4)
    person = Person()
    first = person.look()
    answer = Page(person.client.post(first.action, {"choice": "left", "ahead": "1"}, headers=HTMX))
    assert sorted(first.authors + answer.authors) == list(MODELS)
    assert [model for model in first.authors + answer.authors if model in answer.text] == first.authors
    assert person.look().action == answer.action
    last = person.client.post(answer.action, {"choice": "left", "ahead": "1"}, headers=HTMX)
    assert "nothing left to judge" in last.text


def test_a_signed_out_voter_is_sent_to_sign_in_as_a_whole_page():
    fill_pool()
    person = Person()
    page = person.look()
    person.client.logout()
    assert person.answer(page, "left")["HX-Redirect"] == "/accounts/login/?next=/vote/"
    assert not Vote.objects.exists()


def test_an_answer_whose_author_was_told_does_not_return_from_another_set(tmp_path):
    fill_pool(models=4)
    fill_pool(models=4, prompt_set="copy")
    person, met = Person(), []
    while (page := person.look()).action:
        met += page.replies
        person.answer(page, "left")
    assert len(met) == len(set(met)) == 4
    fill_pool(prompt_set="for the round")
    path = start_round(tmp_path, dimensions=[("clarity", "for the round")])
    assert not person.look(path).action
    assert Person("newcomer").look(path).action
