"""The files load as their authors published them, with their published numbers of rows."""

import pytest

from battles.models import Output, Prompt
from tests.engine.arenas import read_lines
from tests.support.builders import command, fill_pool
from voting.models import GoldTask

pytestmark = pytest.mark.django_db


def stored_outputs():
    rows = Output.objects.values_list("prompt__key", "contestant__name", "turns")
    return {(key, model): turns for key, model, turns in rows}


def rows_of(paths):
    return [row for path in paths for row in read_lines(path)]


def test_mt_bench(data):
    questions = data / "mt-bench/question.jsonl"
    assert "80 rows read, 80 added" in command("import_prompts", questions, "--set", "mt")
    assert list(Prompt.objects.order_by("id").values_list("key", "category__name", "turns")) == [
        (str(row["question_id"]), row["category"], row["turns"]) for row in read_lines(questions)
    ]
    paths = sorted((data / "mt-bench/answers").iterdir())
    assert "320 rows read, 320 added" in command("import_outputs", *paths, "--set", "mt")
    assert stored_outputs() == {
        (str(row["question_id"]), row["model_id"]): row["choices"][0]["turns"] for row in rows_of(paths)
    }
    for path in (data / "mt-bench/translations").iterdir():
        assert "80 added" in command("import_translations", path, "--set", "mt")
    assert Prompt.objects.get(key="81").translations.get(language="de").turns[0].startswith("Verfasse")


def test_arena_hard(data):
    command("import_prompts", data / "arena-hard/question.jsonl", "--set", "hard")
    paths = sorted((data / "arena-hard").glob("gpt*.jsonl"))
    command("import_outputs", *paths, "--set", "hard")
    assert stored_outputs() == {
        (row["uid"], row["model"]): [row["messages"][1]["content"]["answer"]] for row in rows_of(paths)
    }
    assert all(html[0].strip() for html in Output.objects.values_list("html", flat=True))


def test_llmfaos_outputs(data):
    command("import_prompts", data / "llmfao/prompts.jsonl", "--set", "llmfao")
    path = data / "llmfao/results.jsonl"
    assert "Skipped 69 blank: results.jsonl:" in command("import_outputs", path, "--set", "llmfao")
    assert stored_outputs() == {
        (str(row["prompt"]), row["name"]): [row["result"]]
        for row in read_lines(path)
        if row["result"].strip()
    }


def test_llmfaos_known_pairs(data):
    fill_pool()
    assert "7 added" in command("import_gold", data / "llmfao/pairs-crowd-training.jsonl")
    first = GoldTask.objects.earliest("id")
    assert (first.battle.output_a.turns, first.answer) == (["Nike"], "model_a")


def test_four_image_models(data):
    command("import_prompts", data / "images/prompts.csv", "--set", "images", "--category", "images")
    assert "8 added" in command("import_outputs", data / "images", "--set", "images")
    assert {model for _, model in stored_outputs()} == {"DALLE3", "DeepFloyd", "Midjourney", "SDXL"}
