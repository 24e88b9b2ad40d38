"""Importing translations of a set's prompts."""

from pathlib import Path

from django.db import transaction

from battles.importing.cells import Column, read_cells
from battles.importing.pending import prompts_of_set
from battles.importing.prompts import ID_COLUMNS, TEXT_COLUMNS
from battles.importing.report import Report
from battles.models import Prompt, Translation
from battles.texts import is_blank
from humaneval_ratings.errors import quoted


@transaction.atomic
def import_translations(
    path: Path,
    set_name: str,
    language: str,
    *,
    machine_made: bool = False,
    id_column: str | None = None,
    text_column: str | None = None,
) -> Report:
    """A new text replaces an older translation, unless a curator has corrected that."""
    ids, texts = (
        Column("id", ID_COLUMNS, id_column),
        Column("text", ("translation", *TEXT_COLUMNS), text_column),
    )
    prompts = {each.key: each for each in prompts_of_set(set_name)}
    stored = {each.prompt_id: each for each in Translation.objects.filter(language=language)}
    report, seen = Report(), set()
    for cells in read_cells(path, [ids, texts]):
        report.read += 1
        if cells.key_of(ids) is None:
            raise cells.missing(ids)
        prompt = prompts.get(key := cells.name(ids))
        turns = cells.chat(texts).turns
        if prompt is None:
            raise cells.error(f"the set {quoted(set_name)} has no prompt {quoted(key)}")
        translation = stored.setdefault(prompt.pk, Translation(prompt=prompt, language=language))
        if is_blank(turns):
            report.skip(cells, "blank")
        elif len(turns) != len(prompt.turns):
            raise cells.error(f"the translation has {len(turns)} turns, and its prompt {len(prompt.turns)}")
        elif translation.turns == turns:
            report.skip(cells, "already stored")
        elif key in seen:
            raise cells.error(f"prompt {quoted(key)} has another translation earlier in the file")
        elif translation.corrected_by_id or prompt.status == Prompt.Status.TAKEN_DOWN:
            report.skip(cells, "corrected or taken down since")
        else:
            report.added += 1
            report.replaced += translation.pk is not None
            translation.turns, translation.machine_made, translation.made_by = turns, machine_made, ""
            translation.save()
        seen.add(key)
    return report
