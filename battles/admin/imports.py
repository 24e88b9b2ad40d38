"""Uploading a table in the admin. The form stays on the page, so a preview needs no copy on the server."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions, PendingOutputs
from battles.importing.prompts import PromptImport, PromptOptions
from battles.importing.report import Report, with_flags_as
from battles.importing.wide import WideImport
from battles.models import GenerationSettings, Prompt, PromptSet
from humaneval_ratings.errors import InputError
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.admin_pages import MAX_UPLOAD_BYTES, acting_user, staff_render

PREVIEW_ROWS = 10
Preview = tuple[Report, list[list[str]]]


def _name(label: str, help_text: str = "", *, required: bool = False) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=MAX_NAME_LENGTH, empty_value=None
    )


class UploadForm(forms.Form):
    title: str
    permissions: tuple[str, ...]
    headings: tuple[str, ...]
    file = forms.FileField(
        help_text="CSV, TSV, XLSX, JSON, JSON Lines or Parquet. It loads whole or not at all."
    )

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        if (file.size or 0) > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(f"The limit here is {MAX_UPLOAD_BYTES // 10**6} MB. Use the command.")
        return file

    def run(self, path: Path, options: dict[str, Any], by: User, *, save: bool) -> Preview:
        raise NotImplementedError

    def in_its_own_words(self, message: str) -> str:
        names = {name: f"the field “{field.label}”" for name, field in self.fields.items()}
        others = {
            "wide": "the page “Import prompts with their answers”",
            "ignore_column": names.get("ignore", ""),
        }
        return with_flags_as(names | others, message)


class PromptUpload(UploadForm):
    title = "Import prompts"
    permissions = ("battles.add_prompt", "battles.change_prompt")
    headings = ("Id", "Category", "Text")
    set_name = _name("Prompt set", "A new set, or one to add to.", required=True)
    category = _name("Category", "For every row. Leave it blank to use the file's own.")
    approve = forms.BooleanField(label="Approve them", required=False)
    replace = forms.BooleanField(label="Retire prompts whose text has changed", required=False)
    id_column = _name("Id column", "Name a column only when it is not found by itself.")
    text_column = _name("Text column")
    category_column = _name("Category column")
    tags_column = _name("Tags column")
    context_column = _name("Context column", "A system message, or earlier messages, for each prompt.")
    lists = forms.TypedChoiceField(
        label="A list of texts is",
        choices=[("", "Not decided"), ("conversation", "One conversation"), ("prompts", "Separate prompts")],
        required=False,
        empty_value=None,
    )

    def run(self, path: Path, options: dict[str, Any], by: User, *, save: bool) -> Preview:
        pending = PromptImport(path, PromptOptions(**options))
        rows = [[new.key, new.category.name, _previewed(new)] for new in pending.new[:PREVIEW_ROWS]]
        return pending.save(by) if save else pending.report, rows


def _previewed(prompt: Prompt) -> str:
    earlier = [
        f"[{message['role']}: {Truncator(message['content']).chars(40)}]" for message in prompt.context[-3:]
    ]
    return "\n\n".join([*earlier, *prompt.turns])


class OutputUpload(UploadForm):
    title = "Import outputs"
    permissions = ("battles.add_output",)
    headings = ("Prompt", "Model", "Text")
    set_name = forms.ModelChoiceField(PromptSet.objects.all(), label="Prompt set", to_field_name="name")
    model = _name("Model", "For every row. Leave it blank to use the file's own.")
    settings = forms.ModelChoiceField(
        GenerationSettings.objects.all(),
        label="Generation settings",
        required=False,
        empty_label="Unknown",
        help_text="Outputs meet only outputs with the same settings.",
    )
    replace = forms.BooleanField(label="Replace outputs whose text has changed", required=False)
    unreleased = forms.BooleanField(label="Keep its new models secret, for private rounds", required=False)
    prompt_column = _name("Prompt column", "Name a column only when it is not found by itself.")
    model_column = _name("Model column")
    text_column = _name("Text column")

    def run(self, path: Path, options: dict[str, Any], by: User, *, save: bool) -> Preview:
        names = {field: options[field].name for field in ("set_name", "settings") if options[field]}
        pending = OutputImport([path], OutputOptions(**options | names), by)
        return _outcome(pending, save=save)


class WideUpload(UploadForm):
    title = "Import prompts with their answers"
    permissions = (*PromptUpload.permissions, *OutputUpload.permissions)
    headings = OutputUpload.headings
    set_name = _name(
        "Prompt set",
        "A new set, or one to add to. The table has a column of prompts, and one of answers for each model.",
        required=True,
    )
    approve = forms.BooleanField(label="Approve the prompts", required=False)
    replace = forms.BooleanField(label="Replace texts that have changed", required=False)
    unreleased = OutputUpload.base_fields["unreleased"]
    prompt_column = _name("Prompt column", "Name it only when it is not found by itself.")
    ignore = _name("Columns to ignore", "Those that are no model's, separated by commas.")

    def run(self, path: Path, options: dict[str, Any], by: User, *, save: bool) -> Preview:
        approve = options.pop("approve")
        ignore = [name for name in (options.pop("ignore") or "").split(",") if name.strip()]
        pending = WideImport(path, OutputOptions(**options), approve=approve, ignore=ignore, by=by)
        return _outcome(pending, save=save)


def _outcome(pending: PendingOutputs, *, save: bool) -> Preview:
    shown = pending.new[:PREVIEW_ROWS]
    rows = [[new.prompt.key, new.contestant.name, "\n\n".join(new.turns)] for new in shown]
    return pending.save() if save else pending.report, rows


def upload_view(request: HttpRequest, form_class: type[UploadForm]) -> HttpResponse:
    if not request.user.has_perms(form_class.permissions):
        raise PermissionDenied
    form = form_class(request.POST, request.FILES) if request.method == "POST" else form_class()
    context: dict[str, Any] = {"title": form.title, "form": form, "saved": "save" in request.POST}
    if form.is_valid():
        options = dict(form.cleaned_data)
        file = options.pop("file")
        with TemporaryDirectory() as scratch:
            path = Path(scratch, file.name[-60:])  # the readers go by the ending, and name it in their errors
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            try:
                report, rows = form.run(path, options, acting_user(request), save=context["saved"])
                context |= {
                    "report": report,
                    "lines": map(form.in_its_own_words, report.lines()),
                    "rows": rows,
                }
            except InputError as error:
                form.add_error(None, form.in_its_own_words(str(error).replace(f"{scratch}/", "")))
    return staff_render(request, "admin/upload.html", context)
