"""Editing, showing and searching the turns of a prompt or an output."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from battles.models import Output, Prompt
from battles.texts import text_problem


class TurnsWidget(forms.Widget):
    """One box for each turn, and an empty one for the next."""

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[str]:
        boxes = data.getlist(name) if isinstance(data, QueryDict) else data.get(name, [])
        return [box.replace("\r\n", "\n") for box in boxes if box.strip()]

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_1"

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        turns = [*(value or [""]), ""]
        boxes = format_html_join(
            "",
            '<textarea name="{0}" id="id_{0}_{1}" rows="6" class="vLargeTextField" aria-label="Turn {1}" '
            'placeholder="Turn {1}">\n{2}</textarea>',
            ((name, number, turn) for number, turn in enumerate(turns, 1)),
        )
        return format_html_join("", '<div class="turns">{}</div>', [(boxes,)])


class TurnsField(forms.Field):
    widget = TurnsWidget

    def validate(self, value: list[str]) -> None:
        super().validate(value)
        if problem := text_problem(value):
            raise forms.ValidationError(f"The text {problem}.")


def turns_contain(field: str, word: str) -> Q:
    """Turns are JSON text. SQLite's escapes all that is not ASCII, and ignores the case of ASCII alone."""
    cases = {word, word.lower(), word.upper(), word.capitalize()}
    spellings = {json.dumps(case, ensure_ascii=escaped)[1:-1] for case in cases for escaped in (True, False)}
    return Q(*((f"{field}__icontains", spelling) for spelling in sorted(spellings)), _connector=Q.OR)


def show_content(row: Prompt | Output) -> SafeString:
    """The turns as plain text, and any picture, sound or video."""
    text = format_html_join("", '<div class="turn" dir="auto">{}</div>', ((turn,) for turn in row.turns))
    if isinstance(row, Prompt):
        text = show_context(row) + text
    if not _file_of(row):
        return text
    return format_html('{}<a href="{}">Open the picture, sound or video</a>', text, _address_of_file(row))


def _file_of(row: Prompt | Output) -> Any:
    return row.attachment if isinstance(row, Prompt) else row.media


def _address_of_file(row: Prompt | Output) -> str:
    return reverse("admin:stored_media", args=[row._meta.model_name, row.pk])


def rendered(row: Prompt | Output) -> dict[str, object]:
    """For the template admin/rendered.html."""
    media = None
    if stored := _file_of(row):
        media = {"modality": stored["modality"], "url": _address_of_file(row)}
    earlier = zip(row.context, row.context_html, strict=True) if isinstance(row, Prompt) else ()
    return {
        "row": row,
        "html": row.html,
        "media": media,
        "earlier": [(each["role"], html) for each, html in earlier],
    }


def glimpse(output: Output) -> str:
    """A picture's thumbnail, or how a text begins."""
    if not output.media:
        return Truncator(" ".join(output.turns[0][:300].split())).chars(80) if output.turns else str(output)
    if output.media["modality"] != "image":
        return str(output.media["modality"]).capitalize()
    address = _address_of_file(output)
    return format_html('<img class="thumbnail" src="{}?thumbnail" loading="lazy" alt="{}">', address, output)


def show_context(prompt: Prompt) -> SafeString:
    messages = ((message["role"], message["content"]) for message in prompt.context)
    return format_html_join("", '<div class="turn" dir="auto"><b>Context, {}:</b> {}</div>', messages)
