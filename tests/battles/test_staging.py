"""Large changes take turns, and still happen whole or not at all, wherever they are cut short."""

from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, connection, transaction

from battles.generation import filling
from battles.generation.missing import Order
from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions
from battles.importing.prompts import PromptImport, PromptOptions
from battles.media.leftovers import note_loose_files, remove_loose_files
from battles.models import (
    Battle,
    Category,
    Contestant,
    Endpoint,
    GenerationFailure,
    GenerationSettings,
    Output,
    Prompt,
    PromptSet,
    StagedChange,
    Tag,
    Translation,
)
from battles.review import decide_prompts, decide_these, ids_of
from battles.staging.finishing import finish_abandoned_changes, mark
from battles.staging.steps import steps_of
from battles.takedowns import NOTICE, take_down
from battles.visibility import failed_calls_for, translations_for
from humaneval_ratings.errors import InputError
from rounds.files import RoundFile, save_draft
from rounds.plan import make_plan, plan_round
from tests.support.builders import MODELS, Person, add_output, command, fill_pool, write_jsonl
from tests.support.transactions import watching_transactions
from voting.ad_hoc import asking

pytestmark = pytest.mark.django_db
on_sqlite = pytest.mark.one_database
FACTS = {
    Prompt: ("key", "turns", "status", "category__name", "tags__name", "prompt_set__name"),
    Output: ("prompt__key", "contestant__name", "turns", "status"),
    Translation: ("prompt__key", "turns"),
    **dict.fromkeys((Contestant, Category, PromptSet, Tag), ("name",)),
}


@pytest.fixture(autouse=True)
def small_turns(monkeypatch):
    for module in ("adding", "finishing", "steps"):
        monkeypatch.setattr(f"battles.staging.{module}.TEXTS_IN_A_TURN", 2)
    monkeypatch.setattr("battles.staging.steps.ROWS_IN_A_TURN", 2)


def contents(manager="objects"):
    return [sorted(map(repr, getattr(table, manager).values_list(*FACTS[table]))) for table in FACTS]


@contextmanager
def before_each_turn(act):
    """`act` is given the number of each outermost transaction that begins, from 0."""
    depth = len(connection.atomic_blocks)
    numbers = count()
    acting = False

    def intercept(execute, sql, *rest):
        nonlocal acting
        if sql.startswith(("SAVEPOINT", "BEGIN")) and len(connection.atomic_blocks) == depth and not acting:
            acting = True
            try:
                act(next(numbers))
            finally:
                acting = False
        return execute(sql, *rest)

    with connection.execute_wrapper(intercept):
        yield


def cut_short(job, turns):
    """The database is gone after so many turns, so the job cannot clear up. Returns whether it was."""
    refused = []

    def refuse(number):
        if number >= turns:
            refused.append(number)
            raise OperationalError("disk I/O error")

    with suppress(OperationalError), before_each_turn(refuse):
        job()
    return bool(refused)


def outcomes(job):
    """What is seen at once, and what is stored after a sweep, for each place at which it can be cut."""
    found = []
    was_cut = True
    while was_cut:
        with transaction.atomic():
            was_cut = cut_short(job, turns=len(found))
            seen = contents()
            finish_abandoned_changes()
            assert not StagedChange.objects.exists()
            found.append((seen, contents("_base_manager")))
            transaction.set_rollback(True)
    return found


def wide_table(tmp_path, prompt="Ask", answer="Answer"):
    labels = {"category": "new", "tags": "fresh"}
    rows = [{"id": n, "prompt": f"{prompt} {n}", "xx": f"{answer} {n}", **labels} for n in range(3)]
    return [
        "import_outputs",
        write_jsonl(tmp_path / "wide.jsonl", rows),
        "--set",
        "wide",
        "--wide",
        "--approve",
    ]


def translations(tmp_path, text):
    rows = [{"id": n, "text": f"{text} {n}"} for n in range(3)]
    return ["import_translations", write_jsonl(tmp_path / "fr.jsonl", rows), "--set", "wide"]


def delete_set(client):
    return client.post(f"/admin/battles/promptset/{PromptSet.objects.get().pk}/delete/", {"post": "yes"})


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
@pytest.mark.parametrize("what", ["prompts", "outputs", "translations"])
def test_a_replacement_that_has_begun_is_finished_by_the_sweep(tmp_path, what):
    command(*wide_table(tmp_path))
    command(*translations(tmp_path, "Demande"))
    words = {
        "prompts": lambda: [*wide_table(tmp_path, prompt="Say"), "--replace"],
        "outputs": lambda: [*wide_table(tmp_path, answer="Reply"), "--replace"],
        "translations": lambda: translations(tmp_path, "Dis"),
    }[what]()
    before = contents()
    found = outcomes(lambda: command(*words))
    after = found[-1][0]
    assert after != before and all(stored in (before, after) for _, stored in found)
    assert any(seen != stored for seen, stored in found)


def test_replaced_prompts_and_outputs_make_way_for_their_successors(tmp_path):
    command(*wide_table(tmp_path))
    command(*wide_table(tmp_path, answer="Reply"), "--replace")
    command(*wide_table(tmp_path, "Say", "Said"), "--replace")
    first = Output.objects.filter(prompt__key="0").order_by("id")
    assert list(first.values_list("turns", "status", "prompt__status")) == [
        (["Answer 0"], "replaced", "retired"),
        (["Reply 0"], "ready", "retired"),
        (["Said 0"], "ready", "approved"),
    ]
    assert Prompt.objects.filter(replaced_at=None, status="approved").count() == 3


@on_sqlite
def test_a_sweep_leaves_a_running_import_alone_and_no_round_is_planned_halfway_through_it(tmp_path):
    fill_pool(prompts=3)
    draft = save_draft(RoundFile("Round", list(MODELS[:2]), overall_set="main", battles_per_model=2))
    rows = [{"prompt": f"Question {n}", "model": MODELS[0], "text": "Newer"} for n in range(3)]
    file = write_jsonl(tmp_path / "o.jsonl", rows)
    seen = set()

    def plan(_):
        newer = Output.objects.filter(turns=["Newer"], status="ready").count()
        seen.add((newer, bool(plan_round(draft).blockers)))

    with before_each_turn(plan):
        command("import_outputs", file, "--set", "main", "--replace")
    assert seen == {(0, False), (0, True), (2, True), (3, False)}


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


def test_an_output_that_is_taken_down_while_its_successor_is_read_stays_down(tmp_path, admin_user):
    fill_pool()
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": MODELS[0], "text": "Newer"}])
    pending = OutputImport([file], OutputOptions("main", replace=True))
    take_down(Output.objects.earliest("id"), admin_user, "Unlawful")
    pending.save()
    assert Output.objects.earliest("id").status == "taken_down"


@on_sqlite
def test_the_name_of_a_hidden_row_is_refused_in_words_and_is_free_for_the_next_import(tmp_path, admin_client):
    assert cut_short(lambda: command(*wide_table(tmp_path)), turns=6)
    assert "Try again in a minute" in admin_client.post("/admin/battles/tag/add/", {"name": "fresh"}).text
    assert "3 added" in command(*wide_table(tmp_path))
    assert contents() == contents("_base_manager")


@on_sqlite
def test_nothing_is_deleted_if_a_voter_is_shown_some_of_it_meanwhile(admin_client):
    fill_pool(prompts=3)
    person = Person()
    before = contents()
    with before_each_turn(lambda number: number == 2 and person.look()):
        reply = delete_set(admin_client)
    assert Battle.objects.count() == 1 and contents() == before
    page = admin_client.get(reply.url).text
    assert "came into use just now" in page and "Output: Output" not in page and "Prompt: Question" in page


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


def hide(*rows):
    """As a deletion leaves them if it is killed."""
    change = StagedChange.objects.create(hiding=True)
    for row in rows:
        mark(change, type(row), [row.pk])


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


@pytest.mark.parametrize("kind", ["prompts", "outputs"])
def test_of_two_replacements_that_were_read_at_once_the_second_is_refused(tmp_path, kind):
    command(*wide_table(tmp_path))

    def read(text):
        file = write_jsonl(tmp_path / "new.jsonl", [{"id": 0, "model": "xx", "text": text}])
        if kind == "prompts":
            return PromptImport(file, PromptOptions("wide", replace=True))
        return OutputImport([file], OutputOptions("wide", replace=True))

    first, second = read("One"), read("Other")
    first.save()
    stored = contents("_base_manager")
    with pytest.raises(InputError, match="Another import"):
        second.save()
    assert contents("_base_manager") == stored


@on_sqlite
def test_a_deletion_is_logged_in_the_moment_that_it_happens(admin_client):
    fill_pool()
    for turns in range(2, 7):
        with transaction.atomic():
            cut_short(lambda: delete_set(admin_client), turns)
            assert LogEntry.objects.count() + PromptSet.objects.count() == 1
            transaction.set_rollback(True)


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


def test_too_many_rows_for_one_form_are_refused_before_the_confirmation(admin_client, monkeypatch):
    fill_pool(prompts=2)
    monkeypatch.setattr("battles.admin.discards.MOST_AT_ONCE", 3)
    everything = {"action": "delete_selected", "select_across": 1, "_selected_action": 0}
    assert "can be deleted at once" in admin_client.post("/admin/battles/output/", everything).text


@on_sqlite
def test_a_bulk_deletion_that_is_refused_at_the_last_moment_is_not_logged(admin_client):
    (prompt,) = fill_pool()
    form = {"action": "delete_selected", "_selected_action": prompt.pk, "post": "yes"}
    with before_each_turn(lambda number: number == 2 and add_output(prompt, "late", "Just now")):
        admin_client.post("/admin/battles/prompt/", form)
    assert Prompt.objects.exists() and not LogEntry.objects.exists()
    admin_client.post("/admin/battles/prompt/", form)
    assert LogEntry.objects.get().object_repr == "Question 0"


@on_sqlite
def test_a_model_goes_with_its_place_in_a_draft_and_no_commit_searches_imported_history(admin_client):
    fill_pool(models=3)
    draft = save_draft(RoundFile("Round", list(MODELS[:3]), overall_set="main", battles_per_model=2))
    model = Contestant.objects.get(name=MODELS[2])
    with watching_transactions() as transactions:
        admin_client.post(f"/admin/battles/contestant/{model.pk}/delete/", {"post": "yes"})
    connection.check_constraints()
    assert Contestant._base_manager.count() == draft.contestants.through.objects.count() == 2
    assert transactions.doing('DELETE FROM "battles_contestant"')
    assert not transactions.doing('SELECT "dumps_importedbattle"')


def test_a_deletion_that_went_through_says_so(admin_client):
    fill_pool()
    page = admin_client.get(delete_set(admin_client).url, follow=True).text
    assert "deleted successfully" in page and "came into use" not in page


@on_sqlite
@pytest.mark.parametrize("what", ["output", "takedown"])
def test_nothing_is_deleted_if_some_of_it_has_to_stay_after_all(admin_client, admin_user, what):
    prompt, _ = fill_pool(prompts=2)
    acts = {
        "output": lambda: add_output(prompt, "late", "Generated just now"),
        "takedown": lambda: take_down(Output.objects.earliest("id"), admin_user, "Unlawful"),
    }
    with before_each_turn(lambda number: number == 2 and acts[what]()):
        delete_set(admin_client)
    assert Prompt.objects.count() == 2 and not LogEntry.objects.filter(object_repr="main")


@on_sqlite
def test_an_answer_that_arrives_for_a_hidden_prompt_is_dropped():
    (prompt,) = fill_pool(models=0)
    endpoint = Endpoint.objects.create(name="unasked", base_url="http://127.0.0.1/v1")
    model = Contestant.objects.create(name="late", endpoint=endpoint, api_name="late")
    run = filling._Run(Order([model], GenerationSettings.default()), allowance=None, holder="")
    hide(prompt)
    run._record(model, prompt, Output(prompt=prompt, contestant=model, turns=["Late"], sent={}))
    assert not Output.objects.exists()
