"""From files to a round, through the admin's pages."""

import html
import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from battles.models import Contestant, Output, Prompt, Round
from dumps.models import Dump
from remote.models import Errand
from remote.tasks import run_errands
from tests.support.builders import Person, fill_pool
from tests.support.media import picture
from voting.models import Assessment, Invitation

pytestmark = pytest.mark.django_db
TERMS = {"name": "Tasting", "people": 3, "votes_each": 10, "make": ""}


def dropped(client, files, query=""):
    """The address of the columns' page, and that page."""
    sent = [
        SimpleUploadedFile(name, data if isinstance(data, bytes) else data.encode())
        for name, data in files.items()
    ]
    address = client.post(f"/admin/study/{query}", {"files": sent}).url
    return address, client.get(address).text


def made(client, address, **form):
    job = client.post(address, TERMS | form).url
    run_errands()
    return client.get(job, follow=True).text


def test_a_spreadsheet_is_corrected_from_lists_and_fitted_and_a_model_is_added_the_same_way(admin_client):
    rows = [f"Frage {n};Kommentar {n};Eins {n};Zwei {n};Drei {n}" for n in range(4)]
    rows += ["Gleich;-;Ja;Ja;Ja", "Halb;-;Nur ich;;"]
    address, page = dropped(
        admin_client, {"Tasting.csv": "\n".join(["Aufgabe;Hinweis;alpha;beta;gamma", *rows])}
    )
    assert "answered by Hinweis, alpha, beta, gamma" in page and not Prompt.objects.exists()
    assert (
        "answered by alpha, beta, gamma"
        in admin_client.post(address, TERMS | {"role-0-1": "ignore", "name": ""}).text
    )
    plan = made(admin_client, address, question="Which is politer?", **{"role-0-1": "ignore"})
    assert "no answer to them: 1" in plan and "Open the round" in plan
    first = Round.objects.get()
    assert (first.battles_per_model, first.private, first.dimensions.get().criterion) == (
        8,
        True,
        "Which is politer?",
    )
    assert not Contestant.objects.filter(unreleased=False).exists()
    page = admin_client.post(
        f"/admin/battles/round/{first.pk}/run/", {"step": "open", "sure": "on"}, follow=True
    ).text
    assert f"http://testserver/join/{Invitation.objects.get().token}/" in page
    later = ["prompt,response", *(f"Frage {n},Vier {n}" for n in range(4)), "Gleich,Nein"]
    too_few = dropped(admin_client, {"delta.csv": "\n".join(later[:-1])}, f"?extends={first.pk}")[1]
    assert "no answer to 1 of the prompts, such as “Gleich”" in too_few
    address, _ = dropped(admin_client, {"delta.csv": "\n".join(later)}, f"?extends={first.pk}")
    assert "Open the round" in made(admin_client, address, name="With delta")
    extension = Round.objects.get(extends=first)
    assert ([model.name for model in extension.contestants.all()], extension.battles_per_model) == (
        ["delta"],
        15,
    )


def test_several_files_are_joined_by_id_and_an_error_names_the_file_and_line_as_they_were_sent(admin_client):
    questions = '{"question_id": 1, "turns": ["Q", "And?"], "reference": "R"}'
    answer = '{{"question_id": {}, "model_id": "{}", "choices": [{{"turns": ["A", "{}"]}}]}}'
    files = {"question.jsonl": questions, "one.jsonl": answer.format(1, "one", "Yes")}
    _, page = dropped(admin_client, files | {"two.jsonl": "\n\n" + answer.format(7, "two", "No")})
    assert re.search(r"two\.jsonl\W+(line )?3: the set .* has no prompt", page)
    assert "two models or more" in dropped(admin_client, files)[1]
    for name in ("one", "two"):
        Contestant.objects.create(name=name)
    address, _ = dropped(admin_client, files | {"two.jsonl": answer.format(1, "two", "No")})
    assert "Open the round" in made(admin_client, address)
    assert sorted(Output.objects.values_list("turns", flat=True)) == [["A", "No"], ["A", "Yes"]]
    assert Person().look().action is None and "Tasting" not in Prompt.objects.get().prompt_set.name


def test_a_zip_of_pictures_needs_no_table(admin_client):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for prompt in ("A red square", "2"):
            for model, colour in (("one", "red"), ("two", "blue")):
                archive.writestr(f"shots/{prompt}/{model}.png", picture(colour))
        archive.writestr("shots/2/prompt.txt", "A blue square")
    address, page = dropped(admin_client, {"shots.zip": data.getvalue()})
    assert (
        admin_client.get(re.search(r'<img\s+src="([^"]+/sample/1/[^"]*)"', page)[1])["Content-Type"]
        == "image/jpeg"
    )
    assert "Open the round" in made(admin_client, address)
    assert sorted(Prompt.objects.values_list("turns", flat=True)) == [["A blue square"], ["A red square"]]
    thumbnail = re.search(r'src="([^"]+\?thumbnail)"', admin_client.get("/admin/battles/output/").text)[1]
    assert len(admin_client.get(thumbnail).content) < 3000


def test_weighing_and_publishing_now_are_jobs_that_a_second_press_finds(admin_client):
    fill_pool()
    Person().vote()
    for kind, dumps, words in (("weigh", 0, "Voters assessed: 1"), ("publish", 1, "Published dump")):
        (job,) = {admin_client.post("/admin/jobs/", {"kind": kind}).url for _ in range(2)}
        assert "Waiting for a worker" in admin_client.get(job).text
        run_errands()
        assert words in admin_client.get(job).text
        assert (Assessment.objects.count(), Dump.objects.count()) == (1, dumps)
    assert Errand.objects.count() == 2


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (
            "prompt,Model A,Response A,Model B,Response B\nQ,one,1,two,2\nR,two,3,one,4",
            "2 prompts, answered by one, two",
        ),
        ("prompt,response,response 2\nQ,1,2", "answered by response, response 2"),
        (
            "prompt,one,two\nWhy?,1,2\nWhy?,3,4",
            r"3: .one. already has another output for prompt .Why",
        ),
        ("prompt,one,two\nWhy?,1,2\n,3,4", r"t\.csv\W+(line )?3: the prompt is blank"),
    ],
)
def test_other_layouts_are_understood_or_the_cause_is_named(admin_client, table, said):
    assert re.search(said, html.unescape(dropped(admin_client, {"t.csv": table})[1]))


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return {"shots.zip": data.getvalue()}


def test_a_folder_for_each_model_is_understood_and_can_be_corrected(admin_client):
    colours = {"one": "red", "two": "blue"}
    files = {f"{model}/{prompt}.png": picture(colours[model]) for model in colours for prompt in "abc"}
    address, page = dropped(admin_client, zipped(files))
    assert "3 prompts, answered by one, two" in page
    assert admin_client.get(re.search(r'src="([^"]+/sample/1/[^"]*)"', page)[1]).status_code == 200
    assert "2 prompts, answered by a, b, c" in admin_client.post(address, {"folders": "prompts"}).text
    broken, _ = dropped(admin_client, zipped(files | {"two/c.png": b"\x89PNG\r\n\x1a\nno picture"}))
    assert "two/c.png" in made(admin_client, broken)
    assert "Open the round" in made(admin_client, address)
    assert set(Output.objects.values_list("prompt__key", "contestant__name")) == {
        (prompt, model) for model in colours for prompt in "abc"
    }


def test_pictures_join_a_new_category_that_the_table_names_too(admin_client):
    files = {f"{n}/{model}.png": picture(model) for model in ("red", "blue") for n in "12"}
    table = "id,prompt,category\n1,A cat,general image\n2,A dog,\n"
    address, _ = dropped(admin_client, zipped(files | {"prompts.csv": table}))
    assert "Open the round" in made(admin_client, address)
    assert set(Prompt.objects.values_list("category__name", flat=True)) == {"general image"}


def test_a_study_whose_worker_died_once_it_was_stored_is_finished_by_the_next(admin_client, monkeypatch):
    def die(*given, **named):
        raise OperationalError

    address, _ = dropped(admin_client, {"t.csv": "prompt,alpha,beta\nOne,Yes,No\nTwo,Same,Same"})
    job = admin_client.post(address, TERMS).url
    with monkeypatch.context() as patched:
        patched.setattr("remote.studies.make_plan", die)
        with pytest.raises(OperationalError):
            run_errands()
    assert "Refresh" in admin_client.get(job)
    run_errands()
    page = admin_client.get(job, follow=True).text
    assert "Outputs stored: 4" in page and "Open the round" in page
    assert Round.objects.get().battles_per_model == 1
