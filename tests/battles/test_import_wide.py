"""A table with a column of prompts, and a column of answers for each model."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from battles.models import Output, Prompt, PromptSet
from tests.support.builders import Person, command

pytestmark = pytest.mark.django_db
TABLE = """Our test

Question;Category;Heron 1.5;wren-2;Notes
A river?;maps;Nile.;Po.;easy
A fruit?;food;Plum.;;
"""


def load(tmp_path, table, *flags):
    (tmp_path / "wide.csv").write_text(table)
    return command("import_outputs", tmp_path / "wide.csv", "--set", "ours", "--wide", *flags)


def stored():
    return list(Output.objects.order_by("id").values_list("prompt__turns", "contestant__name", "turns"))


def test_it_makes_the_prompts_and_the_answers_once_and_says_how_it_read_the_columns(tmp_path):
    said = load(tmp_path, TABLE, "--approve")
    for line in (
        "Prompts: 2 rows read, 2 added",
        "3 added, 1 skipped",
        "models: Heron 1.5, wren-2.",
        "out: Notes.",
    ):
        assert line in said
    assert stored() == [
        (["A river?"], "Heron 1.5", ["Nile."]),
        (["A river?"], "wren-2", ["Po."]),
        (["A fruit?"], "Heron 1.5", ["Plum."]),
    ]
    assert "Nile." in Person().look().text
    assert "1 added, 3 skipped" in load(tmp_path, TABLE.replace("Plum.;;", "Plum.;Fig.;"))
    assert Prompt.objects.count() == 2


def test_a_column_can_be_ignored(tmp_path):
    assert "The prompts are drafts" in load(tmp_path, TABLE, "--ignore-column", "Wren-2")
    assert {model for _, model, _ in stored()} == {"Heron 1.5"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("prompt,a\nOne,x\nOne,y\n", "line 3: 'a' already has another output"),
        ("prompt,model,output\nOne,a,x\n", "not a wide one"),
        ("prompt,response_a,model_a\nOne,x,a\n", "not a wide one"),
        ("Task,a\nOne,x\n", "with --prompt-column"),
        ("prompt,category\nOne,c\n", "no column of answers"),
    ],
)
def test_a_fault_stores_not_even_the_prompts(tmp_path, table, cause):
    with pytest.raises(CommandError, match=cause):
        load(tmp_path, table)
    assert not PromptSet.objects.exists()


def test_curators_preview_and_import_it_in_the_admin(admin_client):
    for button, outputs in (("preview", 0), ("save", 3)):
        form = {"file": SimpleUploadedFile("wide.csv", TABLE.encode()), "set_name": "ours", button: "1"}
        assert "Nile." in admin_client.post("/admin/battles/output/import-wide/", form).text
        assert (Output.objects.count(), Prompt.objects.exists()) == (outputs, bool(outputs))
