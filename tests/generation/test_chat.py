"""A voter's own question as a chat: streamed answers, follow-ups, failures and guests."""

import re
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
import time_machine
from django.core.cache import cache
from django.db import connection
from django.utils import timezone

from battles.models import Contestant, Endpoint, Output, Prompt
from battles.takedowns import take_down
from infra.locks import job_lock
from tests.generation.test_ad_hoc import ask, ask_and_wait, stored_texts
from tests.support.builders import HTMX, MODELS, Person
from tests.support.endpoint import chat, error, piece, streamed
from tests.support.services import wait_for
from voting.ad_hoc import answering
from voting.ad_hoc.conversations import questions_asked
from voting.models import Question, Vote
from voting.tasks import answer, sweep_questions

one_database = pytest.mark.one_database
OPENINGS = {MODELS[0]: "Alpha " * 10, MODELS[1]: "Omega " * 20}


@pytest.fixture
def voter(endpoint):
    for name in MODELS[:2]:
        endpoint.add_model(name)
    return Person()


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for name in ("LOOK_SECONDS", "STORE_SECONDS", "SIGN_OF_LIFE_SECONDS"):
        monkeypatch.setattr(answering, name, 0.01)
    monkeypatch.setattr("voting.ad_hoc.in_step.LONGEST_ENDING", 0)


def latest():
    return Question.objects.latest("pk")


@contextmanager
def half_written(endpoint):
    """The latest question, with both models pausing until the block ends."""
    go_on = threading.Event()
    endpoint.usual = lambda body: streamed(
        piece(reasoning_content="Hidden"), OPENINGS[body["model"]], lambda: go_on.wait(20), "The end"
    )
    worker = threading.Thread(target=lambda: (answer(latest().pk), connection.close()))
    worker.start()
    try:
        wait_for(lambda: (latest().draft or {}).get("left"), "a draft")
        yield worker
    finally:
        go_on.set()
        worker.join()


def follow_up(person, battle, text="My private follow-up"):
    return person.client.post(f"{battle.action}follow-up/", {"text": text})


def follow_up_and_wait(person, battle, text="My private follow-up"):
    waiting = follow_up(person, battle, text).url
    answer(latest().pk)
    return person.look(waiting, follow=True)


def sides(page):
    return re.findall(r'<div class="raw" dir="auto">(Alpha|Omega|Answer number \d+)', page.text)


def test_answers_show_in_step_and_keep_their_sides(voter, endpoint):
    waiting = ask(voter).url
    with half_written(endpoint):
        question = latest()
        assert len(question.draft["left"]) == len(question.draft["right"]) and question.left_model
        page = voter.look(waiting)
        assert page.action is None and not re.search("Hidden|aardvark|buffalo", page.text)
        assert sides(voter.client.get(waiting, headers=HTMX)) == sides(page)
        poll = re.search(r'hx-get="([^"]+seen=\w+)"', page.text)[1]
        assert voter.client.get(poll, headers=HTMX).status_code == 204
    battle = voter.look(poll, headers=HTMX)
    assert battle.action and sorted(sides(battle)) == ["Alpha", "Omega"] and sides(battle) == sides(page)
    assert latest().draft is None and "stream" not in Output.objects.first().sent


@one_database
def test_stopping_drops_the_calls_and_is_free_only_before_any_text(voter, endpoint, admin_user):
    stopped = voter.client.post(ask(voter).url + "stop/", follow=True).text
    assert "You stopped before" in stopped and "left today: 10" in stopped
    answer(latest().pk)
    assert not endpoint.received
    waiting = ask(voter).url
    with half_written(endpoint) as worker:
        assert Person("other").client.post(f"{waiting}stop/").status_code == 404
        for _ in range(2):
            stopped = voter.client.post(f"{waiting}stop/", follow=True).text
        worker.join(10)
        assert not worker.is_alive()
    assert "You stopped the answers" in stopped and "Alpha" in stopped and "left today: 9" in stopped
    assert "Alpha" in str(questions_asked(voter.voter)) and not Output.objects.exists()
    take_down(latest().prompt, admin_user, "Unlawful")
    assert latest().draft is None


@one_database
def test_each_failure_is_explained_and_free_but_tries_are_limited(voter, endpoint, settings):
    settings.ARENA_AD_HOC_PER_VOTER = 2
    for reply, explanation in [
        (error(500, "buffalo-2 is down"), "had a fault"),
        (error(401), "operator has to"),
        (streamed("Cut short", finish_reason=None), "had a fault"),
        (streamed("So", {"error": {"code": 402, "message": "buffalo-2"}}), "operator has to"),
        (streamed("Well", finish_reason="content_filter"), "could not take"),
        (
            streamed("I am buff", "alo-2, and I could go on for long", lambda: threading.Event().wait(5)),
            "away",
        ),
    ]:
        endpoint.usual = lambda body, reply=reply: reply if body["model"] == MODELS[1] else chat("Fine")
        page = ask_and_wait(voter).text
        assert explanation in page and "did not use one" in page and "buff" not in page
    assert "went unanswered" in ask(voter).text and not Output.objects.exists()


@one_database
def test_a_silent_model_is_replaced_and_then_drawn_last(voter, endpoint, settings, monkeypatch):
    monkeypatch.setattr("secrets.SystemRandom.shuffle", lambda self, models: None)
    settings.ARENA_AD_HOC_SILENCE_SECONDS = 0.5
    endpoint.add_model(MODELS[2])
    usual = endpoint.usual
    hang = streamed("It begins well enough, but then", lambda: threading.Event().wait(10))
    endpoint.usual = lambda body: hang if body["model"] == MODELS[0] else usual(body)
    assert ask_and_wait(voter).action
    assert [output.contestant.name for output in latest().showing.outputs] == [MODELS[2], MODELS[1]]
    settings.ARENA_AD_HOC_SILENCE_SECONDS = 8
    endpoint.received.clear()
    assert ask_and_wait(voter, "Another").action and len(endpoint.received) == 2


@one_database
def test_a_full_endpoint_is_called_busy_and_no_model_is_blamed(voter, endpoint, settings):
    settings.ARENA_AD_HOC_SILENCE_SECONDS, settings.ARENA_AD_HOC_SECONDS = 0.1, 1
    endpoint.add_model(MODELS[2])
    Endpoint.objects.update(concurrency=1)
    with job_lock(f"endpoint-{Endpoint.objects.get().pk}-slot-0", wait=True):
        assert "too busy" in ask_and_wait(voter).text
    assert not cache.get_many(f"ad-hoc-ailing-{model.pk}" for model in Contestant.objects.all())


@one_database
def test_a_server_that_refuses_streams_is_asked_for_the_whole_answer(voter, endpoint):
    usual = endpoint.usual
    endpoint.usual = lambda body: error(400, "Unsupported: 'stream'") if "stream" in body else usual(body)
    assert ask_and_wait(voter).action


def test_a_killed_workers_question_ends_at_no_cost(voter):
    waiting = ask(voter).url
    Question.objects.update(state="answering", worked_at=timezone.now(), draft={"left": "A", "right": "B"})
    with time_machine.travel(timezone.now() + timedelta(seconds=31)):
        page = voter.look(waiting).text
        assert "was interrupted" in page and "left today: 10" in page
        sweep_questions()
    assert (latest().failure, latest().draft) == ("interrupted", None)


@one_database
def test_a_follow_up_goes_to_the_same_models_and_one_vote_judges_it_all(voter, endpoint):
    first = ask_and_wait(voter)
    assert follow_up(voter, first).url == follow_up(voter, first).url
    assert voter.client.get(first.action).url.startswith("/vote/ask/")
    endpoint.add_model(MODELS[2])
    second = follow_up_and_wait(voter, first)
    assert sides(second) == sides(first) * 2 and "left today: 8" in second.text
    assert [message["role"] for message in endpoint.received[-1].body["messages"]] == [
        "user",
        "assistant",
        "user",
    ]
    assert follow_up_and_wait(voter, first).action == second.action and len(endpoint.received) == 4
    assert "Keep this" in follow_up(voter, first, "Keep this").text
    assert re.findall(r"/vote/ask/(\w+)/", voter.look("/vote/ask/").text) == [latest().token]
    stale = voter.client.post(first.action, {"choice": "left"}, follow=True)
    assert "has gone on since" in stale.text and not Vote.objects.exists()
    voter.answer(second, "left")
    assert "Waiting for your vote" not in voter.look("/vote/ask/").text
    assert follow_up(voter, second).status_code == 429
    voter.client.post(f"{second.action}offer/")
    assert Prompt.objects.get(origin="curated").turns == ["My private question"]
    voter.client.post("/account/delete/", {"confirm": "on"})
    assert "private" not in stored_texts() and "Answer number" not in stored_texts()


@one_database
def test_a_battle_outlives_a_failed_follow_up_and_a_vote_overtakes_one(voter, endpoint):
    first = ask_and_wait(voter)
    endpoint.script.append(error(401))
    page = follow_up_and_wait(voter, first)
    assert page.action == first.action and "operator has to" in page.text and "private follow-up" in page.text
    follow_up(voter, first)
    with half_written(endpoint):
        voter.answer(first, "left")
    assert latest().failure == "overtaken" and Output.objects.count() == 2
    assert Vote.objects.get().showing.state == "voted"


def test_erasing_reaches_the_whole_conversation_and_a_draft_under_way(voter, endpoint, admin_user):
    second = follow_up_and_wait(voter, ask_and_wait(voter))
    gone = Output.objects.latest("pk")
    follow_up(voter, second, "My private third")
    with half_written(endpoint):
        take_down(gone, admin_user, "Unlawful")
        assert latest().draft is None
        wait_for(lambda: latest().failure == "erased", "the calls to end")
    assert gone.turns[0] not in stored_texts() and Output.objects.filter(status="ready").count() == 2
    take_down(gone.prompt, admin_user, "Unlawful")
    assert "private" not in stored_texts() and not Output.objects.filter(status="ready").exists()


@one_database
def test_guests_need_a_quota_and_get_half_of_the_sites_at_most(voter, settings):
    guest = Person("guest", is_guest=True)
    assert "With an account you can" in ask(guest).text
    settings.ARENA_AD_HOC_PER_GUEST = 1
    settings.ARENA_AD_HOC_PER_SITE = 2
    assert ask(guest).status_code == 302
    assert "Guests have used their share" in ask(Person("another guest", is_guest=True)).text
    assert ask(voter).status_code == 302
