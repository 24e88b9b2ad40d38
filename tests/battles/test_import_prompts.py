import json

import pytest
from django.core.management import CommandError
from django.db import connection

from battles.models import Category, Prompt, PromptSet
from tests.support.builders import command, write_jsonl

pytestmark = pytest.mark.django_db


def load(tmp_path, content, *flags, name="prompts.csv"):
    (tmp_path / name).write_text(content)
    return command("import_prompts", tmp_path / name, "--set", "main", *flags)


def stored():
    return list(Prompt.objects.order_by("id").values_list("key", "category__name", "turns"))


def test_questions_in_mt_benchs_layout_load_unchanged_and_only_once(texts):
    path = texts / "question.jsonl"
    assert "9 rows read, 9 added, 0 skipped" in command("import_prompts", path, "--set", "mt")
    assert set(Prompt.objects.values_list("status", flat=True)) == {"draft"}
    assert "0 added, 9 skipped.\n9 approved" in command("import_prompts", path, "--set", "mt", "--approve")
    given = map(json.loads, path.read_text().splitlines())
    assert stored() == [(str(row["question_id"]), row["category"], row["turns"]) for row in given]


@pytest.mark.parametrize(
    "content",
    [
        'id,category,prompt\n1,maths,"One, two"\n2,maths,Three\n',
        "\ufeffID;Category;Prompt\r\n1;maths;One, two\r\n;;\r\n2;Maths;Three\r\n",
        "Our prompts\n\nQuestion ID\tCATEGORY\tText\n1\tmaths\tOne, two\n\n2\tmaths \tThree\n",
        'id,category,turn 1,turn 2\n1,maths,"One, two",\n2,maths,Three,\n',
        'id,category,turns\n1,maths,"[""One, two""]"\n2,maths,Three\n',
    ],
)
def test_a_table_loads_the_same_however_it_was_saved(tmp_path, content):
    load(tmp_path, content)
    assert stored() == [("1", "maths", ["One, two"]), ("2", "maths", ["Three"])]


def test_flags_name_other_columns_and_the_category(tmp_path):
    flags = ["--id-column", "Nr", "--text-column", "Frage", "--tags-column", "Thema", "--category", "de"]
    load(tmp_path, 'Nr,Frage,Thema,category\n7,Wie spät?,"Zeit, Alltag",other\n', *flags)
    assert stored() == [("7", "de", ["Wie spät?"])]
    assert [tag.name for tag in Prompt.objects.get().tags.all()] == ["Alltag", "Zeit"]


def test_prompts_without_ids_are_known_by_their_text(tmp_path):
    assert "2 added, 1 skipped" in load(tmp_path, "prompt\nOne\nTwo\nOne\n")
    assert "1 added, 1 skipped" in load(tmp_path, "prompt\nThree\nTwo\n")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": 2, "prompt": " "}, "blank"),
        ({"id": 2, "words": "Two"}, "no text column"),
        ({"id": 1, "prompt": "Other"}, "earlier in the file"),
        ({"id": 2, "prompt": "a\0b"}, "NUL"),
        ({"id": 2, "prompt": {"a": 1}}, "must be text"),
        ({"id": 2, "prompt": "x" * 200_001}, "the limit is 200,000"),
        ({"id": 2, "turns": ["x"] * 21}, "the limit is 20"),
        ({"id": 2, "prompt": "Two", "category": "c" * 201}, "at most 200"),
        ({"id": 2, "prompt": "\ud83d"}, ""),
    ],
)
def test_a_bad_row_is_named_and_nothing_loads(tmp_path, row, cause):
    path = write_jsonl(tmp_path / "prompts.jsonl", [{"id": 1, "prompt": "One"}, row])
    with pytest.raises(CommandError, match=f"prompts.jsonl, line 2: .*{cause}"):
        command("import_prompts", path, "--set", "main")
    assert not (Prompt.objects.exists() or PromptSet.objects.exists() or Category.objects.exists())


def test_a_changed_text_becomes_a_new_version_only_on_request(tmp_path):
    load(tmp_path, "id,prompt\n1,Old\n", "--approve")
    with pytest.raises(CommandError, match="--replace"):
        load(tmp_path, "id,prompt\n1,New\n")
    assert "even in an open round" in load(tmp_path, "id,prompt\n1,New\n", "--replace", "--approve")
    versions = Prompt.objects.order_by("id").values_list("turns", "status")
    assert list(versions) == [(["Old"], "retired"), (["New"], "approved")]


def test_a_repeated_import_leaves_a_rejection_standing(tmp_path):
    load(tmp_path, "prompt\nOne\n")
    Prompt.objects.update(status="rejected")
    load(tmp_path, "prompt\nOne\n", "--approve")
    assert Prompt.objects.get().status == "rejected"


def test_a_dry_run_stores_nothing(tmp_path):
    assert "1 added" in load(tmp_path, "prompt\nOne\n", "--dry-run")
    assert not Prompt.objects.exists()


@pytest.mark.parametrize(
    ("cell", "tags"), [("['a', 'b c']", ["a", "b c"]), ('["a", "b c"]', ["a", "b c"]), ("[]", [])]
)
def test_tags_may_be_written_as_a_list(tmp_path, cell, tags):
    load(tmp_path, f"prompt\ttags\nOne\t{cell}\n", name="prompts.tsv")
    assert [tag.name for tag in Prompt.objects.get().tags.all()] == tags


def test_turns_may_be_messages_but_a_list_of_prompts_is_no_conversation(tmp_path):
    with pytest.raises(CommandError, match=r"--lists prompts .* --lists conversation"):
        load(tmp_path, '{"prompts": ["One", "Two"]}', name="a.json")
    load(tmp_path, '{"id": 1, "turns": [{"content": "One"}, {"content": "Two"}]}', name="a.json")
    assert stored() == [("1", "general", ["One", "Two"])]


def test_prompts_that_another_set_has_are_reported(tmp_path):
    assert "another set" not in load(tmp_path, "prompt\nOne\nTwo\n")
    report = command("import_prompts", tmp_path / "prompts.csv", "--set", "second")
    assert "2 of those added are in another set too" in report


@pytest.mark.parametrize(
    ("reading", "expected"),
    [("prompts", [("k-1", ["One"]), ("k-2", ["Two"])]), ("conversation", [("k", ["One", "Two"])])],
)
def test_a_list_that_may_be_either_is_asked_about_and_read_either_way(tmp_path, reading, expected):
    table, column = '[{"id": "k", "ideas": ["One", "Two"]}]', ("--text-column", "ideas")
    with pytest.raises(CommandError, match="ideas holds a list"):
        load(tmp_path, table, *column, name="a.json")
    load(tmp_path, table, *column, "--lists", reading, name="a.json")
    assert [(key, turns) for key, _, turns in stored()] == expected


def test_a_list_under_a_singular_name_is_a_conversation_and_the_report_says_so(tmp_path):
    assert "read as one conversation" in load(tmp_path, '{"prompt": ["One", "Two"]}', name="a.json")
    assert "conversation" not in load(tmp_path, '{"turns": ["Three", "Four"]}', name="a.json")


def test_a_field_of_the_records_in_one_object_is_named_with_dots(tmp_path):
    document = {"status": "ok", "samples": [{"id": 1, "input": "One"}, {"id": 2, "input": "Two"}]}
    with pytest.raises(CommandError, match="a nested field with dots"):
        load(tmp_path, json.dumps(document, indent=2), name="a.json")
    load(tmp_path, json.dumps(document, indent=2), "--text-column", "samples.input", name="a.json")
    assert stored() == [("1", "general", ["One"]), ("2", "general", ["Two"])]


def test_more_prompts_than_one_statement_takes_are_replaced_and_approved(tmp_path, monkeypatch):
    most_values = []

    def count(execute, sql, values, *rest):
        most_values.append(len(values or ()) if sql.startswith("UPDATE") else 0)
        return execute(sql, values, *rest)

    monkeypatch.setattr("battles.staging.steps.ROWS_IN_A_TURN", 20)
    monkeypatch.setattr("battles.staging.steps.TEXTS_IN_A_TURN", 20)
    with connection.execute_wrapper(count):
        for text in ("Old", "New"):
            table = "id,prompt\n" + "".join(f"{number},{text} {number}\n" for number in range(50))
            assert "50 approved" in load(tmp_path, table, "--approve", "--replace")
    assert max(most_values) < 40


def test_a_nested_instruction_keeps_its_input(tmp_path):
    row = '{"data": {"instruction": "Translate", "input": "Hallo"}}'
    load(tmp_path, row, "--text-column", "data.instruction", name="a.json")
    assert stored()[0][2] == ["Translate\n\nHallo"]
