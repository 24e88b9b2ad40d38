"""Ending a staged change, by its own process or by whoever finds it abandoned."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, transaction
from django.db.models import CASCADE, PROTECT, SET_NULL, Exists, Model, OuterRef, ProtectedError, Q
from django.utils.module_loading import import_string

from battles.media.leftovers import note_loose_files, remove_loose_files
from battles.models import Category, Contestant, Output, Prompt, PromptSet, Tag, Translation
from battles.models.pool_changes import note_any_change
from battles.models.staged import StagedChange, StagedRow, StagedStep, hides_rows
from battles.takedowns import hold_off_takedowns
from infra.database import batches, delete_row, fields_referring_to, insert_rows
from infra.locks import life_lock
from infra.turns import delete_in_turns, turn

logger = logging.getLogger(__name__)
TEXTS_IN_A_TURN = 250
TABLES = (Translation, Output, Prompt, Contestant, PromptSet, Category, Tag)  # each before what it refers to
FILE_FIELDS: dict[type[Model], str] = {Output: "media", Prompt: "attachment"}


@contextmanager
def staged_change(*, hiding: bool) -> Iterator[StagedChange]:
    """However the block ends, the change is finished as it then stands in the database."""
    change = StagedChange(hiding=hiding)
    with life_lock(_lock_of(change)):
        if not hides_rows():
            with transaction.atomic():
                change.save()
                yield change
                finish(change)
            return
        with turn():
            change.save()
        try:
            yield change
        finally:
            _finish_or_leave(change)


def mark(change: StagedChange, table: type[Model], ids: list[int]) -> None:
    rows = ((change.pk, table._meta.model_name, pk) for pk in ids)
    insert_rows(StagedRow, ("change", "table", "row"), rows)


def finish_abandoned_changes() -> bool:
    """Whether there were any."""
    found = False
    for change in list(StagedChange.objects.order_by("id")):
        with life_lock(_lock_of(change)) as abandoned:
            if abandoned:
                finish(change)
                found = True
    return found


def finish_own(change: StagedChange) -> int:
    """For one that was recorded without `staged_change`. The lock only keeps sweeps from joining in."""
    with life_lock(_lock_of(change)):
        return finish(change)


def finish(change: StagedChange) -> int:
    """Returns the sum of what its steps return. It may be run again, and by two at once."""
    stored = StagedChange.objects.filter(pk=change.pk)
    steps = list(change.steps.order_by("id").values_list("pk", flat=True))
    total = 0
    if stored.filter(hiding=True).exists():
        for pk in steps:  # one by one, as a step may hold many texts
            delete_in_turns(change.steps.filter(pk=pk))
        _delete_hidden(change)
    else:
        total = sum(map(take_step, steps))
    delete_in_turns(change.rows.all())
    delete_in_turns(stored)
    return total


def _finish_or_leave(change: StagedChange) -> None:
    try:
        finish(change)
    except Error as error:  # it must not hide how the change itself ended
        logger.warning("The next sweep will finish this change: %s", error)


def _lock_of(change: StagedChange) -> str:
    return f"change-{change.token}"


def take_step(pk: int) -> int:
    with turn():
        hold_off_takedowns()
        step = StagedStep.objects.select_for_update().filter(pk=pk).first()
        if step is None:
            return 0
        step.delete()
        return int(import_string(step.function)(**step.arguments))


def _delete_hidden(change: StagedChange) -> None:
    """What has come into use all the same stays, and so is shown again."""
    kept = 0
    for table in TABLES:
        ids = change.rows.filter(table=table._meta.model_name).values_list("row", flat=True)
        for batch in batches(list(ids), TEXTS_IN_A_TURN):
            with turn():
                kept += _delete_unless_in_use(table, batch)
    if kept:
        with turn():
            StagedChange.objects.filter(pk=change.pk).update(hiding=False)
            note_any_change()
    transaction.on_commit(remove_loose_files)


def _delete_unless_in_use(table: type[Model], ids: list[int]) -> int:
    """Returns how many stay."""
    chosen = going = table._base_manager.filter(pk__in=ids)
    if table is Contestant and hides_rows():
        _delete_models(ids)
        return chosen.count()
    if field := FILE_FIELDS.get(table):
        going = chosen.exclude(status=Output.Status.TAKEN_DOWN)
        note_loose_files(media["name"] for media in going.values_list(field, flat=True) if media)
    try:
        going.only("pk").delete()
    except ProtectedError:
        for row in going.only("pk"):
            with suppress(ProtectedError):
                row.delete()
    return chosen.count()


def _delete_models(ids: list[int]) -> None:
    """Django's own delete would search all imported history, which has no index by model.

    A model that it names has entered the record, and so stays without that search.
    """
    unused = Contestant._base_manager.filter(pk__in=ids, entered_at=None)
    for field in fields_referring_to(Contestant, PROTECT):
        if field.db_constraint:  # imported history has none
            unused = unused.filter(~Exists(field.model._base_manager.filter(Q((field.name, OuterRef("pk"))))))
    for pk in list(unused.values_list("pk", flat=True)):
        for field in fields_referring_to(Contestant, CASCADE):
            field.model._base_manager.filter(Q((field.name, pk))).delete()
        for field in fields_referring_to(Contestant, SET_NULL):
            field.model._base_manager.filter(Q((field.name, pk))).update(**{field.name: None})
        delete_row(Contestant, pk)
