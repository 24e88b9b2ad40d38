import json

import pytest
from django.core.management import CommandError

from battles.models import Contestant, Output
from tests.support.builders import add_output, add_prompt, command, write_history, write_jsonl

pytestmark = pytest.mark.django_db


def load(tmp_path, rows, *flags):
    return command("import_outputs", write_jsonl(tmp_path / "outputs.jsonl", rows), "--set", "main", *flags)


def stored():
    rows = Output.objects.values_list("prompt__key", "contestant__name", "turns")
    return {(key, model): turns for key, model, turns in rows}


def lines(*paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def test_answers_in_mt_benchs_layout_load_unchanged_and_only_once(texts):
    command("import_prompts", texts / "question.jsonl", "--set", "mt")
    paths = sorted((texts / "answers").iterdir())
    rows = lines(*paths)
    assert f"{len(rows)} rows read, {len(rows)} added" in command("import_outputs", *paths, "--set", "mt")
    assert f"0 added, {len(rows)} skipped" in command("import_outputs", *paths, "--set", "mt")
    assert stored() == {
        (str(row["question_id"]), row["model_id"]): row["choices"][0]["turns"] for row in rows
    }


def test_answers_in_arena_hards_layout_load_unchanged(tmp_path):
    add_prompt("Why?", key="0a1b")
    messages = [{"content": "Why?", "role": "user"}, {"content": {"answer": " So.\n"}, "role": "assistant"}]
    load(tmp_path, [{"uid": "0a1b", "ans_id": "x", "model": "heron", "messages": messages}])
    assert stored() == {("0a1b", "heron"): [" So.\n"]}


def test_outputs_in_llmfaos_layout_load_under_their_names_and_blank_ones_are_reported(tmp_path):
    add_prompt("Why?", key="8")
    rows = [
        {"id": 0, "model": 97, "result": "\nSo.", "prompt": 8, "name": "Heron (7B)", "type": "chat"},
        {"id": 1, "model": 29, "result": " \n", "prompt": 8, "name": "Otter", "type": "chat"},
    ]
    assert "Skipped 1 blank: outputs.jsonl:2" in load(tmp_path, rows)
    assert stored() == {("8", "Heron (7B)"): ["\nSo."]}


def test_a_plain_table_names_prompts_by_id_or_by_text(tmp_path):
    add_prompt("Why?", key="q1")
    (tmp_path / "outputs.csv").write_text(
        'Prompt,Model,Text\nq1,one," Because,\nthat is why."\nWhy?,two,42\n'
    )
    command("import_outputs", tmp_path / "outputs.csv", "--set", "main")
    assert stored() == {("q1", "one"): [" Because,\nthat is why."], ("q1", "two"): ["42"]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"prompt": "q9", "model": "two", "text": "x"}, "has no prompt 'q9'"),
        ({"prompt": "q1", "model": "", "text": "x"}, "name is blank"),
        ({"prompt": "q1", "text": "x"}, "no model column"),
        ({"prompt": "q1", "model": "two", "turns": ["x", "y"]}, "2 turns, and its prompt 1"),
        ({"prompt": "q1", "model": "ONE", "text": "other"}, "earlier in this import"),
        ({"prompt": "q1", "model": "two", "choices": []}, "expected choices"),
    ],
)
def test_a_bad_row_is_named_and_nothing_loads(tmp_path, row, cause):
    add_prompt(key="q1")
    with pytest.raises(CommandError, match=f"line 2: .*{cause}"):
        load(tmp_path, [{"prompt": "q1", "model": "one", "text": "fine"}, row])
    assert not (Output.objects.exists() or Contestant.objects.exists())


def test_an_id_saved_as_a_float_finds_its_prompt(tmp_path):
    add_prompt(key="7")
    load(
        tmp_path,
        [{"prompt": "7.0", "model": "one", "text": "x"}, {"prompt": 7.0, "model": "two", "text": "y"}],
    )
    assert stored() == {("7", "one"): ["x"], ("7", "two"): ["y"]}


def test_an_unknown_set_is_named(tmp_path):
    with pytest.raises(CommandError, match="no prompt set named 'main'"):
        load(tmp_path, [{"prompt": "q1", "model": "one", "text": "x"}])


def test_a_changed_output_becomes_a_new_version_only_on_request(tmp_path):
    add_prompt(key="q1")
    load(tmp_path, [{"prompt": "q1", "text": "Old"}], "--model", "one")
    changed = [{"prompt": "q1", "model": "one", "text": "New"}]
    with pytest.raises(CommandError, match="--replace"):
        load(tmp_path, changed)
    assert "no more votes, even in an open round" in load(tmp_path, changed, "--replace")
    versions = Output.objects.order_by("id").values_list("turns", "status")
    assert list(versions) == [(["Old"], "replaced"), (["New"], "ready")]


def test_a_text_that_was_taken_down_is_never_replaced(tmp_path):
    add_output(add_prompt(key="q"), "writer", "Someone's address")
    Output.objects.update(status="taken_down")
    (tmp_path / "again.csv").write_text("prompt,model,text\nq,writer,Other words\n")
    assert "Skipped 1 taken down" in command(
        "import_outputs", tmp_path / "again.csv", "--set", "main", "--replace"
    )
    assert Output.objects.get().status == "taken_down"


def test_reasoning_is_removed_and_reported(tmp_path):
    add_prompt(key="1")
    texts = {"a": "<think>Hm.</think>\n\nYes", "b": "<think>Hm, hm", "c": "Use a <think> tag."}
    rows = [{"prompt": "1", "model": model, "text": text} for model, text in texts.items()]
    report = load(tmp_path, rows)
    assert "1 of those added began with reasoning" in report
    assert "Skipped 1 with reasoning and no answer" in report
    assert stored() == {("1", "a"): ["Yes"], ("1", "c"): ["Use a <think> tag."]}
    assert Output.objects.get(contestant__name="a").length == 3
    assert "0 added" in load(tmp_path, rows)


def test_an_alpaca_instruction_is_followed_by_its_input(tmp_path):
    answers = {"cat": "chat", "dog": "chien", "": "What?"}
    rows = [{"instruction": "Translate", "input": word, "output": text} for word, text in answers.items()]
    command("import_prompts", write_jsonl(tmp_path / "alpaca.jsonl", rows), "--set", "main")
    load(tmp_path, rows, "--model", "x")
    assert list(Output.objects.order_by("id").values_list("prompt__turns", "turns")) == [
        (["Translate\n\ncat"], ["chat"]),
        (["Translate\n\ndog"], ["chien"]),
        (["Translate"], ["What?"]),
    ]


def batch_row(key, body=None, status=200, error=None):
    response = body and {"status_code": status, "body": body}
    return {"id": "batch_req_1", "custom_id": key, "response": response, "error": error}


def test_a_batchs_results_are_read_as_they_come_and_its_failed_rows_reported(tmp_path):
    for key in "abcde":
        add_prompt(f"Question {key}", key=key)

    def completion(ending):
        return {"model": "otter", "choices": [{"message": {"content": "Yes"}, "finish_reason": ending}]}

    said = {"type": "message", "content": [{"type": "output_text", "text": "No"}]}
    printed = load(
        tmp_path,
        [
            batch_row("a", completion("stop")),
            batch_row(
                "b", {"model": "otter", "status": "completed", "output": [{"type": "reasoning"}, said]}
            ),
            batch_row("c", completion("content_filter")),
            batch_row("d", {"error": {"message": "Too long"}}, status=400),
            batch_row("e", error={"code": "batch_expired", "message": "It expired"}),
        ],
    )
    assert stored() == {("a", "otter"): ["Yes"], ("b", "otter"): ["No"]}
    for line in ("2 added, 3 skipped", "content filter", "(Too long): outputs.jsonl:4", "(It expired)"):
        assert line in printed


def test_a_model_may_be_a_generator_or_a_nested_field(tmp_path):
    add_prompt("Why?", key="1")
    load(tmp_path, [{"instruction": "Why?", "output": "So.", "generator": "otter"}])
    row = {"id": 1, "data": {"Model ID": "wren"}, "choices": [{"text": "Thus."}]}
    load(tmp_path, [row], "--model-column", "data.model_id", "--text-column", "choices.0.text")
    assert stored() == {("1", "otter"): ["So."], ("1", "wren"): ["Thus."]}


def test_spellings_that_convert_would_merge_are_one_model_and_the_report_says_so(tmp_path):
    for key in "123":
        add_prompt(f"Question {key}", key=key)
    rows = [
        {"id": key, "model": name, "text": "x"}
        for key, name in zip("123", ("Lynx 2", "lynx  2.", "Ｌynx 2"), strict=True)
    ]
    assert "'lynx  2.' was read as 'Lynx 2'" in load(tmp_path, rows)
    assert "'LYNX 2' was read as 'Lynx 2'" in command(
        "import_dump", write_history(tmp_path / "h", [("LYNX 2", "y", "tie")])
    )
    assert list(Contestant.objects.values_list("name", flat=True)) == ["Lynx 2", "y"]
