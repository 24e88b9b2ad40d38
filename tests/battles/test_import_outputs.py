import json

import pytest
from django.core.management import CommandError

from battles.models import Contestant, Output
from tests.support.builders import add_output, add_prompt, command, write_jsonl

pytestmark = pytest.mark.django_db


def load(tmp_path, rows, *flags):
    return command("import_outputs", write_jsonl(tmp_path / "outputs.jsonl", rows), "--set", "main", *flags)


def stored():
    rows = Output.objects.values_list("prompt__key", "contestant__name", "turns")
    return {(key, model): turns for key, model, turns in rows}


def lines(*paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def test_mt_bench_answers_load_unchanged_and_only_once(shared_data):
    command("import_prompts", shared_data / "mt-bench/question.jsonl", "--set", "mt")
    paths = sorted((shared_data / "mt-bench/answers").iterdir())
    assert "320 rows read, 320 added" in command("import_outputs", *paths, "--set", "mt")
    assert "0 added, 320 skipped" in command("import_outputs", *paths, "--set", "mt")
    assert stored() == {
        (str(r["question_id"]), r["model_id"]): r["choices"][0]["turns"] for r in lines(*paths)
    }


def test_arena_hard_answers_load_unchanged(shared_data):
    command("import_prompts", shared_data / "arena-hard/question.jsonl", "--set", "hard")
    paths = sorted((shared_data / "arena-hard").glob("gpt*.jsonl"))
    command("import_outputs", *paths, "--set", "hard")
    assert stored() == {
        (r["uid"], r["model"]): [r["messages"][1]["content"]["answer"]] for r in lines(*paths)
    }
    assert all(html[0].strip() for html in Output.objects.values_list("html", flat=True))


def test_llmfao_outputs_load_under_their_names_and_blank_ones_are_reported(shared_data):
    command("import_prompts", shared_data / "llmfao/prompts.jsonl", "--set", "llmfao")
    path = shared_data / "llmfao/results.jsonl"
    assert "Skipped 69 blank: results.jsonl:" in command("import_outputs", path, "--set", "llmfao")
    assert stored() == {
        (str(r["prompt"]), r["name"]): [r["result"]] for r in lines(path) if r["result"].strip()
    }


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
    load(tmp_path, changed, "--replace")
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
