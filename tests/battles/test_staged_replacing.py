"""An import that replaces rows is seen whole, though it marks the old ones in turns."""

from contextlib import contextmanager
from unittest import mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions
from battles.importing.prompts import PromptImport, PromptOptions
from battles.models import (
    Category,
    Output,
    Prompt,
    Translation,
)
from battles.pool import current_prompts, playable_outputs, playable_prompts
from battles.staging.finishing import finish_abandoned_changes
from battles.staging.steps import steps_are_left
from battles.takedowns import take_down
from battles.visibility import outputs_for, translations_for
from humaneval_ratings.errors import InputError
from rounds.files import RoundFile, save_draft
from rounds.plan import plan_round
from tests.support.builders import (
    MODELS,
    Person,
    add_output,
    add_prompt,
    command,
    dumped,
    fill_pool,
    write_jsonl,
)
from tests.support.staging import before_each_turn, contents, delete_set, outcomes, translations, wide_table
from voting.models import Vote

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("small_turns")]
on_sqlite = pytest.mark.one_database


def in_force():
    """What voters can be shown, and what staff see as current."""
    return [
        sorted(playable_prompts().values_list("turns")),
        sorted(current_prompts().values_list("turns", "status", "category__name")),
        sorted(playable_outputs().values_list("turns")),
        sorted(outputs_for(None).exclude(status="replaced").values_list("turns", "status")),
        sorted(translations_for(None).values_list("turns")),
    ]


@contextmanager
def killed_once_shown():
    """The steps are left for a sweep."""
    with mock.patch("battles.staging.finishing.finish"):
        yield
    assert steps_are_left()


@on_sqlite
@pytest.mark.parametrize("what", ["prompts", "outputs", "translations", "approval"])
def test_a_replacement_is_seen_whole_wherever_it_is_cut_and_the_sweep_finishes_it(tmp_path, what):
    command(*wide_table(tmp_path))
    command(*translations(tmp_path, "Demande"))
    if what == "approval":
        Prompt.objects.update(status="draft", category=Category.objects.create(name="old"))
        Output.objects.all().delete()
    words = {
        "prompts": lambda: [*wide_table(tmp_path, prompt="Say"), "--replace"],
        "outputs": lambda: [*wide_table(tmp_path, answer="Reply"), "--replace"],
        "translations": lambda: translations(tmp_path, "Dis"),
        "approval": lambda: [*wide_table(tmp_path), "--replace"],
    }[what]()
    before = in_force(), contents()
    found = outcomes(lambda: command(*words), look=in_force)
    after = found[-1]
    assert after[0] != before[0] and all(outcome in (before, after) for outcome in found)


@on_sqlite
def test_long_prompts_are_approved_in_turns_though_they_are_few(tmp_path, monkeypatch):
    monkeypatch.setattr("battles.importing.replacing.MOST_CHANGED_AT_ONCE", 5000)
    rows = [{"id": n, "text": f"{n}" * 1000} for n in range(3)]
    again = ["import_prompts", write_jsonl(tmp_path / "long.jsonl", rows), "--set", "long"]
    command(*again)
    with killed_once_shown():
        command(*again, "--approve")
    finish_abandoned_changes()
    assert playable_prompts().count() == 3


@on_sqlite
def test_moving_prompts_takes_one_statement_a_category_in_whatever_order_they_come(tmp_path):
    rows = [{"id": n, "text": f"Ask {n}", "category": f"kind {n % 2}"} for n in range(8)]
    again = ["import_prompts", write_jsonl(tmp_path / "mixed.jsonl", rows), "--set", "mixed"]
    command(*again, "--category", "old")
    with CaptureQueriesContext(connection) as queries, mock.patch("battles.staging.steps.ROWS_IN_A_TURN", 4):
        command(*again, "--replace")
    assert sum(query["sql"].startswith('UPDATE "battles_prompt"') for query in queries) == 2


@on_sqlite
def test_voters_and_curators_have_the_new_texts_before_the_old_ones_are_marked(tmp_path, admin_client):
    fill_pool(prompts=3)
    keys = list(Prompt.objects.order_by("id").values_list("key", flat=True))
    early = Person("early")
    open_page = early.look()

    def import_all(kind, text, *more, **columns):
        rows = [{"id": key, "text": f"{text} {n}", **columns} for n, key in enumerate(keys)]
        command(kind, write_jsonl(tmp_path / "fr.jsonl", rows), "--set", "main", *more)

    import_all("import_translations", "Demande")
    with killed_once_shown():
        import_all("import_translations", "Dis-moi")
    assert "Dis-moi" in Person("french").look(headers={"accept-language": "fr"}).text
    assert admin_client.get("/admin/battles/translation/").context["cl"].result_count == 3

    with killed_once_shown():
        import_all("import_outputs", "Newer", "--replace", model=MODELS[0])
    late = Person("late")
    for _ in keys:
        page = late.look()
        assert "Newer" in page.text
        late.answer(page, "left")
    early.answer(open_page, "left")
    assert Vote.objects.get(showing__voter=early.voter).eligibility == "output_withdrawn"
    assert admin_client.get("/admin/battles/output/?status__exact=ready").context["cl"].result_count == 6
    command("publish")
    assert len(dumped("votes.jsonl")) == 3

    open_page = (last := Person("last")).look()
    with killed_once_shown():
        import_all("import_prompts", "Reworded", "--replace", "--approve")
    last.answer(open_page, "left")
    assert Vote.objects.get(showing__voter=last.voter).eligibility == "prompt_not_approved"
    listed = admin_client.get("/admin/battles/prompt/?status__exact=approved").context["cl"].result_list
    assert sorted(map(str, listed)) == ["Reworded 0", "Reworded 1", "Reworded 2"]


@on_sqlite
@pytest.mark.parametrize("table", [Prompt, Output, Translation])
def test_what_is_done_to_a_successor_before_its_step_stands(tmp_path, admin_user, table):
    command(*wide_table(tmp_path))
    command(*translations(tmp_path, "Demande"))
    with killed_once_shown():
        if table is Translation:
            command(*translations(tmp_path, "Dis"))
        else:
            command(*wide_table(tmp_path, "Say" if table is Prompt else "Ask", "Reply"), "--replace")
    first, second, _ = table.objects.exclude(replacing=None).order_by("id")
    take_down(first.prompt if table is Translation else first, admin_user, "Unlawful")
    decision = {"turns": ["Corrected"]} if table is Translation else {"status": "rejected"}
    table.objects.filter(pk=second.pk).update(**decision)
    seen = in_force()
    finish_abandoned_changes()
    assert in_force() == seen and not table.objects.exclude(replacing=None)
    assert table.objects.filter(**decision).count() == 1


@on_sqlite
@pytest.mark.parametrize("table", [Prompt, Output])
def test_a_successor_yields_to_a_row_that_took_the_place_of_the_deleted_one(tmp_path, table):
    command(*wide_table(tmp_path))
    with killed_once_shown():
        command(*wide_table(tmp_path, "Say" if table is Prompt else "Ask", "Reply"), "--replace")
    old = Output.objects.earliest("id")
    old.delete()
    if table is Prompt:
        old.prompt.delete()
        add_prompt("Third", prompt_set="wide", key="0")
    else:
        add_output(old.prompt, "xx", "Third")
    finish_abandoned_changes()
    standing = playable_prompts() if table is Prompt else playable_outputs()
    assert standing.count() == 3 and standing.filter(turns=["Third"]).exists()


@on_sqlite
@pytest.mark.parametrize("table", [Prompt, Output])
def test_deleting_a_successor_does_not_bring_the_old_version_back(tmp_path, admin_client, table):
    command(*wide_table(tmp_path))
    with killed_once_shown():
        command(*wide_table(tmp_path, "Say" if table is Prompt else "Ask", "Reply"), "--replace")
    form = {"action": "delete_selected", "_selected_action": table.objects.latest("id").pk, "post": "yes"}
    admin_client.post(f"/admin/battles/{table._meta.model_name}/", form)
    standing = playable_prompts() if table is Prompt else playable_outputs()
    assert standing.count() == 2


@on_sqlite
@pytest.mark.parametrize("table", [Prompt, Output])
@pytest.mark.parametrize("page", ["change", "take_down"])
def test_a_page_that_was_loaded_earlier_still_finds_the_old_version(tmp_path, admin_client, table, page):
    command(*wide_table(tmp_path))
    old = table.objects.earliest("id").pk
    with killed_once_shown():
        command(*wide_table(tmp_path, "Say" if table is Prompt else "Ask", "Reply"), "--replace")
    address = f"/admin/battles/{table._meta.model_name}/"
    if page == "change":
        assert admin_client.get(f"{address}{old}/change/").status_code == 200
        return
    admin_client.post(address, {"action": "take_down", "_selected_action": old, "reason": "Unlawful"})
    assert table.objects.get(pk=old).status == "taken_down"


@on_sqlite
def test_old_versions_that_are_not_marked_yet_go_with_their_set(tmp_path, admin_client):
    command(*wide_table(tmp_path))
    with killed_once_shown():
        command(*wide_table(tmp_path, answer="Reply"), "--replace")
    delete_set(admin_client)
    assert not Prompt._base_manager.exists()


@on_sqlite
@pytest.mark.parametrize("page", ["list", "change", "delete"])
def test_a_translation_keeps_its_address_in_the_admin_while_it_is_replaced(tmp_path, admin_client, page):
    command(*wide_table(tmp_path))
    command(*translations(tmp_path, "Demande"))
    last = Translation.objects.latest("id").pk
    with killed_once_shown():
        command(*translations(tmp_path, "Dis"))
    if page == "list":
        listed = admin_client.get("/admin/battles/translation/").context["cl"].result_list
        assert (listed[0].pk, listed[0].turns) == (last, ["Dis 2"])
        return
    admin_client.post(f"/admin/battles/translation/{last}/{page}/", {"turns": "Corrected", "post": "yes"})
    finish_abandoned_changes()
    left = Translation.objects.filter(prompt__key="2").values_list("turns", flat=True)
    assert list(left) == ([["Corrected"]] if page == "change" else [])


@on_sqlite
def test_a_translation_that_is_corrected_while_its_successor_is_hidden_stays(tmp_path, admin_user):
    command(*wide_table(tmp_path))
    command(*translations(tmp_path, "Demande"))
    ids = list(Translation.objects.order_by("id").values_list("pk", flat=True))

    def correct(number):
        if number == 2:
            Translation.objects.filter(pk=ids[0]).update(turns=["Corrected"], corrected_by=admin_user)

    with before_each_turn(correct):
        command(*translations(tmp_path, "Dis"))
    texts = [["Corrected"], ["Dis 1"], ["Dis 2"]]
    assert dict(Translation._base_manager.values_list("pk", "turns")) == dict(zip(ids, texts, strict=True))


def test_a_second_translation_into_one_language_is_refused_in_words(admin_client):
    (prompt,) = fill_pool(models=0)
    Translation.objects.create(prompt=prompt, language="fr", turns=["Demande"])
    form = {"prompt": prompt.pk, "language": "fr", "turns": "Dis"}
    assert "already has a translation" in admin_client.post("/admin/battles/translation/add/", form).text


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
        newer = playable_outputs().filter(turns=["Newer"]).count()
        seen.add((newer, bool(plan_round(draft).blockers)))

    with before_each_turn(plan):
        command("import_outputs", file, "--set", "main", "--replace")
    assert seen == {(0, False), (3, True), (3, False)}


def test_an_output_that_is_taken_down_while_its_successor_is_read_stays_down(tmp_path, admin_user):
    fill_pool()
    file = write_jsonl(tmp_path / "o.jsonl", [{"prompt": "Question 0", "model": MODELS[0], "text": "Newer"}])
    pending = OutputImport([file], OutputOptions("main", replace=True))
    take_down(Output.objects.earliest("id"), admin_user, "Unlawful")
    pending.save()
    assert Output.objects.earliest("id").status == "taken_down"
    assert not playable_outputs().filter(contestant__name=MODELS[0])


def test_a_prompt_that_is_taken_down_while_its_successor_is_read_is_not_replaced(tmp_path, admin_user):
    (prompt,) = fill_pool()
    file = write_jsonl(tmp_path / "p.jsonl", [{"id": prompt.key, "text": "Newer"}])
    pending = PromptImport(file, PromptOptions("main", replace=True))
    take_down(prompt, admin_user, "Unlawful")
    with pytest.raises(InputError, match="taken down just now"):
        pending.save()
    assert Prompt._base_manager.get().replaced_at is None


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
