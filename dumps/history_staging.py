"""An import writes its rows in turns, hidden, and one small commit shows them all.

`dumps.models.history` says which rows are hidden. Whatever ends an import, `_clear_after` removes those.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error

from battles.models import Round
from battles.staging.finishing import finish_abandoned_changes
from dumps.models.history import ImportedBattle, ImportedLabels, ImportedVote, ImportRun, Source
from infra.locks import job_lock
from infra.turns import delete_in_turns, turn, update_in_turns

logger = logging.getLogger(__name__)
State = ImportRun.State
LOCK = "import"
TABLES = (ImportedVote, ImportedLabels, ImportedBattle, Source)  # each before those that it refers to


@contextmanager
def import_run() -> Iterator[ImportRun]:
    """After any import that is already running. Unless it comes to `showing`, it leaves nothing."""
    with job_lock(LOCK, wait=True):
        _clear_after_all()
        finish_abandoned_changes()  # one may hide a model of the same name
        run = ImportRun.objects.create()
        try:
            yield run
        finally:
            try:
                _clear_after(ImportRun.objects.get(pk=run.pk))
            except (Error, ImportRun.DoesNotExist) as error:  # it must not hide how the import ended
                logger.warning("The next sweep will clear up after this import: %s", error)


@contextmanager
def showing(run: ImportRun) -> Iterator[None]:
    """The transaction in which its rows appear, and those that they replace go."""
    with turn():
        staging = ImportRun.objects.select_for_update().get(pk=run.pk, state=State.STAGING)
        yield
        staging.state = State.SHOWN
        staging.save(update_fields=["state"])


def clear_after_killed_imports() -> bool:
    """Whether there were any."""
    if not ImportRun.objects.exclude(state=State.CLEARED).exists():
        return False
    with job_lock(LOCK, wait=False) as held:
        return held and _clear_after_all()


def _clear_after_all() -> bool:
    runs = list(ImportRun.objects.exclude(state=State.CLEARED))
    for run in runs:
        _clear_after(run)
    return bool(runs)


def _clear_after(run: ImportRun) -> None:
    if run.state == State.STAGING:
        _take_back(run)
        return
    for table in TABLES:
        delete_in_turns(table._base_manager.filter(dropped_by=run.pk))
    ImportRun.objects.filter(pk=run.pk).update(state=State.CLEARED)


def _take_back(run: ImportRun) -> None:
    for table in TABLES:
        delete_in_turns(table._base_manager.filter(added_by=run.pk))
        update_in_turns(table._base_manager.filter(dropped_by=run.pk), dropped_by=None)
    delete_in_turns(Round.objects.filter(pk__in=run.rounds_added))
    run.delete()
