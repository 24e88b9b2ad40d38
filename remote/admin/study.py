"""New study: the files, then their columns and the question. A job does the rest."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from battles.importing import sheets
from battles.importing.archives import (
    has_media_folders,
    media_by_folder,
    regroup_by_prompt,
    unpack,
    without_wrapping,
)
from battles.importing.media import visible_entries
from battles.media import encode
from battles.media.files import modality_of, read_file
from battles.models import Output, Round
from battles.models.rounds import validate_name
from battles.tasks import wake
from battles.visibility import organised_by
from humaneval_ratings.errors import InputError
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.admin_pages import MAX_UPLOAD_BYTES, acting_user, staff_page, staff_render
from infra.lookup import as_id
from remote.models import Errand, Upload
from remote.studies import Material, Study, may_start, name_is_taken, read_material, set_of
from remote.tasks import run_errands
from remote.uploads import assemble, store_whole


class StudyForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH, validators=[validate_name], help_text="Voters see it.")
    question = forms.CharField(
        max_length=500, required=False, help_text="What voters are asked. Blank for “Which answer is better?”"
    )
    people = forms.IntegerField(label="How many people will vote?", min_value=1, max_value=10_000)
    votes_each = forms.IntegerField(label="How many votes can each give?", min_value=1, max_value=10_000)
    public = forms.BooleanField(
        label="Publish the results, and let the open arena show these answers", required=False
    )

    def clean_name(self) -> str:
        if name_is_taken(name := str(self.cleaned_data["name"])):
            raise forms.ValidationError("A round, a prompt set or a dimension has this name already.")
        return name


def _parent(request: HttpRequest) -> Round | None:
    if not (given := request.GET.get("extends", "")):
        return None
    return get_object_or_404(organised_by(acting_user(request)).exclude(opened_at=None), pk=as_id(given))


def _title(parent: Round | None) -> str:
    return f"Add a model to {parent.first}" if parent else "New study"


@staff_page("study/", "study", may_start)
def files(request: HttpRequest) -> HttpResponse:
    parent, error = _parent(request), None
    if request.method == "POST":
        try:
            upload = _store(request)
            query = {"extends": parent.pk} if parent else {}
            return redirect(reverse("admin:study_columns", args=[upload.token], query=query))
        except InputError as refusal:
            error = refusal
    context = {
        "title": _title(parent),
        "parent": parent,
        "error": error,
        "megabytes": MAX_UPLOAD_BYTES // 10**6,
    }
    return staff_render(request, "admin/study/files.html", context)


def _store(request: HttpRequest) -> Upload:
    """As one ZIP file, with the contents of any that were sent."""
    if not (sent := request.FILES.getlist("files")):
        raise InputError("Choose a file first.")
    with TemporaryDirectory() as scratch:
        (gathered := Path(scratch, "gathered")).mkdir()
        for number, file in enumerate(sent):
            _gather(file, Path(scratch, str(number)), gathered)
        stem = Path(sent[0].name or "").name.partition(".")[0][:40] or "Study"
        with ZipFile(archive := Path(scratch, f"{stem}.zip"), "w", ZIP_DEFLATED) as zipped:
            for path in sorted(gathered.rglob("*")):
                if path.is_file():
                    zipped.write(path, path.relative_to(gathered))
        return store_whole(acting_user(request), archive)


def _gather(file: UploadedFile, scratch: Path, gathered: Path) -> None:
    scratch.mkdir()
    with (path := scratch / Path(file.name or "").name[-60:]).open("wb") as copy:
        shutil.copyfileobj(file, copy)
    paths = [path]
    if path.suffix.lower() == ".zip":
        unpack(path, scratch / "unpacked")
        paths = list(visible_entries(without_wrapping(scratch / "unpacked")))
    for each in paths:
        if each.is_dir() and not (gathered / each.name).is_file():
            shutil.copytree(each, gathered / each.name, dirs_exist_ok=True)
        elif (gathered / each.name).exists():
            raise InputError(f"Two of the files are named {each.name}. Rename one.")
        else:
            each.rename(gathered / each.name)


@contextmanager
def _unpacked(upload: Upload) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        assemble(upload, archive := Path(scratch).resolve() / upload.name)
        with sheets.reading_upload(archive) as folder:
            yield folder


def _upload(request: HttpRequest, token: str) -> Upload:
    return get_object_or_404(
        Upload, user=acting_user(request), token=token, name__endswith=".zip", size__lte=2 * MAX_UPLOAD_BYTES
    )


@staff_page("study/<slug:token>/", "study_columns", may_start)
def columns(request: HttpRequest, token: str) -> HttpResponse:
    upload, parent, user = _upload(request, token), _parent(request), acting_user(request)
    usual = Study(
        set_name=_free_name(f"Study of {timezone.now():%Y-%m-%d}"),
        name=_free_name(Path(upload.name).stem),
        roles={},
        extends=parent.pk if parent else None,
    )
    form = StudyForm(request.POST or None, initial=msgspec.structs.asdict(usual), label_suffix="")
    if parent:
        del form.fields["question"]
    context: dict[str, Any] = {"title": _title(parent), "form": form, "parent": parent}
    try:
        with _unpacked(upload) as folder:
            found = sheets.sheets_in(folder)
            roles = _roles(request, found, folder)
            context["sheets"] = [
                _columns(number, sheet, roles[sheet.path.name]) for number, sheet in enumerate(found)
            ]
            context["folders"] = folders = _folders(request, found, roles, folder, parent)
            terms = form.cleaned_data if form.is_valid() else {}
            study = msgspec.structs.replace(
                usual, roles=roles, folders_are_models=folders == "models", **terms
            )
            context |= _preview(read_material(folder, study, user), upload, folders)
    except InputError as error:
        context["error"] = error
    if "make" in request.POST and form.is_valid() and "error" not in context:
        with transaction.atomic():
            errand = upload.errands.create(
                user=user, kind=Errand.Kind.STUDY, order=msgspec.to_builtins(study)
            )
            wake(run_errands)
        return redirect("admin:job", errand.token)
    return staff_render(request, "admin/study/columns.html", context | {"roles": sheets.ROLES})


def _free_name(stem: str) -> str:
    names = (f"{stem} {number}".removesuffix(" 1").strip() for number in count(1))
    return next(name for name in names if not name_is_taken(name))


def _roles(request: HttpRequest, found: list[sheets.Sheet], folder: Path) -> dict[str, dict[str, str]]:
    """As guessed, and then as corrected."""
    alone = [sheets.guess_roles(sheet, answers_elsewhere=True).values() for sheet in found]
    has_media = has_media_folders(folder) and not any("attachment" in roles for roles in alone)
    elsewhere = has_media or any("answer" in roles for roles in alone)
    chosen = {}
    for number, sheet in enumerate(found):
        roles = sheets.guess_roles(sheet, answers_elsewhere=elsewhere)
        for place, key in enumerate(roles):
            if (given := request.POST.get(f"role-{number}-{place}", "")) in sheets.ROLES:
                roles[key] = given
        chosen[sheet.path.name] = roles
    return chosen


def _folders(
    request: HttpRequest,
    found: list[sheets.Sheet],
    roles: dict[str, dict[str, str]],
    folder: Path,
    parent: Round | None,
) -> str:
    """What the folders of media are named for: "prompts" or "models". Blank if there are none."""
    given = {role for of_sheet in roles.values() for role in of_sheet.values()}
    if given & {"answer", "answers"} or not has_media_folders(folder):
        return ""
    if (chosen := request.POST.get("folders", "")) in ("prompts", "models"):
        return chosen
    ids = [key for sheet in found for key in sheets.ids_in(sheet, roles[sheet.path.name])]
    if parent:
        ids += set_of(parent).prompts.values_list("key", flat=True)
    return "models" if sheets.folders_seem_models(folder, ids) else "prompts"


def _columns(number: int, sheet: sheets.Sheet, roles: dict[str, str]) -> tuple[str, list[tuple[str, ...]]]:
    """The file's name and, for each column, its field's name, its own name, an example and its role."""
    return sheet.path.name, [
        (
            f"role-{number}-{place}",
            sheet.names[key],
            Truncator(str(sheet.examples.get(key, ""))[:300]).chars(110),
            role,
        )
        for place, (key, role) in enumerate(roles.items())
    ]


def _preview(material: Material, upload: Upload, folders: str) -> dict[str, object]:
    """What was found, and a battle as voters will see it."""
    if material.texts is None:
        return _media_preview(material, upload, folders)
    by_prompt: dict[str, list[Output]] = defaultdict(list)
    for output in material.texts.new:
        by_prompt[output.prompt.key].append(output)
    pair = max(by_prompt.values(), key=len, default=[])[:2]
    return {
        "prompts": len(by_prompt),
        "models": sorted(material.texts.models_read),
        "lines": map(sheets.as_sent, material.texts.report.lines()[1:]),
        "prompt": pair and {"html": pair[0].prompt.html},
        "answers": [{"html": output.html} for output in pair],
    }


def _media_preview(material: Material, upload: Upload, folders: str) -> dict[str, object]:
    found = media_by_folder(material.media_folder or Path())
    key, paths = next(iter(found.items()))
    prompt = next((each for each in material.prompts if each.key == key), None)
    models = {path.stem for paths in found.values() for path in paths}
    layout = {"folders": folders}
    return {
        "prompts": len(found),
        "models": sorted(models),
        "prompt": prompt and {"html": prompt.html},
        "answers": [
            {
                "media": {
                    "modality": modality_of(path),
                    "url": reverse("admin:study_sample", args=[upload.token, side], query=layout),
                }
            }
            for side, path in enumerate(paths[:2])
        ],
    }


@staff_page("study/<slug:token>/sample/<int:side>/", "study_sample", may_start)
def sample(request: HttpRequest, token: str, side: int) -> HttpResponse:
    """One file of the preview, encoded as it will be stored."""
    try:
        with _unpacked(_upload(request, token)) as folder:
            by_prompt = regroup_by_prompt(folder) if request.GET.get("folders") == "models" else folder
            path = next(iter(media_by_folder(by_prompt).values()), [])[:2][side]
            media, data = encode(read_file(path, modality_of(path)), modality_of(path))
    except (InputError, IndexError):
        raise Http404 from None
    return HttpResponse(data, content_type=media.content_type)
