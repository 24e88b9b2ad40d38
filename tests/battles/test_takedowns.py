"""A text that was taken down stays down, whichever way it comes back."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError

from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions
from battles.models import Output, Prompt
from battles.takedowns import NOTICE, erase_prompt, take_down, taken_down_fingerprints
from tests.support.builders import MODELS, add_prompt, command, fill_pool, write_jsonl

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("set_name", ["main", "other"])
def test_a_prompt_is_not_imported_again_under_another_id_or_in_capitals(tmp_path, admin_user, set_name):
    take_down(fill_pool()[0], admin_user, "Unlawful")
    file = write_jsonl(
        tmp_path / "p.jsonl", [{"id": "new", "prompt": " QUESTION 0"}, {"id": 2, "prompt": "Fine"}]
    )
    assert "Skipped 1 taken down" in command("import_prompts", file, "--set", set_name, "--approve")
    assert [prompt.turns for prompt in Prompt.objects.filter(status="approved")] == [["Fine"]]


def test_a_curator_cannot_type_it_in_again(admin_client, admin_user):
    (prompt,) = fill_pool()
    take_down(prompt, admin_user, "Unlawful")
    form = {"turns": "Question 0", "category": prompt.category_id, "prompt_set": prompt.prompt_set_id}
    page = admin_client.post("/admin/battles/prompt/add/", form | {"key": "new", "status": "approved"}).text
    assert "was taken down" in page and Prompt.objects.count() == 1


@pytest.mark.parametrize("model", ["new", MODELS[1]])
def test_an_answer_is_not_imported_again_under_another_models_name_and_replaces_none(
    tmp_path, admin_user, model
):
    fill_pool()
    take_down(Output.objects.earliest("id"), admin_user, "Unlawful")
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": model, "text": "reply 0-0"}])
    assert "Skipped 1 taken down" in command("import_outputs", file, "--set", "main", "--replace")
    assert Output.objects.values_list("status", "turns").latest("id") == ("ready", ["reply 0-1"])


def test_an_answer_that_is_taken_down_while_its_file_is_read_goes_in_erased(tmp_path, admin_user):
    fill_pool()
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": "new", "text": "reply 0-0"}])
    pending = OutputImport([file], OutputOptions("main"))
    take_down(Output.objects.earliest("id"), admin_user, "Unlawful")
    assert pending.save().erased == 1
    assert Output.objects.values_list("status", "turns").latest("id") == ("taken_down", [NOTICE])


def replace_first_answer(tmp_path, text):
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": MODELS[0], "text": text}])
    return command("import_outputs", file, "--set", "main", "--replace")


def test_a_prompt_is_taken_down_with_every_version_of_its_answers(tmp_path, admin_user):
    (prompt,) = fill_pool()
    replace_first_answer(tmp_path, "Second")
    take_down(prompt, admin_user, "Unlawful")
    assert list(Output.objects.values_list("status", "turns")) == [("taken_down", [NOTICE])] * 3


def test_a_replaced_answer_is_taken_down_and_its_successor_plays_on(tmp_path, admin_user):
    fill_pool()
    replace_first_answer(tmp_path, "Second")
    take_down(Output.objects.get(status="replaced"), admin_user, "Unlawful")
    assert "1 of those added replace" in replace_first_answer(tmp_path, "Third")
    versions = Output.objects.filter(contestant__name=MODELS[0]).order_by("id")
    assert [each.status for each in versions] == ["taken_down", "replaced", "ready"]


def test_a_prompt_that_was_edited_since_it_was_chosen_is_erased_all_the_same(admin_user):
    chosen = add_prompt("Unlawful")
    edited = Prompt.objects.get()
    edited.turns = ["Unlawful, and edited"]
    edited.save()
    take_down(chosen, admin_user, "Unlawful")
    assert Prompt.objects.get().turns == [NOTICE]


@pytest.mark.parametrize("table", [Prompt, Output])
def test_it_does_not_come_back_in_a_gold_task(tmp_path, admin_user, table):
    fill_pool(prompts=2)
    take_down(table.objects.earliest("id"), admin_user, "Unlawful")
    task = {"prompt": "Question 0", "left": "reply 0-0", "right": "Nonsense", "answer": "left"}
    with pytest.raises(CommandError, match="taken down"):
        command("import_gold", write_jsonl(tmp_path / "gold.jsonl", [task]))
    assert not Prompt.objects.filter(origin="gold").exists()


def test_the_upgrade_lifts_no_takedown_and_bars_nothing_that_only_went_with_an_account(admin_user):
    unlawful, forgotten = (add_prompt(text, origin="ad_hoc") for text in ("Unlawful", "Hello"))
    take_down(unlawful, admin_user, "Unlawful")
    erase_prompt(forgotten)  # as the first release did when an account was deleted
    import_module("battles.migrations.0004_forgotten_questions").drop_fingerprints(apps, None)
    barred = set(taken_down_fingerprints())
    assert unlawful.fingerprint in barred and forgotten.fingerprint not in barred
