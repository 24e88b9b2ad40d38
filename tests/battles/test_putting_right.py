"""Staff undoing a mistake, or acting on a report."""

import pytest
from django.contrib.auth.models import Group
from django.core.files.storage import default_storage

from arena.tasks import count_figures
from battles.media import media_output
from battles.models import (
    Category,
    Contestant,
    Endpoint,
    GenerationJob,
    GenerationSettings,
    Output,
    Prompt,
    PromptSet,
)
from battles.review import save_contestant
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, fill_pool, write_jsonl
from tests.support.media import picture
from voting.gold.serving import servable_tasks
from voting.models import GoldTask, Report, Showing

pytestmark = pytest.mark.django_db


def act(client, table, action, rows, **form):
    form |= {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(f"/admin/{table}/", form, follow=True).text


def test_a_curator_takes_a_reported_text_down_and_a_dismissed_report_stays_dismissed():
    fill_pool()
    Person().vote()
    curator = Person("curator")
    curator.user.is_staff = True
    curator.user.save()
    curator.user.groups.add(Group.objects.get(name="Curators"))
    harmless, unlawful = Output.objects.all()
    first, *others = (
        Showing.objects.first().reports.create(kind="abuse", output=each)
        for each in (harmless, unlawful, unlawful)
    )
    act(curator.client, "voting/report", "dismiss", [first])
    assert "left as they were: 1" in act(curator.client, "voting/report", "uphold", [first])
    act(curator.client, "voting/report", "take_down", others[:1], reason="Unlawful")
    assert list(Output.objects.order_by("id").values_list("status", flat=True)) == ["ready", "taken_down"]
    assert list(Report.objects.order_by("id").values_list("outcome", flat=True)) == [
        "dismissed",
        "taken_down",
        "taken_down",
    ]


def test_an_import_that_was_never_in_a_battle_can_be_deleted_with_its_files(
    admin_client, django_capture_on_commit_callbacks
):
    fill_pool()
    Person().vote()
    Category.objects.create(name="pictures", modality="image")
    mistake = add_prompt("Draw", "pictures", "mistake")
    (drawn := media_output(mistake, Contestant.objects.create(name="painter"), picture())).save()
    add_output(Prompt.objects.first(), "typo", "Never shown")
    sets = list(PromptSet.objects.all())
    assert "Cannot delete" in act(admin_client, "battles/promptset", "delete_selected", sets, post="yes")
    assert "Outputs: 1" in act(admin_client, "battles/promptset", "delete_selected", [mistake.prompt_set])
    assert Output.objects.count() == 4
    with django_capture_on_commit_callbacks(execute=True):
        act(admin_client, "battles/promptset", "delete_selected", [mistake.prompt_set], post="yes")
    admin_client.post(
        f"/admin/battles/contestant/{Contestant.objects.get(name='typo').pk}/delete/", {"post": "yes"}
    )
    assert "Cannot delete" in act(
        admin_client, "battles/output", "delete_selected", Output.objects.all(), post="yes"
    )
    assert (Output.objects.count(), Prompt.objects.count(), default_storage.exists(drawn.media["name"])) == (
        2,
        1,
        False,
    )


def test_generating_for_an_imported_set_is_explained_first_and_can_be_made_to_meet(admin_client):
    fill_pool(prompts=2)
    Person().vote()
    endpoint = Endpoint.objects.create(name="local", base_url="http://127.0.0.1:1/v1")
    new, settings = (
        Contestant.objects.create(name="new", endpoint=endpoint, api_name="new"),
        GenerationSettings.default(),
    )
    order = {"contestants": new.pk, "settings": settings.pk}
    assert "On 2 of the 2 prompts" in admin_client.post("/admin/battles/generationjob/add/", order).text
    assert not GenerationJob.objects.exists()
    for answer in ("adopt", ""):
        assert (
            admin_client.post("/admin/battles/generationjob/add/", order | {"unmatched": answer}).status_code
            == 302
        )
    assert Output.objects.filter(settings=settings).count() == 4
    assert Showing.objects.first().battle.output_a.settings is None
    assert "Unknown (imported)" in admin_client.get("/admin/battles/prompt/coverage/").text
    imported = Contestant.objects.get(name=MODELS[0])
    form = {"name": imported.name, "endpoint": endpoint.pk, "api_name": "old", "produces": "text"}
    form |= {"token_limit_as": "max_tokens", "reasoning_tokens": 0}
    assert admin_client.post(f"/admin/battles/contestant/{imported.pk}/change/", form).status_code == 302


def test_a_gold_task_comes_back_after_its_deletion_or_its_stand_ins_retirement(admin_client, tmp_path):
    fill_pool(models=3)
    for a, b, answer in (("4", "5", "a"), ("5", "4", "b")):
        GoldTask.objects.all().delete()
        row = {"prompt": "2+2?", "output_a": a, "output_b": b, "answer": answer}
        command("import_gold", write_jsonl(tmp_path / "gold.jsonl", [row]))
    task = GoldTask.objects.get()
    assert (task.battle.output_a.turns, task.answer) == (["4"], "model_a")
    assert "out of service: 1" in act(
        admin_client, "battles/contestant", "retire", [task.battle.output_a.contestant]
    )
    assert "Out of service" in admin_client.get("/admin/voting/goldtask/").text
    act(admin_client, "voting/goldtask", "stand_in", [task])
    assert servable_tasks(None, qualifying=True).count() == 1


def test_removing_an_alias_frees_the_outputs_that_it_held():
    fill_pool()
    model, statuses = Contestant.objects.get(name=MODELS[0]), []
    for model.aliases in ("reply", ""):
        save_contestant(model, names_changed=True)
        statuses.append(model.outputs.get().status)
    assert statuses == ["held", "ready"]


def test_the_review_queue_takes_one_decision_for_each_item(admin_client):
    first, second = (add_prompt(text, status="submitted") for text in ("One <b>", "Two"))
    assert "One &lt;b&gt;" in admin_client.get("/admin/review/").text
    assert "Two" in admin_client.get(f"/admin/review/?kind=prompt&after={first.pk}").text
    for decision, told in (("reject", "Done: Reject"), ("approve", "decided already")):
        form = {"item": first.pk, "decision": decision}
        assert told in admin_client.post("/admin/review/?kind=prompt", form, follow=True).text
    assert list(Prompt.objects.order_by("id").values_list("status", flat=True)) == ["rejected", "submitted"]
    held = add_output(second, "aardvark", "I am aardvark")
    admin_client.post("/admin/review/?kind=output", {"item": held.pk, "decision": "show"})
    assert "I am aardvark" in admin_client.get(f"/admin/battles/prompt/{second.pk}/change/").text
    assert Output.objects.get().status == "ready"


def test_a_worker_counts_the_front_pages_figures_for_a_large_arena(admin_client, monkeypatch):
    monkeypatch.setattr("arena.workspace.figures.LARGE", 1)
    fill_pool(prompts=3)
    assert 'id="votes-allowed">being counted' in admin_client.get("/admin/").text
    count_figures()
    assert 'id="votes-allowed">3<' in admin_client.get("/admin/").text
