"""Prompts that come as chat messages, and the context that they keep."""

import csv
import json

import pytest
from django.core.management import CommandError

from battles.exporting import FORMATS, encode_table, prompt_records
from battles.models import Output, Prompt
from battles.takedowns import take_down
from tests.support.builders import MODELS, Person, add_output, command, dumped, write_jsonl

pytestmark = pytest.mark.django_db


def messages(*said):
    return [{"role": role, "content": content} for role, content in said]


CONTEXT = messages(("system", "Be <b>brief</b>."), ("user", "A fruit?"), ("assistant", "**Plum.**"))
CHAT = [*CONTEXT, *messages(("user", "Another?"))]


def load(tmp_path, *rows):
    return command("import_prompts", write_jsonl(tmp_path / "p.jsonl", rows), "--set", "main", "--approve")


def stored():
    return list(Prompt.objects.order_by("id").values_list("context", "turns"))


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": CHAT},
        {"messages": [*CHAT[:3], {"role": "User ", "content": [{"type": "text", "text": "Another?"}]}]},
        {
            "conversations": [
                {"from": who, "value": each["content"]}
                for who, each in zip(("system", "human", "gpt", "human"), CHAT, strict=True)
            ]
        },
        {"context": CONTEXT, "turns": ["Another?"]},
        {"system": CHAT[0]["content"], "messages": CHAT[1:]},
        {"messages": [{"type": each["role"], "content": each["content"]} for each in CHAT]},
        {"messages": [{"role": each["role"], "parts": [{"text": each["content"]}]} for each in CHAT]},
        {"messages": repr(CHAT).replace("}, {", "}\n {")},
    ],
)
def test_the_last_user_message_is_the_turn_and_the_rest_its_context(tmp_path, row):
    assert "1 of those added have a system message" in load(tmp_path, row)
    assert stored() == [(CONTEXT, ["Another?"])]


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_a_spreadsheets_cell_may_hold_the_messages(tmp_path, write):
    with (tmp_path / "p.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "messages"], [1, write(CHAT)]])
    command("import_prompts", tmp_path / "p.csv", "--set", "main")
    assert stored() == [(CONTEXT, ["Another?"])]


def test_a_closing_answer_is_left_out_and_reported_and_a_blank_system_message_is_none(tmp_path):
    row = {"messages": messages(("system", ""), ("user", "One"), ("user", "Two"), ("assistant", "Three"))}
    assert "1 ended with an assistant message, which was left out" in load(tmp_path, row)
    assert stored() == [([], ["One", "Two"])]


@pytest.mark.parametrize(
    ("chat", "cause"),
    [
        (messages(("tool", "4"), ("user", "So?")), "role is 'tool'"),
        (messages(("system", "Be brief.")), "must end with one from the user"),
        (messages(("user", [{"type": "image_url", "image_url": {}}])), "only text"),
        (messages(("system", "a\0"), ("user", "So?")), "NUL"),
    ],
)
def test_messages_that_make_no_prompt_are_refused_with_the_cause(tmp_path, chat, cause):
    with pytest.raises(CommandError, match=f"line 1: .*{cause}"):
        load(tmp_path, {"messages": chat})


def test_the_same_words_in_another_context_are_another_prompt_and_answers_find_theirs(tmp_path):
    assert "2 added" in load(tmp_path, {"prompt": CHAT}, {"prompt": "Another?"})
    whole = [*CHAT, *messages(("assistant", "Fig."))]
    answers = write_jsonl(tmp_path / "o.jsonl", [{"prompt": CHAT, "model": "heron", "messages": whole}])
    command("import_outputs", answers, "--set", "main")
    assert Output.objects.values_list("prompt__context", "turns").get() == (CONTEXT, ["Fig."])


def test_voters_see_the_context_and_dumps_carry_it_until_it_is_taken_down(tmp_path, admin_user, admin_client):
    load(tmp_path, {"prompt": CHAT})
    prompt = Prompt.objects.get()
    assert (
        "Context, system:</b> Be &lt;b&gt;"
        in admin_client.get(f"/admin/battles/prompt/{prompt.pk}/change/").text
    )
    for index in range(2):
        add_output(prompt, MODELS[index], f"reply 0-{index}")
    person = Person()
    page = person.look()
    places = [page.text.index(text) for text in ("Be &lt;b&gt;brief", "<strong>Plum.", "Another?", "reply 0")]
    assert places == sorted(places)
    person.answer(page, "left")
    command("publish")
    assert dumped("prompts.jsonl")[0]["context"] == CONTEXT
    take_down(prompt, admin_user, "Unlawful")
    assert "Plum" not in str(list(Prompt.objects.values()))


@pytest.mark.parametrize("file_format", FORMATS)
def test_an_export_keeps_the_context(tmp_path, file_format):
    load(tmp_path, {"prompt": CHAT}, {"prompt": "Plain"})
    path = tmp_path / f"export.{file_format}"
    path.write_bytes(encode_table(prompt_records(Prompt.objects.order_by("id")), file_format))
    command("import_prompts", path, "--set", "copy")
    assert stored()[2:] == stored()[:2]


@pytest.mark.parametrize(
    ("beside", "context"),
    [
        ({"context": "A passage."}, messages(("system", "A passage."))),
        ({"history": [["Q", "A"]]}, messages(("user", "Q"), ("assistant", "A"))),
    ],
)
def test_a_column_that_may_be_context_is_named_in_the_report_and_read_on_request(tmp_path, beside, context):
    (column,) = beside
    assert f"The column {column} was not read" in load(tmp_path, {"instruction": "When?"} | beside)
    command("import_prompts", tmp_path / "p.jsonl", "--set", "with", "--context-column", column)
    assert stored() == [([], ["When?"]), (context, ["When?"])]


@pytest.mark.parametrize(
    "text",
    [
        '[{"from": "Paris", "to": "Rome"}]',
        '[{"role": "admin", "text": "x"}]',
        f"{json.dumps(CHAT)} As [YAML]",
    ],
)
def test_a_prompt_that_only_holds_json_stays_text(tmp_path, text):
    load(tmp_path, {"prompt": text})
    assert stored() == [([], [text])]


def test_neither_the_contexts_answer_nor_reasoning_is_taken_for_the_models(tmp_path):
    load(tmp_path, {"id": 1, "prompt": CHAT})
    parts = [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Fig."}]
    rows = [
        {"id": 1, "model": "silent", "messages": CHAT},
        {"id": 1, "model": "heron", "messages": json.dumps(messages(("assistant", parts)))},
    ]
    assert "Skipped 1 blank" in command(
        "import_outputs", write_jsonl(tmp_path / "o.jsonl", rows), "--set", "main"
    )
    assert Output.objects.get().turns == ["Fig."]


def test_messages_that_were_taken_down_when_they_were_read_as_turns_stay_down(tmp_path, admin_user):
    load(tmp_path, {"turns": [message["content"] for message in CHAT]})
    take_down(Prompt.objects.get(), admin_user, "Unlawful")
    assert "Skipped 1 taken down" in load(tmp_path, {"prompt": CHAT})
