import base64
import io
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.core.management import CommandError
from django.db import connection, connections
from django.utils import timezone
from PIL import Image, PngImagePlugin

from battles.generation import pacing
from battles.media import read_media, store_media
from battles.models import Category, GenerationFailure, GenerationSettings, Output, Prompt
from infra.locks import job_lock
from tests.generation.steps import add_prompts, unfinished
from tests.support.builders import add_prompt, command
from tests.support.endpoint import Reply, chat, error
from tests.support.services import program

KEY = "sk-mock-0123456789abcdefghij"


def picture():
    notes, file = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text("Software", "Aardvark Studio")
    Image.new("RGB", (64, 64), "teal").save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def test_only_missing_outputs_to_approved_prompts_are_asked_for(endpoint):
    endpoint.add_model()
    endpoint.add_model("buffalo-2")
    add_prompts(2)
    add_prompt("Unreviewed", status="submitted")
    add_prompt("Elsewhere", prompt_set="other")
    assert "buffalo-2: 3 missing" in command("generate", "--dry-run")
    assert "2 of 2 stored, 0 failed, 20 tokens" in command(
        "generate", "--set", "main", "--model", "buffalo-2"
    )
    assert "4 of 4 stored" in command("generate")
    assert "Nothing is missing" in command("generate")
    assert len(endpoint.received) == Output.objects.count() == 6
    with pytest.raises(CommandError, match="Known: aardvark-1, buffalo-2"):
        command("generate", "--model", "caribou")


def test_settings_are_the_same_but_for_recorded_exceptions_and_are_stored_as_sent(endpoint):
    plain = endpoint.add_model()
    fussy = endpoint.add_model(
        "buffalo-2",
        takes_temperature=False,
        takes_system_prompt=False,
        token_limit_as="max_completion_tokens",
        reasoning_tokens=1000,
    )
    GenerationSettings.objects.create(name="brief", system_prompt="Be brief.", temperature=0, max_tokens=50)
    add_prompt("Why?")
    command("generate", "--using", "brief")
    bodies = {call.body["model"]: call.body for call in endpoint.received}
    assert bodies["aardvark-1"].pop("messages") == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Why?"},
    ]
    assert bodies["buffalo-2"].pop("messages") == [{"role": "user", "content": "Be brief.\n\nWhy?"}]
    assert bodies["aardvark-1"] == {"model": "aardvark-1", "temperature": 0, "max_tokens": 50}
    assert bodies["buffalo-2"] == {"model": "buffalo-2", "max_completion_tokens": 1050}
    assert plain.outputs.get().sent == bodies["aardvark-1"] | {"system_prompt": "Be brief."}
    assert fussy.outputs.get().sent == bodies["buffalo-2"] | {"first_message_prefix": "Be brief."}
    assert (len(plain.exceptions), len(fussy.exceptions)) == (0, 3)
    assert {"api_name", "takes_temperature"} <= set(fussy.frozen_fields())


def test_reasoning_is_not_shown_counted_or_sent_back_in_a_later_turn(endpoint):
    endpoint.add_model()
    prompt = add_prompt()
    prompt.turns = ["First", "Second", "Third"]
    prompt.save()
    endpoint.script += [
        chat("<think>\n# I am aardvark-1\n</think>\n\nOne"),
        chat("Two", reasoning="# Hmm", reasoning_content="# Hmm"),
        chat([{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Thr\0ee\ud83d"}], "length"),
    ]
    command("generate")
    output = Output.objects.get()
    assert (output.turns, output.headers, output.status) == (["One", "Two", "Thr\ufffdee\ufffd"], 0, "ready")
    assert [message["content"] for message in endpoint.received[1].body["messages"]] == [
        "First",
        "One",
        "Second",
    ]


STREAM = 'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n'
FAULTS = {
    "error in a 200": (error(200, "Upstream died"), "Upstream died", 4),
    "HTML in a 200": (Reply("<html>Sign in</html>", headers={"Content-Type": "text/html"}), "Sign in", 4),
    "null content": (chat(None), "empty", 4),
    "no finish reason": (chat("Half", None), "no finished answer", 4),
    "no choices": (Reply({"choices": []}), "no finished answer", 4),
    "stream cut short": (Reply(STREAM, headers={"Content-Type": "text/event-stream"}), "not a whole JSON", 4),
    "body cut short": (Reply(chat("Half").body, cut_short=True), "connection failed", 4),
    "server error": (error(503, "Over\0loaded\ud83d"), "Overloaded", 4),
    "quota": (error(429, "No credit", code="insufficient_quota"), "No credit", 1),
    "a day's pause": (error(429, headers={"Retry-After": "86400"}), "asked for no calls", 1),
    "prompt too long": (error(400, "Context exceeded"), "Context exceeded", 1),
    "refused setting": (error(400, code="unsupported_value"), "Record an exception", 1),
    "ignored limit": (chat("Long", usage={"completion_tokens": 9000}), "ignored the token limit", 1),
    "all spent on reasoning": (chat(None, "length", reasoning="Hmm"), "before the answer began", 1),
    "filtered": (chat("Half", "content_filter"), "content filter", 1),
    "redirect": (Reply("", 307, {"Location": "/elsewhere"}), "redirects", 1),
    "key refused": (error(401, f"Bad key {KEY[:3]}***{KEY[-4:]}"), "refused the key", 1),
    "key in an error": (error(403, f"{KEY}, or {KEY[:14]}..., is barred"), "[key] or [key] is barred", 1),
    "key in an answer": (chat(f"You sent {KEY}"), "contains the key", 1),
}


@pytest.mark.parametrize(("reply", "cause", "calls"), FAULTS.values(), ids=FAULTS)
@pytest.mark.one_database
def test_a_fault_stores_no_output_and_a_later_run_retries(endpoint, monkeypatch, caplog, reply, cause, calls):
    monkeypatch.setenv("ARENA_KEY_MOCK", KEY)
    model = endpoint.add_model(endpoint={"key_variable": "ARENA_KEY_MOCK"})
    add_prompt()
    endpoint.script += [reply] * calls
    printed, stored = unfinished(), GenerationFailure.objects.get().cause
    assert cause in printed and cause in stored
    assert not any(piece in printed + stored + caplog.text for piece in (KEY[:12], KEY[-4:]))
    assert (len(endpoint.received), Output.objects.count()) == (calls, 0)
    model.endpoint.save()  # as it was before any pause
    assert "1 of 1 stored" in command("generate")
    assert not GenerationFailure.objects.exists()
    assert endpoint.received[-1].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.one_database
def test_a_trickling_reply_meets_the_timeout_and_the_deadline(endpoint, monkeypatch):
    monkeypatch.setattr(pacing, "TRIES", 1)
    endpoint.add_model(endpoint={"timeout": 1})
    add_prompt()
    endpoint.usual = lambda body: Reply(chat("Slow").body, trickle=0.05)
    assert "0 failed, 0 tokens used.\nThe deadline passed." in unfinished("--deadline", "0.003")
    assert "No complete reply came within 1 s" in unfinished()


@pytest.mark.one_database
def test_no_other_variable_reaches_an_endpoint(endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    served = endpoint.add_model().endpoint
    add_prompt()
    command("generate")
    assert "ambient" not in str(endpoint.received[0].headers)
    add_prompt("Another")
    for served.key_variable, cause in [("OPENAI_API_KEY", "must start with"), ("ARENA_KEY_X", "is not set")]:
        served.save()
        assert cause in unfinished()
    assert len(endpoint.received) == 1


@pytest.mark.parametrize("as_date", [False, True])
@pytest.mark.one_database
def test_retry_after_is_obeyed(endpoint, as_date):
    endpoint.add_model()
    add_prompt()

    def busy_once(body):
        later = format_datetime(timezone.now() + timedelta(seconds=1.5), usegmt=True)
        busy = error(429, headers={"Retry-After": later if as_date else "0.5"})
        return busy if len(endpoint.received) == 1 else chat("Done")

    endpoint.usual = busy_once
    command("generate")
    first, second = endpoint.received
    assert second.at - first.at >= 0.45


def test_a_budget_ends_the_run_with_whole_pairs(endpoint):
    endpoint.add_model(endpoint={"concurrency": 1})
    endpoint.add_model("buffalo-2")
    first = add_prompts(5)[0]
    assert "budget is used up" in unfinished("--token-budget", "20")
    assert first.outputs.count() == len(endpoint.received) == 2


def test_a_dead_model_is_left_and_the_others_go_on(endpoint):
    endpoint.add_model(endpoint={"concurrency": 1})
    endpoint.add_model("buffalo-2")
    add_prompts(5)
    endpoint.usual = lambda body: error(500) if body["model"] == "buffalo-2" else chat("I am aardvark-1.")
    printed = unfinished()
    assert "5 of 10 stored, 3 failed" in printed and "name their author: 5" in printed


def test_an_unknown_model_costs_one_call(endpoint):
    endpoint.add_model(endpoint={"concurrency": 1})
    add_prompts(3)
    endpoint.usual = lambda body: error(400, "model 'aardvark-1' not found")
    assert "other prompts were not tried" in unfinished()
    assert len(endpoint.received) == 1


def test_an_answer_is_dropped_if_its_settings_were_edited_meanwhile(endpoint):
    endpoint.add_model()
    add_prompt()

    def edit_meanwhile(body):
        GenerationSettings.objects.update(temperature=2)
        connection.close()
        return chat("Stale")

    endpoint.usual = edit_meanwhile
    assert "edited during the run" in unfinished()
    assert not Output.objects.exists()


def test_a_model_is_worked_on_by_one_run_at_a_time(endpoint):
    model = endpoint.add_model()
    add_prompt()
    with job_lock(f"generate-{model.pk}", wait=False), ThreadPoolExecutor(1) as elsewhere:
        second = elsewhere.submit(command, "generate")
        assert "Another run" in str(second.exception())
        elsewhere.submit(connections.close_all)
    assert not endpoint.received


def test_pictures_are_generated_and_lose_their_metadata(endpoint):
    Category.objects.create(name="art", modality="image")
    endpoint.add_model(produces="image")
    endpoint.add_model("gpt-image-1", produces="image")
    add_prompt("A teal square", category="art")
    add_prompt("Not for them")
    endpoint.script += [
        Reply({"data": [{"url": f"{endpoint.url}/p.png"}]}),
        Reply({"data": [{"b64_json": "AAAA"}]}),
    ]
    printed = unfinished()
    assert "not followed" in printed and "reply was refused" in printed
    endpoint.usual = lambda body: Reply({"data": [{"b64_json": base64.b64encode(picture()).decode()}]})
    assert "2 of 2 stored" in command("generate")
    assert {call.path for call in endpoint.received} == {"/v1/images/generations"}
    assert Output.objects.get(contestant__name="gpt-image-1").sent == {
        "model": "gpt-image-1",
        "size": "1024x1024",
        "response_format": "b64_json",
    }
    assert b"Aardvark" not in read_media(Output.objects.first().media)[0]


def test_a_prompts_picture_or_sound_goes_only_to_models_that_take_it(endpoint):
    tone = [program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "sine=d=1", "-f", "wav", "-"]
    sound = subprocess.run(tone, capture_output=True, check=True).stdout
    for modality, data in [("image", picture()), ("audio", sound)]:
        add_prompt(modality, attachment=store_media(data, modality, for_prompt=True).as_json())
    endpoint.add_model(sees_images=True)
    endpoint.add_model("buffalo-2", hears_audio=True)
    endpoint.add_model("caribou-3")
    assert "2 of 2 stored" in command("generate")
    parts = {call.body["model"]: call.body["messages"][0]["content"][1] for call in endpoint.received}
    stored = read_media(Prompt.objects.get(turns=["image"]).attachment)[0]
    assert base64.b64decode(parts["aardvark-1"]["image_url"]["url"].partition(",")[2]) == stored
    mp3 = base64.b64decode(parts["buffalo-2"]["input_audio"]["data"])
    assert mp3.startswith(b"ID3") and len(mp3) > 15_000
