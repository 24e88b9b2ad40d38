"""Prompts and outputs as tables that the importers read back."""

import io
from collections.abc import Iterable

from django.urls import reverse
from msgspec import json

from battles.media import Media
from battles.models import Output, Prompt
from humaneval_ratings.errors import InputError
from infra.site_address import full_link
from infra.spreadsheets import csv_bytes

FORMATS = ("jsonl", "json", "xlsx", "csv", "tsv")
XLSX_CELL_LIMIT = 32_767

Record = tuple[dict[str, str], list[str]]  # the labels, and the turns


def prompt_records(prompts: Iterable[Prompt]) -> list[Record]:
    listed = list(prompts)
    some_have_context = any(prompt.context for prompt in listed)
    records = []
    for prompt in listed:
        labels = {
            "id": prompt.key,
            "category": prompt.category.name,
            "tags": ", ".join(tag.name for tag in prompt.tags.all()),
            "status": prompt.status,
        }
        if some_have_context:
            labels["context"] = json.encode(prompt.context).decode() if prompt.context else ""
        records.append((labels, prompt.turns))
    return records


def output_records(outputs: Iterable[Output]) -> list[Record]:
    """Media has no turns, but a digest, a type and the address at which staff can get it."""
    listed = list(outputs)
    some_have_media = any(output.media for output in listed)
    records = []
    for output in listed:
        labels = {"prompt_id": output.prompt.key, "model": output.contestant.name}
        if some_have_media:
            labels |= _media_labels(output)
        records.append((labels, output.turns))
    return records


def _media_labels(output: Output) -> dict[str, str]:
    if not output.media:
        return dict.fromkeys(("digest", "type", "address"), "")
    media = Media(**output.media)
    address = full_link(reverse("admin:stored_media", args=["output", output.pk]))
    return {"digest": media.digest, "type": media.content_type, "address": address}


def encode_table(records: list[Record], file_format: str) -> bytes:
    if file_format in ("json", "jsonl"):
        objects = [{**labels, "turns": turns} for labels, turns in records]
        return json.encode(objects) if file_format == "json" else json.Encoder().encode_lines(objects)
    most = max((len(turns) for _, turns in records), default=1)
    header = [*(records[0][0] if records else ()), *(f"turn_{number + 1}" for number in range(most))]
    rows = [header, *([*labels.values(), *turns, *[""] * (most - len(turns))] for labels, turns in records)]
    if file_format == "xlsx":
        return _workbook(rows)
    return csv_bytes(rows, "excel" if file_format == "csv" else "excel-tab")


def _workbook(rows: list[list[str]]) -> bytes:
    # Few processes need it, and it would slow the start of all.
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book, data = Workbook(), io.BytesIO()
    for line, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            if len(text) > XLSX_CELL_LIMIT or ILLEGAL_CHARACTERS_RE.search(text):
                raise InputError(f"Row {line} has a text that Excel cannot hold. Export it as JSON Lines.")
            book.worksheets[0].cell(line, column, text).data_type = "s"  # never a formula
    book.save(data)
    return data.getvalue()
