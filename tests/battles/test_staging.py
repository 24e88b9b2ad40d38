"""Large changes take turns, and still happen whole or not at all, wherever they are cut short."""

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from battles.generation import filling
from battles.generation.missing import Order
from battles.media.leftovers import note_loose_files, remove_loose_files
from battles.models import (
    Category,
    Contestant,
    Endpoint,
    GenerationFailure,
    GenerationSettings,
    Output,
    Prompt,
    StagedChange,
    Translation,
)
from battles.review import decide_prompts, decide_these, ids_of
from battles.staging.finishing import finish_abandoned_changes
from battles.staging.steps import steps_of
from battles.takedowns import NOTICE, take_down
from battles.visibility import failed_calls_for, translations_for
from rounds.files import RoundFile, save_draft
from rounds.plan import make_plan, plan_round
from tests.support.builders import MODELS, command, fill_pool, write_jsonl
from tests.support.staging import (
    before_each_turn,
    contents,
    cut_short,
    delete_set,
    hide,
    outcomes,
    translations,
    wide_table,
)
from voting.ad_hoc import asking

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("small_turns")]
on_sqlite = pytest.mark.one_database


@on_sqlite
@pytest.mark.parametrize("what", ["wide table", "translations", "deletion"])
def test_new_and_deleted_rows_come_and_go_in_one_moment(tmp_path, admin_client, what):
    jobs = {
        "wide table": lambda: command(*wide_table(tmp_path)),
        "translations": lambda: command(*translations(tmp_path, "Demande")),
        "deletion": lambda: delete_set(admin_client),
    }
    if what != "wide table":
        jobs["wide table"]()
    before = contents()
    found = outcomes(jobs[what])
    after = found[-1][0]
    assert after != before and len(found) > 6
    assert all(seen == stored and seen in (before, after) for seen, stored in found)


@on_sqlite
def test_a_text_that_is_taken_down_while_its_copy_is_hidden_is_never_shown(tmp_path, admin_user):
    fill_pool()
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": "new", "text": "reply 0-0"}])

    def take_down_once_stored(_):
        if Output._base_manager.count() > Output.objects.count():
            take_down(Output.objects.earliest("id"), admin_user, "Unlawful")

    with before_each_turn(take_down_once_stored):
        assert "1 of those added were erased" in command("import_outputs", file, "--set", "main")
    assert Output.objects.latest("id").turns == [NOTICE]


@on_sqlite
def test_the_name_of_a_hidden_row_is_refused_in_words_and_is_free_for_the_next_import(tmp_path, admin_client):
    assert cut_short(lambda: command(*wide_table(tmp_path)), turns=6)
    assert "Try again in a minute" in admin_client.post("/admin/battles/tag/add/", {"name": "fresh"}).text
    assert "3 added" in command(*wide_table(tmp_path))
    assert contents() == contents("_base_manager")


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_a_large_decision_outlives_its_process_and_its_curator():
    fill_pool(prompts=3, models=0, status="draft")
    curator = User.objects.create(username="curator")
    assert cut_short(lambda: decide_prompts(Prompt.objects.all(), "approved", curator), turns=2)
    assert Prompt.objects.filter(status="approved").count() == 2
    curator.delete()
    finish_abandoned_changes()
    assert Prompt.objects.filter(status="approved").count() == 3


def test_a_new_alias_is_looked_for_in_every_output_and_the_curator_is_told(
    admin_client, django_capture_on_commit_callbacks, monkeypatch
):
    fill_pool(prompts=3)
    told = []
    monkeypatch.setattr("django.contrib.admin.ModelAdmin.message_user", lambda *given: told.append(given[2]))
    model = Contestant.objects.get(name=MODELS[0])
    form = {"name": model.name, "aliases": "reply", "produces": "text", "token_limit_as": "max_tokens"}
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(f"/admin/battles/contestant/{model.pk}/change/", form | {"reasoning_tokens": 0})
    assert model.outputs.filter(status="held").count() == 3 and "Outputs now held for review: 3." in told


@on_sqlite
def test_what_refers_to_a_hidden_row_is_in_no_list():
    (prompt,) = fill_pool(models=0)
    secret = Contestant.objects.create(name="secret", unreleased=True, owned=True)
    GenerationFailure.objects.create(prompt=prompt, contestant=secret, settings=GenerationSettings.default())
    Translation.objects.create(prompt=prompt, language="fr", turns=["Demande"])
    curator = User.objects.create(username="curator")
    hide(secret)
    assert not failed_calls_for(curator) and translations_for(curator)
    hide(prompt)
    assert not translations_for(curator)


@on_sqlite
def test_a_later_decision_is_not_undone_by_the_rest_of_an_earlier_one():
    fill_pool(prompts=3, models=0, status="draft")
    last = Prompt.objects.filter(pk=Prompt.objects.latest("id").pk)
    for later in ("rejected", "draft"):
        Prompt.objects.update(status="draft")
        change = StagedChange.objects.create(hiding=False)
        for step in steps_of(
            change, decide_these, ids_of(Prompt.objects.all()), {"status": "approved", "by": None}
        ):
            step.save()
        decide_prompts(last, later, None)
        finish_abandoned_changes()
        assert list(Prompt.objects.order_by("id").values_list("status", flat=True)) == ["approved"] * 2 + [
            later
        ]


@on_sqlite
def test_a_hidden_row_keeps_its_file_as_it_may_yet_stay():
    (prompt,) = fill_pool(models=0)
    Prompt.objects.update(
        attachment={"name": default_storage.save("media/kept.png", ContentFile(b"picture"))}
    )
    hide(prompt)
    note_loose_files(["media/kept.png"])
    remove_loose_files()
    assert default_storage.exists("media/kept.png")


@on_sqlite
def test_a_voter_can_ask_while_an_import_is_adding_the_default_category():
    hide(Category.objects.create(name="general"))
    assert asking._text_category() == Category.objects.get()


@on_sqlite
def test_a_plan_is_blocked_by_a_change_that_begins_while_it_is_made(monkeypatch):
    fill_pool(prompts=3)
    draft = save_draft(RoundFile("Round", list(MODELS[:2]), overall_set="main", battles_per_model=2))

    def plan_as_one_begins(*given):
        StagedChange.objects.create(hiding=False).steps.create(arguments={})
        return make_plan(*given)

    monkeypatch.setattr("rounds.plan.make_plan", plan_as_one_begins)
    assert "being changed just now" in plan_round(draft).blockers[0]


@on_sqlite
def test_an_answer_that_arrives_for_a_hidden_prompt_is_dropped():
    (prompt,) = fill_pool(models=0)
    endpoint = Endpoint.objects.create(name="unasked", base_url="http://127.0.0.1/v1")
    model = Contestant.objects.create(name="late", endpoint=endpoint, api_name="late")
    run = filling._Run(Order([model], GenerationSettings.default()), allowance=None, holder="")
    hide(prompt)
    run._record(model, prompt, Output(prompt=prompt, contestant=model, turns=["Late"], sent={}))
    assert not Output.objects.exists()
