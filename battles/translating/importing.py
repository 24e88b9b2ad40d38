"""Importing translations of a set's prompts."""

from pathlib import Path

from django.db import transaction

from battles.importing.cells import Column, read_cells
from battles.importing.pending import prompts_of_set
from battles.importing.prompts import ID_COLUMNS, TEXT_COLUMNS
from battles.importing.report import Report
from battles.models import Prompt, Translation
from battles.takedowns import hold_off_takedowns
from battles.texts import is_blank
from humaneval_ratings.errors import quoted


def import_translations(
    path: Path,
    set_name: str,
    language: str,
    *,
    machine_made: bool = False,
    id_column: str | None = None,
    text_column: str | None = None,
    dry_run: bool = False,
) -> Report:
    """A new text replaces an older translation, unless a curator has corrected that."""
    ids, texts = (
        Column("id", ID_COLUMNS, id_column),
        Column("text", ("translation", *TEXT_COLUMNS), text_column),
    )
    prompts = {each.key: each for each in prompts_of_set(set_name)}
    stored = {each.prompt_id: each for each in Translation.objects.filter(language=language)}
    report, seen = Report(), set()
    changed = []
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
            newer = Translation(prompt=prompt, language=language, turns=turns, machine_made=machine_made)
            newer.derive()
            changed.append(newer)
            translation.turns = turns
        seen.add(key)
    if not dry_run:
        _store(changed, language)
    return report


@transaction.atomic
def _store(translations: list[Translation], language: str) -> None:
    """Apart from those that were corrected or taken down while the file was read."""
    hold_off_takedowns()
    corrected = Translation.objects.filter(language=language, corrected_by__isnull=False)
    taken_down = Prompt.objects.filter(status=Prompt.Status.TAKEN_DOWN)
    settled = {*corrected.values_list("prompt", flat=True), *taken_down.values_list("pk", flat=True)}
    Translation.objects.bulk_create(
        [each for each in translations if each.prompt_id not in settled],
        batch_size=500,
        update_conflicts=True,
        unique_fields=["prompt", "language"],
        update_fields=["turns", "html", "machine_made", "made_by"],
    )
