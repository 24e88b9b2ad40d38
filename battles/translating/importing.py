"""Importing translations of a set's prompts."""

from functools import partial
from pathlib import Path

from django.db.models import Exists, OuterRef

from battles.importing.cells import Column, read_cells
from battles.importing.pending import prompts_of_set
from battles.importing.prompts import ID_COLUMNS, TEXT_COLUMNS
from battles.importing.replacing import after_other_replacements
from battles.importing.report import Report
from battles.models import Prompt, Translation
from battles.models.staged import up_to_date
from battles.staging.adding import staged_import
from battles.staging.finishing import finish_abandoned_changes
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
    finish_abandoned_changes()
    ids, texts = (
        Column("id", ID_COLUMNS, id_column),
        Column("text", ("translation", *TEXT_COLUMNS), text_column),
    )
    prompts = {each.key: each for each in prompts_of_set(set_name)}
    stored = {each.prompt_id: each for each in up_to_date(Translation.objects.filter(language=language))}
    report, seen = Report(), set()
    new: list[Translation] = []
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
            newer.replacing = translation.replacing or translation.pk
            new.append(newer)
            translation.turns = turns
        seen.add(key)
    if not dry_run:
        _store(new, language)
    return report


def _store(new: list[Translation], language: str) -> None:
    with after_other_replacements(), staged_import() as stage:
        stage.add(new)
        stage.on_showing(partial(_drop_those_of_erased_prompts, language))
        stage.on_showing(_drop_those_that_come_too_late)
        stage.then(replace_translations, [each.pk for each in new if each.replacing])
        stage.show()


def _drop_those_of_erased_prompts(language: str) -> None:
    """A takedown could not see them."""
    erased = Prompt.objects.filter(status=Prompt.Status.TAKEN_DOWN)
    Translation.objects.filter(prompt__in=erased, language=language).delete()


def _drop_those_that_come_too_late() -> None:
    """The older ones were corrected, or went with their text, since the file was read."""
    replaceable = Translation.objects.filter(pk=OuterRef("replacing"), corrected_by=None)
    Translation.objects.filter(~Exists(replaceable), replacing__isnull=False).delete()


def replace_translations(items: list[int]) -> int:
    """A step. Each successor moves into the row of the older one, so that links to that keep working."""
    successors = Translation.objects.filter(pk__in=items)
    moved = list(successors)
    successors.delete()
    for each in moved:
        each.pk, each.replacing = each.replacing, None
    Translation.objects.bulk_create(
        moved,
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=["turns", "html", "machine_made", "made_by", "corrected_by"],
    )
    return len(moved)
