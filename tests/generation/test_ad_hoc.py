import threading
from datetime import timedelta

import pytest
import time_machine
from django.contrib.admin.models import CHANGE, LogEntry
from django.db import connection
from django.utils import timezone

from battles.models import Output, Prompt
from battles.takedowns import take_down
from tests.support.builders import HTMX, MODELS, Person, command, download
from tests.support.endpoint import chat, error
from tests.support.services import wait_for
from voting.models import Question, Vote
from voting.tasks import answer


@pytest.fixture
def voter(endpoint):
    for name in MODELS[:2]:
        endpoint.add_model(name)
    return Person()


def ask(person, text="My private question"):
    return person.client.post("/vote/ask/", {"text": text})


def ask_and_wait(person, text="My private question"):
    waiting = ask(person, text).url
    answer(Question.objects.latest("pk").pk)
    return person.look(waiting, follow=True)


def test_the_vote_is_blind_never_counts_and_reaches_no_dump(voter):
    assert "outside providers" in voter.look("/vote/ask/").text
    battle = ask_and_wait(voter)
    assert "Answer number" in battle.text and not any(name in battle.text for name in MODELS)
    reveal = voter.answer(battle, "left").text
    assert all(name in reveal for name in MODELS[:2])
    assert Vote.objects.get().eligibility == "ad_hoc"
    command("publish")
    assert [download(f"{name}.jsonl") for name in ("votes", "battles", "prompts", "outputs")] == [b""] * 4
    assert Person("other").client.get(f"/vote/ask/{Question.objects.get().token}/").status_code == 404


def test_nothing_shows_until_both_have_answered_and_a_repeated_task_asks_no_one(voter, endpoint):
    slow = threading.Event()
    endpoint.usual = lambda body: (
        chat("Quick") if body["model"] == MODELS[0] else slow.wait(20) and chat("Slow")
    )
    waiting = ask(voter).url
    worker = threading.Thread(target=lambda: (answer(Question.objects.get().pk), connection.close()))
    worker.start()
    wait_for(lambda: len(endpoint.received) == 2 and endpoint.at_once == 1, "the quick answer")
    answer(Question.objects.get().pk)
    assert voter.client.get(waiting, headers=HTMX).status_code == 204
    assert "Quick" not in voter.look(waiting).text
    slow.set()
    worker.join()
    page = voter.look(waiting, follow=True).text
    assert "Quick" in page and "Slow" in page and len(endpoint.received) == 2


@pytest.mark.parametrize("reply", [chat("I am buffalo-2."), chat("Same"), error(400, "buffalo-2 is ill")])
def test_a_telling_identical_or_failed_answer_is_not_put_to_a_vote(voter, endpoint, reply):
    endpoint.usual = lambda body: {MODELS[0]: chat("Same"), MODELS[1]: reply}.get(
        body["model"], chat("Other")
    )
    page = ask_and_wait(voter)
    assert page.action is None and "My private question" in page.text and "buffalo" not in page.text
    assert not Output.objects.exists()
    endpoint.add_model(MODELS[2])
    assert ask_and_wait(voter).action
    assert sorted(output.turns[0] for output in Output.objects.all()) == ["Other", "Same"]


def test_quotas_hold_for_a_voter_and_for_the_site_until_midnight(voter, settings):
    settings.ARENA_AD_HOC_PER_VOTER, settings.ARENA_AD_HOC_PER_SITE = 1, 2
    assert ask(voter).url == ask(voter).url
    assert "still being answered" in ask(voter, "Another").text
    answer(Question.objects.get().pk)
    refused = ask(voter, "Keep this text")
    assert refused.status_code == 429 and "You have used" in refused.text and "Keep this text" in refused.text
    assert ask(Person("second")).status_code == 302
    assert "The arena has used" in ask(Person("third")).text
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert ask(voter).status_code == 302


def test_a_question_that_no_worker_answers_is_given_up(voter, endpoint):
    waiting = ask(voter).url
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        assert "has not begun on your question" in voter.client.get(waiting, {"seen": ""}, headers=HTMX).text
    with time_machine.travel(timezone.now() + timedelta(minutes=4)):
        assert "You can ask again" in voter.look(waiting).text
        answer(Question.objects.get().pk)
    assert not endpoint.received


def test_bad_text_is_refused_and_markup_stays_text(voter):
    for text, message in [(" ", "required"), ("a\0b", "Null"), ("x" * 8001, "at most 8000")]:
        assert message in ask(voter, text).text
    assert "&lt;script&gt;" in voter.look(ask(voter, "<script>" + "a\r\n" * 3990).url).text


def test_asking_needs_two_willing_models(endpoint):
    endpoint.add_model()
    endpoint.add_model("buffalo-2", answers_ad_hoc=False)
    assert "does not take" in ask(Person()).text
    assert "/vote/ask/" not in Person("early").look().text
    endpoint.add_model("caribou-3")
    assert "/vote/ask/" in Person("late").look().text


def test_an_offered_prompt_is_reviewed_and_its_authors_votes_never_count(voter, endpoint, admin_client):
    battle, other = ask_and_wait(voter), Person("other")
    offer = battle.action + "offer/"
    assert voter.client.post(offer).status_code == 404
    voter.answer(battle, "tie")
    assert other.client.post(offer).status_code == 404
    for table in ("prompt", "output"):
        assert "My private" not in admin_client.get(f"/admin/battles/{table}/").text
    for _ in range(2):
        assert "curators have your question" in voter.client.post(offer, headers=HTMX).text
    assert "My private" in admin_client.get("/admin/battles/prompt/?status__exact=submitted").text
    assert Prompt.objects.filter(status="submitted").update(status="approved") == 1
    endpoint.usual = lambda body: chat(f"Another answer, number {body['model'][-1]}")
    assert "2 of 2 stored" in command("generate")
    voter.vote()
    other.vote()
    stamps = Vote.objects.order_by("pk").values_list("eligibility", flat=True)
    assert list(stamps) == ["ad_hoc", "own_prompt", "eligible"]


def stored_texts():
    return str([*Prompt.objects.values(), *Output.objects.values(), *LogEntry.objects.values()])


@pytest.mark.parametrize("status", ["submitted", "rejected", "approved"])
def test_an_offered_copy_goes_with_the_account_unless_it_was_approved(voter, admin_user, status):
    battle = ask_and_wait(voter)
    voter.answer(battle, "left")
    voter.client.post(f"{battle.action}offer/")
    copies = Prompt.objects.filter(origin="curated")
    copies.update(status=status)
    LogEntry.objects.log_actions(admin_user.pk, copies, CHANGE)
    voter.client.post("/account/delete/", {"confirm": "on"})
    assert ("My private question" in stored_texts()) == (status == "approved")
    assert ask_and_wait(Person("next")).action  # the same words are not barred


def test_answers_that_arrive_after_the_account_was_deleted_are_not_kept(voter, endpoint):
    deleted = threading.Event()
    endpoint.usual = lambda body: deleted.wait(20) and chat(f"My private question, {len(body['model'])}")
    ask(voter)
    worker = threading.Thread(target=lambda: (answer(Question.objects.get().pk), connection.close()))
    worker.start()
    wait_for(lambda: len(endpoint.received) == 2, "both calls")
    voter.client.post("/account/delete/", {"confirm": "on"})
    deleted.set()
    worker.join()
    assert list(Output.objects.values_list("status", flat=True)) == ["taken_down"] * 2
    assert "private" not in stored_texts()


def test_a_question_that_was_taken_down_cannot_be_asked_again_even_after_its_author_left(voter, admin_user):
    ask(voter)
    take_down(Prompt.objects.get(), admin_user, "Unlawful")
    voter.client.post("/account/delete/", {"confirm": "on"})
    assert "cannot be asked here" in ask(Person("next")).text
