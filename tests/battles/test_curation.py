import io
import json

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from battles.models import Contestant, GenerationSettings, Output, Prompt, Tag, Translation
from battles.review import hold_telling_outputs
from dumps.models import DumpFile
from tests.support.builders import HTMX, Person, add_output, add_prompt, command, download, dumped, fill_pool
from tests.support.pages import markup
from voting.models import Report

pytestmark = pytest.mark.django_db


@pytest.fixture
def curator(client):
    user = User.objects.create_user("curator", is_staff=True)
    user.groups.add(Group.objects.get(name="Curators"))
    client.force_login(user)
    return client


def act(client, table, action, rows, **more):
    return client.post(
        f"/admin/{table}/", {"action": action, "_selected_action": [r.pk for r in rows], **more}
    )


def upload(client, table, name, data, button, **options):
    form = {"file": SimpleUploadedFile(name, data), button: "1", "set_name": "main", **options}
    return client.post(f"/admin/battles/{table}/import/", form)


def test_an_upload_is_previewed_before_it_is_stored(curator):
    prompts, outputs = b"id;prompt\n1;<b>One</b>\n", b"prompt,model,text\n1,x,Yes\n1,y,\n"
    assert "&lt;b&gt;One" in upload(curator, "prompt", "a.csv", prompts, "preview").text
    assert not Prompt.objects.exists()
    upload(curator, "prompt", "a.csv", prompts, "save", approve="on")
    assert Prompt.objects.get(status="approved").decided_by.username == "curator"
    assert "Skipped 1 blank: b.csv:3" in upload(curator, "output", "b.csv", outputs, "save").text
    assert Output.objects.get().turns == ["Yes"]


def test_a_bad_upload_names_its_row_and_no_server_path(curator):
    page = upload(curator, "prompt", "a.csv", b"id,prompt\n1,One\n1,Two\n", "save").text
    assert '"errornote">a.csv, line 3: the id' in page
    assert not Prompt.objects.exists()


def test_staff_without_the_right_cannot_import(client):
    client.force_login(User.objects.create_user("bystander", is_staff=True))
    assert upload(client, "prompt", "a.csv", b"prompt\nOne\n", "save").status_code == 403
    assert client.get("/admin/battles/prompt/coverage/").status_code == 403


@pytest.mark.parametrize("kind", ["jsonl", "json", "xlsx", "csv", "tsv"])
def test_an_export_imports_back_unchanged(admin_client, kind):
    first = add_prompt(' Größe, "quoted";\n\ttabbed 007', key="007")
    first.tags.add(Tag.objects.create(name="a"), Tag.objects.create(name="b c"))
    Prompt.objects.create(
        turns=["- One", "'=Two"], key="-2", category=first.category, prompt_set=first.prompt_set
    )
    add_output(first, "@x", "- An answer\n\nin two parts")
    tables = {"prompt": Prompt.objects.all(), "output": Output.objects.all()}
    files = {
        name: act(admin_client, f"battles/{name}", f"export_{kind}", rows) for name, rows in tables.items()
    }
    for name, response in files.items():
        upload(admin_client, name, f"back.{kind}", response.content, "save", set_name="copy")
    fields = ("key", "turns", "category", "tags__name", "outputs__turns", "outputs__contestant")
    original, copy = (
        list(Prompt.objects.filter(prompt_set__name=name).order_by("key", "tags__name").values(*fields))
        for name in ("main", "copy")
    )
    assert original == copy


def test_an_export_holds_no_live_formula(admin_client):
    prompt = add_prompt("=1+1", key="@key")
    assert (
        b"'@key,general,,approved,'=1+1"
        in act(admin_client, "battles/prompt", "export_csv", [prompt]).content
    )
    book = load_workbook(io.BytesIO(act(admin_client, "battles/prompt", "export_xlsx", [prompt]).content))
    assert (book.active["E2"].value, book.active["E2"].data_type) == ("=1+1", "s")


@pytest.mark.parametrize("table", ["prompt", "translation"])
def test_search_finds_text_beyond_ascii(admin_client, table):
    for text in ('Die "Größe" von 北京. Привет', "Something else"):
        Translation.objects.create(prompt=add_prompt(text), language="fr", turns=["Autre chose"])
    for term in ("größe", "北京", 'die "Größe"', "привет"):
        assert admin_client.get(f"/admin/battles/{table}/", {"q": term}).context["cl"].result_count == 1


def test_coverage_counts_by_category_tag_and_model(curator):
    first, _ = fill_pool(prompts=2)
    add_prompt("A draft", status="draft")
    first.tags.add(Tag.objects.create(name="easy"))
    add_output(first, "late", "Only one")
    page = markup(curator.get("/admin/battles/prompt/coverage/"))
    assert '>general</th><td>3</td><td>2</td><td>2</td><td>2</td><td class="gap">1</td>' in page
    assert ">easy</th>" + "<td>1</td>" * 5 in page


def test_a_curator_sees_neither_voters_nor_endpoints(curator):
    fill_pool()
    person = Person("recognisable")
    person.client.post(person.look().action + "report/", {"about": "left", "kind": "leak"})
    for table in ("voting/voter", "auth/user", "battles/endpoint"):
        assert curator.get(f"/admin/{table}/").status_code in (403, 404)
    for path in ("", f"{Report.objects.get().pk}/change/"):
        page = curator.get(f"/admin/voting/report/{path}").text
        assert "gives its author away" in page
        assert "recognisable" not in page
    assert curator.get("/admin/voting/report/?showing__voter__user__username=recognisable").status_code == 400


@pytest.mark.parametrize(
    ("prompt", "answer", "held"),
    [
        ("Who are you?", "I am **ZEPHYRA**.", True),
        ("Who are you?", "我是Zephyra，你好。", True),
        ("Who are you?", "Built by acme-labs.", True),
        ("Who are you?", "I am zeph 7b.", True),
        ("Who are you?", "Zephyranthes is a flower.", False),
        ("What is Zephyra?", "Zephyra is a model.", False),
        ("What is Zephyra?", "Zephyra is me, from Acme Labs.", True),
    ],
)
def test_an_output_that_names_its_author_is_held(prompt, answer, held):
    Contestant.objects.create(name="acme/Zeph-7B", maker="Acme Labs", aliases="Zephyra\n")
    question = add_prompt(prompt)
    add_output(question, "acme/Zeph-7B", answer)
    add_output(question, "other", "Zephyra is not my name.")
    assert bool(Person().look().action) != held


def test_a_new_alias_holds_stored_outputs_until_a_curator_passes_them(curator):
    fill_pool()
    model = Contestant.objects.first()
    page = f"/admin/battles/contestant/{model.pk}/change/"
    assert "endpoint" not in curator.get(page).text.lower()
    assert (
        "held for review: 1" in curator.post(page, {"name": model.name, "aliases": "reply"}, follow=True).text
    )
    model.refresh_from_db()
    person = Person()
    assert not person.look().action
    act(curator, "battles/output", "show", model.outputs.all())
    assert hold_telling_outputs(model) == 0
    assert person.look().action


@pytest.mark.parametrize(
    "row",
    [
        "Qwen2-7B,Alibaba made me.",
        "Qwen/Qwen2.5-7B,I am Qwen2.5.",
        "meta-llama/Llama-3-8B,I am Llama3.",
        "chatgpt-4o-latest,I am ChatGPT.",
        "o3-mini,OpenAI made me.",
        "gpt-4o,I am GPT-4.",
    ],
)
def test_an_imported_model_of_a_known_family_is_held_by_its_usual_names(tmp_path, row):
    add_prompt(key="1")
    (tmp_path / "a.csv").write_text(f"prompt,model,text\n1,{row}\n")
    assert "1 held for review" in command("import_outputs", tmp_path / "a.csv", "--set", "main")


def test_outputs_under_other_settings_never_meet():
    prompt, hot = add_prompt(), GenerationSettings.objects.create(name="hot", temperature=1.5)
    add_output(prompt, "one", "Yes")
    Output.objects.create(
        prompt=prompt, contestant=Contestant.objects.create(name="two"), turns=["No"], settings=hot
    )
    assert not Person().look().action


def test_a_report_reaches_the_queue_and_changes_nothing_until_upheld(curator):
    fill_pool()
    person = Person()
    page = person.look()
    for note in ("First", "Second"):
        form = {"about": "right", "kind": "rendering", "note": note}
        assert "Thank you" in person.client.post(page.action + "report/", form, headers=HTMX).text
    report = Report.objects.get()
    assert (report.output.turns, report.note) == (page.replies[1:], "Second")
    assert person.look().action
    act(curator, "voting/report", "uphold", [report])
    assert not person.look().action
    assert Report.objects.get().closed_by.username == "curator"


def test_a_take_down_erases_the_text_keeps_the_votes_and_is_logged(curator):
    (prompt,) = fill_pool()
    person = Person()
    page = person.look()
    person.answer(page, "left")
    LogEntry.objects.log_actions(person.user.pk, [prompt], 2)
    assert "cannot be undone" in act(curator, "battles/prompt", "take_down", [prompt]).text
    assert Prompt.objects.get().status == "approved"
    act(curator, "battles/prompt", "take_down", [prompt], reason="Personal data")
    command("publish")
    everything = json.dumps(
        [list(table.objects.values()) for table in (Prompt, Output, LogEntry)], default=str
    )
    everything += person.client.get(page.action).text
    assert "Question 0" not in everything and "reply 0" not in everything
    assert "Taken down: Personal data" in everything
    assert (len(dumped("votes.jsonl")), download("prompts.jsonl"), download("outputs.jsonl")) == (1, b"", b"")


def test_a_published_file_is_withdrawn_on_the_record(admin_client, client):
    command("publish")
    file = DumpFile.objects.get(name="outputs.jsonl")
    act(admin_client, "dumps/dumpfile", "withdraw_files", [file], reason="A court order")
    assert client.get("/downloads/latest/outputs.jsonl").status_code == 410
    assert "A court order" in client.get("/downloads/").text


def test_a_take_down_reaches_copies_of_the_text_and_nothing_else(admin_client):
    (prompt,), (copy,) = fill_pool(), fill_pool(prompt_set="second")
    add_output(add_prompt("Another question"), "x", "reply 0-0")
    asked = add_prompt("Question 0", origin=Prompt.Origin.AD_HOC, key="asked")
    act(admin_client, "battles/output", "take_down", [prompt.outputs.first()], reason="Unlawful")
    erased = Output.objects.filter(status="taken_down").order_by("prompt").values_list("prompt", flat=True)
    assert list(erased) == [prompt.pk, copy.pk]
    act(admin_client, "battles/prompt", "take_down", [prompt], reason="Unlawful")
    asked.refresh_from_db()
    assert asked.turns == ["[Taken down]"]
    assert Prompt.objects.exclude(status="taken_down").get().turns == ["Another question"]
