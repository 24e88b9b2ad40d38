"""What real providers send, simulated by a mock on loopback."""

import base64
import time

import pytest
from django.core.management import CommandError

from battles.generation import pacing
from battles.models import (
    Category,
    Contestant,
    Endpoint,
    GenerationFailure,
    GenerationSettings,
    Output,
    Translation,
)
from tests.generation.steps import add_prompts, unfinished
from tests.support.builders import add_prompt, command
from tests.support.endpoint import Reply, chat, error
from tests.support.media import picture

pytestmark = pytest.mark.one_database
ONE_AT_A_TIME = {"concurrency": 1}


@pytest.mark.parametrize(
    ("ending", "calls"),
    [
        ("insufficient_system_resource", 4),
        ("content_filter: RECITATION", 1),
        ("model_length", 1),
        ("novel", 1),
    ],
)
def test_only_a_known_good_finish_reason_stores_an_answer_or_a_translation(endpoint, ending, calls):
    endpoint.add_model()
    add_prompt()
    endpoint.usual = lambda body: chat("Half a sent", ending)
    assert ending in unfinished()
    assert len(endpoint.received) == calls
    with pytest.raises(CommandError, match="1 failed"):
        command("translate", "de", "--model", "aardvark-1")
    assert not Output.objects.exists() and not Translation.objects.exists()


@pytest.mark.parametrize(
    "filtered",
    [
        Reply({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        error(400, "The response was filtered", code="content_filter"),
        error(403, "Your input was flagged: what temperature kills?"),
        error(400, "This model's maximum context length is 8 tokens. Lower max_tokens."),
        error(400, "input length and `max_tokens` exceed context limit: 199759 + 2048 > 200000"),
    ],
)
def test_prompts_that_are_refused_for_what_they_say_do_not_end_the_run(endpoint, filtered):
    endpoint.add_model(endpoint=ONE_AT_A_TIME)
    add_prompts(8)
    endpoint.script += [filtered] * 6
    assert "2 of 8 stored" in unfinished()
    assert len(endpoint.received) == 8


@pytest.mark.parametrize(
    ("reply", "calls", "remedy"),
    [
        (error(400, "Your credit balance is too low."), 1, "too low. Add credit"),
        (error(400, "`temperature` is deprecated for this model."), 1, "this model. Record an exception"),
        (error(403, "Key limit exceeded"), 1, "exceeded. Raise the key's limit"),
        (
            error(400, "Provider returned error", metadata={"raw": "No temperature here"}),
            1,
            "here. Record an",
        ),
        (
            Reply([{"error": {"message": "Quota", "details": ["RequestsPerDay"]}}], 429),
            1,
            "Quota. The day's limit",
        ),
        (error(429, "It reached its monthly spending limit"), 1, "limit. Raise the key's limit"),
        (error(400, "max_tokens is too large: 2048"), 4, "2048. It said so for 4"),
        (error(400, "The maximum context length is 2048"), 15, "2048. It said so for 15"),
        (error(403, "This region is not served"), 4, "not served. It said so for 4 prompts in a row"),
    ],
)
def test_a_refusal_of_every_prompt_stops_the_run_with_its_words_and_a_remedy(endpoint, reply, calls, remedy):
    endpoint.add_model(endpoint=ONE_AT_A_TIME)
    add_prompts(17)
    endpoint.usual = lambda body: reply
    assert remedy in unfinished()
    assert len(endpoint.received) == calls
    with pytest.raises(CommandError, match=remedy):
        command("translate", "de", "--model", "aardvark-1")


def test_refusals_between_answers_are_those_prompts_own(endpoint):
    endpoint.add_model(endpoint=ONE_AT_A_TIME)
    add_prompts(12)
    endpoint.script += [error(400, "No"), error(400, "No"), chat("Yes")] * 4
    assert "4 of 12 stored" in unfinished()
    assert GenerationFailure.objects.count() == 8


@pytest.mark.parametrize("refused_calls_count", [False, True])
def test_a_limit_of_ten_calls_a_minute_slows_the_run_and_loses_nothing(
    endpoint, monkeypatch, refused_calls_count
):
    second = 0.015  # of the provider's
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_SECONDS", second)
    endpoint.add_model()
    add_prompts(25)
    counted = []

    def limited(body):
        allowed = sum(time.monotonic() - at < 60 * second for at in counted) < 10
        if allowed or refused_calls_count:
            counted.append(time.monotonic())
        return (
            chat("Yes")
            if allowed
            else error(429, "You exceeded your quota, please check your billing details")
        )

    endpoint.usual = limited
    assert "25 of 25 stored, 0 failed" in command("generate")


def test_a_delay_in_the_body_is_waited_for(endpoint):
    endpoint.add_model()
    add_prompt()
    endpoint.script.append(Reply([{"error": {"message": "Slow", "details": [{"retryDelay": "0.4s"}]}}], 429))
    command("generate")
    assert endpoint.received[1].at - endpoint.received[0].at >= 0.4


def test_extra_fields_are_sent_recorded_and_public_even_after_they_change(endpoint, client):
    fields = {"provider": {"require_parameters": True}}
    endpoint.add_model(endpoint={"extra_fields": fields})
    add_prompt()
    command("generate")
    assert endpoint.received[0].body["provider"] == fields["provider"]
    assert Output.objects.get().sent["extra_fields"] == fields
    Endpoint.objects.update(extra_fields=None)
    Contestant.objects.update(entered_at=Output.objects.get().created_at)
    assert "require_parameters" in client.get("/models/").text


def test_an_image_model_that_refuses_the_format_is_found_out_whatever_its_name(endpoint):
    Category.objects.create(name="art", modality="image")
    endpoint.add_model("our-deployment", endpoint=ONE_AT_A_TIME, produces="image")
    for text in ("A square", "A circle"):
        add_prompt(text, category="art")
    drawn = Reply({"data": [{"b64_json": base64.b64encode(picture()).decode()}]})
    refused = error(400, "Unknown parameter: 'response_format'.", code="unknown_parameter")
    endpoint.usual = lambda body: refused if "response_format" in body else drawn
    assert "2 of 2 stored, 0 failed" in command("generate")
    assert len(endpoint.received) == 3


@pytest.mark.parametrize("takes_system_prompt", [True, False])
def test_a_model_gets_a_prompts_context_after_the_settings_own_instructions(endpoint, takes_system_prompt):
    GenerationSettings.objects.filter(pk=GenerationSettings.default().pk).update(system_prompt="Be kind.")
    endpoint.add_model(takes_system_prompt=takes_system_prompt)
    said = [("system", "Be brief."), ("user", "A fruit?"), ("assistant", "Plum.")]
    add_prompt("Another?", context=[{"role": role, "content": text} for role, text in said])
    command("generate")
    opening = [("system", "Be kind.\n\nBe brief."), ("user", "A fruit?")]
    if not takes_system_prompt:
        opening = [("user", "Be kind.\n\nBe brief.\n\nA fruit?")]
    sent = [(message["role"], message["content"]) for message in endpoint.received[0].body["messages"]]
    assert sent == [*opening, ("assistant", "Plum."), ("user", "Another?")]
