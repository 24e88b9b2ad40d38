"""A large deletion happens whole or not at all, and is logged when it does."""

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection, transaction

from battles.models import (
    Battle,
    Contestant,
    Output,
    Prompt,
    PromptSet,
)
from battles.takedowns import take_down
from humaneval_ratings.errors import InputError
from rounds.files import RoundFile, save_draft
from rounds.opening import open_round
from rounds.plan import plan_round
from tests.support.builders import MODELS, Person, add_output, fill_pool
from tests.support.staging import before_each_turn, contents, cut_short, delete_set, hide
from tests.support.transactions import watching_transactions

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("small_turns")]
on_sqlite = pytest.mark.one_database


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
def test_a_deletion_is_logged_in_the_moment_that_it_happens(admin_client):
    fill_pool()
    for turns in range(2, 7):
        with transaction.atomic():
            cut_short(lambda: delete_set(admin_client), turns)
            assert LogEntry.objects.count() + PromptSet.objects.count() == 1
            transaction.set_rollback(True)


def test_too_many_rows_for_one_form_are_refused_before_the_confirmation(admin_client, monkeypatch):
    fill_pool(prompts=2)
    monkeypatch.setattr("battles.admin.discards.MOST_AT_ONCE", 3)
    everything = {"action": "delete_selected", "select_across": 1, "_selected_action": 0}
    page = admin_client.post("/admin/battles/output/", everything, follow=True).text
    assert "can be deleted at once" in page and "protected" not in page


def test_deleting_what_was_taken_down_is_refused_with_the_reason_alone(admin_client, admin_user):
    (prompt,) = fill_pool()
    take_down(prompt, admin_user, "Unlawful")
    page = admin_client.get(f"/admin/battles/prompt/{prompt.pk}/delete/", follow=True).text
    assert "stays on the record" in page and "protected" not in page
    admin_user.is_superuser = False
    admin_user.save()
    assert admin_client.post(f"/admin/battles/prompt/{prompt.pk}/delete/", {"post": "yes"}).status_code == 403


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
def test_a_round_does_not_open_on_outputs_that_were_deleted_after_it_was_planned():
    fill_pool(prompts=3)
    draft = save_draft(RoundFile("Round", list(MODELS[:2]), overall_set="main", battles_per_model=3))
    plan = plan_round(draft)
    hide(Output.objects.latest("id"))
    with pytest.raises(InputError, match="deleted just now"):
        open_round(plan)
    assert not Battle.objects.exists()
