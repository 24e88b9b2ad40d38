"""Files, rows and folders on their way from a script into the arena."""

import hashlib
import io
import os
import zipfile
from datetime import timedelta

import httpx
import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.utils import timezone
from openpyxl import Workbook

from battles.models import Output, Prompt, Translation
from humaneval_client import ForbiddenError, InputError, UnreachableError
from infra.file_store import file_store
from remote.models import Errand, Upload, UploadPart
from remote.tasks import run_errands
from tests.support.builders import write_jsonl
from tests.support.media import picture
from voting.models import GoldTask

PROMPTS = [{"id": f"q{number}", "prompt": f"Question {number}", "tags": ["hard"]} for number in range(3)]


def stored_uploads():
    return {name for name in file_store().names() if name.startswith("uploads/")}


def sent_raw(arena, data, name, kind="outputs", sha256=None, **options):
    """As a program without the client would."""
    connection = arena._connection
    announced = {"name": name, "size": len(data), "sha256": sha256 or hashlib.sha256(data).hexdigest()}
    upload = connection.call("POST", "uploads/", announced).id
    connection.once("PUT", f"uploads/{upload}/", params={"start": 0}, content=data)
    return connection.finish(
        connection.call("POST", f"{kind}/import/", {"upload": upload, **options}), ""
    ).report


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_dry_run_reports_and_an_error_names_file_line_and_option_and_neither_stores(lab, tmp_path):
    before = stored_uploads()
    report = lab.upload_prompts(PROMPTS, set="main", approve=True, dry_run=True)
    assert (report.added, Prompt.objects.count()) == (3, 0) and "dry run" in str(report)
    assert lab.upload_prompts(PROMPTS, set="main", approve=True).approved == 3
    assert lab.upload_prompts(PROMPTS, set="main").skipped == 3
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        run_errands()
    assert stored_uploads() == before
    for typo in ({"set": "mian"}, {"status": "Approved"}):
        with pytest.raises(InputError):
            list(lab.prompts(**typo))
    changed = write_jsonl(
        tmp_path / "new.jsonl", [{"id": "q9", "prompt": "New"}, {"id": "q0", "prompt": "Other"}]
    )
    with pytest.raises(
        InputError, match=r"^new\.jsonl.{1,7}2: the set already has .* use the option replace to"
    ):
        lab.upload_prompts(changed, set="main")
    with pytest.raises(InputError, match="unknown field `aprove`"):
        lab.upload_prompts(changed, set="main", aprove=True)
    with pytest.raises(InputError, match=r"missing\.csv: No such file"):
        lab.upload_prompts(tmp_path / "missing.csv", set="main")
    assert [(each.id, each.tags) for each in lab.prompts(set="main")] == [
        (f"q{n}", ["hard"]) for n in range(3)
    ]
    assert [lab.decide_prompts("main", "retired", "q1") for _ in range(2)] == [1, 0]


def test_tables_of_one_name_a_wide_workbook_translations_and_gold(connect, tmp_path):
    admin = connect("admin", is_superuser=True)
    book = Workbook()
    for row in (
        ["prompt", "image", "alpha", "beta"],
        ["What is it?", "in/a &b.png", "A square", "I am beta"],
    ):
        book.active.append(row)
    book.save(tmp_path / "wide.xlsx")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a &b.png").write_bytes(picture())
    assert admin.upload_outputs(tmp_path / "wide.xlsx", set="wide", wide=True, approve=True).held == 1
    assert Prompt.objects.get().attachment["modality"] == "image"
    (held,) = admin.outputs(status="held")
    assert [admin.review_outputs([held.id], show=True) for _ in range(2)] == [1, 0]
    admin.upload_prompts(PROMPTS, set="main")
    rows = {
        model: [{"prompt_id": "q0", "model": model, "text": f"By number {len(model)}"}]
        for model in ("one", "three")
    }
    files = [write_jsonl(tmp_path / model / "answers.jsonl", rows[model]) for model in rows]
    assert admin.upload_outputs(files, set="main").added == 2
    gold = [{"prompt": "2+2?", "output_a": "4", "output_b": "5", "answer": "a"}]
    for dry_run, stored in ((True, 0), (False, 1)):
        admin.upload_translations([{"id": "q0", "text": "Frage"}], "main", "de", dry_run=dry_run)
        admin.upload_gold(gold, dry_run=dry_run)
        assert Translation.objects.count() == GoldTask.objects.count() == stored


def test_an_upload_goes_on_where_another_process_left_it(lab, wire, tmp_path):
    rows = [{"id": number, "prompt": os.urandom(40_000).hex()} for number in range(60)]
    table, starts = write_jsonl(tmp_path / "big.jsonl", rows), []

    def cut_the_second_part(request):
        if request.method == "PUT":
            starts.append(int(request.url.params["start"]))
            if len(starts) == 2:
                raise httpx.WriteError("cut")

    wire.before = cut_the_second_part
    with pytest.raises(UnreachableError, match="cut"):
        lab.upload_prompts(table, set="big", dry_run=True)
    os.utime(table, (0, 0))
    wire.loses_replies = True
    assert lab.upload_prompts(table, set="big", dry_run=True).added == 60
    assert (starts, UploadPart.objects.count(), Errand.objects.count()) == (
        [0, 10**6, 10**6, 2 * 10**6],
        3,
        1,
    )
    parts = [part.storage_path for part in UploadPart.objects.all()]
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        run_errands()
    assert not (Upload.objects.exists() or Errand.objects.exists() or any(map(default_storage.exists, parts)))


def test_a_zip_as_people_make_it_is_read_and_a_bad_one_is_refused(lab, tmp_path):
    lab.upload_prompts(PROMPTS, set="main")
    files = {"shots/q0/one.png": picture(), "shots/.DS_Store": b"", "__MACOSX/._shots": b""}
    (tmp_path / "shots.zip").write_bytes(zipped(files | {"shots/LICENSE": b"", "shots/prompts.csv": b""}))
    assert lab.upload_outputs(tmp_path / "shots.zip", set="main").added == 1
    assert sent_raw(lab, zipped({"q1/one.png": picture()}), "one.zip", set="main")["added"] == 1
    for data, options, cause in [
        (b"no archive", {}, "bad.zip cannot be read as a ZIP"),
        (zipped({"q2/two.png": b"no picture"}), {}, "^q2/two.png: "),
        (zipped({"a.csv": b""}), {"files": ["../../../arena.sqlite3"]}, "holds no"),
        (zipped({"a.csv": b""}), {"files": [str(tmp_path)]}, "holds no"),
        (zipped({"a.csv": bytes(150 * 10**6)}), {}, "unpacks to over"),
        (zipped(files), {"sha256": "0" * 64}, "did not arrive as it was announced"),
    ]:
        with pytest.raises(InputError, match=cause):
            sent_raw(lab, data, "bad.zip", set="main", **options)
    assert Output.objects.count() == 2


def test_a_job_has_the_rights_that_its_user_has_when_it_runs(connect, wire):
    with pytest.raises(ForbiddenError, match="lacks the permission"):
        connect("organiser", groups=["Organisers"]).upload_prompts(PROMPTS, set="main")
    lab = connect()
    wire.before = lambda request: (
        "/jobs/" in request.url.path and User.objects.get(username="lab").groups.clear()
    )
    with pytest.raises(InputError, match="no longer have the right"):
        lab.upload_prompts(PROMPTS, set="main")
    assert not Prompt.objects.exists()


def test_a_killed_job_runs_again_but_not_for_ever(lab, wire):
    waiting = Errand.objects.filter(state="waiting")
    wire.before = lambda request: waiting.update(state="running", attempts=3)
    with pytest.raises(InputError, match="cut short 3 times"):
        lab.upload_prompts(PROMPTS, set="main")
    wire.before = lambda request: waiting.update(state="running", attempts=2)
    assert lab.upload_prompts(PROMPTS, set="main").added == 3
