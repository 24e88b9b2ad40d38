import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from battles.models import Battle, Category, Contestant, Output, Prompt
from tests.support.builders import Person, add_output, add_prompt, fill_pool

pytestmark = pytest.mark.django_db


def test_a_prompt_is_written_and_approved_in_the_admin(admin_client, admin_user):
    other = add_prompt()
    form = {
        "turns": ["One\r\nline", "Two", ""],
        "category": other.category_id,
        "prompt_set": other.prompt_set_id,
    }
    assert admin_client.post("/admin/battles/prompt/add/", form | {"status": "approved"}).status_code == 302
    prompt = Prompt.objects.latest("id")
    assert (prompt.turns, prompt.status, prompt.decided_by) == (["One\nline", "Two"], "approved", admin_user)
    assert "already has this text" in admin_client.post("/admin/battles/prompt/add/", form).text


def test_bulk_decisions_record_who_and_when(admin_client, admin_user):
    chosen = [prompt.pk for prompt in fill_pool(prompts=3, status="submitted")[:2]]
    admin_client.post("/admin/battles/prompt/", {"action": "mark_approved", "_selected_action": chosen})
    decided = Prompt.objects.filter(status="approved", decided_by=admin_user, decided_at__isnull=False)
    assert sorted(decided.values_list("pk", flat=True)) == chosen


def test_duplicates_are_flagged(admin_client):
    add_prompt("Name a colour")
    add_prompt("name a colour ", prompt_set="other")
    add_prompt("Name a fruit")
    listed = admin_client.get("/admin/battles/prompt/?duplicate=yes").text
    assert "ame a colour" in listed
    assert "fruit" not in listed


def test_what_has_been_judged_does_not_change(admin_client):
    (prompt,) = fill_pool()
    Person().vote()
    elsewhere = Category.objects.create(name="elsewhere")
    form = {"turns": ["Edited"], "category": elsewhere.pk, "status": "retired"}
    admin_client.post(f"/admin/battles/prompt/{prompt.pk}/change/", form)
    prompt.refresh_from_db()
    assert (prompt.turns, prompt.category.name, prompt.status) == (["Question 0"], "general", "retired")
    model = Contestant.objects.first()
    assert admin_client.post(f"/admin/battles/contestant/{model.pk}/delete/").status_code == 403
    for row, field in [(prompt, "turns"), (Output.objects.first(), "turns"), (model, "name")]:
        setattr(row, field, ["Edited"] if field == "turns" else "Edited")
        with pytest.raises(ValidationError, match="cannot change"):
            row.save()


def test_the_database_allows_one_open_arena_battle_for_a_pair():
    fill_pool()
    Person().look()
    battle = Battle.objects.get()
    for a, b in [(battle.output_a, battle.output_b), (battle.output_b, battle.output_a)]:
        with pytest.raises(IntegrityError), transaction.atomic():
            Battle.objects.create(prompt=battle.prompt, output_a=a, output_b=b)


@pytest.mark.parametrize("table", ["battles/prompt", "battles/output", "battles/contestant", "voting/voter"])
def test_a_list_takes_as_many_queries_for_three_rows_as_for_one(admin_client, table):
    counts = []
    for number in range(4):
        add_output(add_prompt(f"Question {number}"), f"model-{number}", "Answer")
        Person(f"voter-{number}")
        with CaptureQueriesContext(connection) as queries:
            assert admin_client.get(f"/admin/{table}/").status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[3]
    assert counts[0] <= counts[1]


def test_a_reference_that_is_no_number_is_refused(admin_client):
    assert admin_client.get("/admin/battles/translation/add/?prompt=abc").status_code == 400
    assert admin_client.post("/admin/battles/prompt/add/", {"tags": "abc"}).status_code == 400
