"""Media files that no row refers to: those of a killed import or generation, and those that were taken down.

A file is noted before it can be left over, so that clearing up never has to guess.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from battles.models import LooseFile, Output, Prompt
from battles.tokens import new_token
from infra.database import batches
from infra.locks import life_lock

logger = logging.getLogger(__name__)


def note_loose_files(names: Iterable[str], holder: str = "") -> None:
    LooseFile.objects.bulk_create([LooseFile(name=name, holder=holder) for name in names], batch_size=1000)


def let_go_of(stored: list[dict[str, Any]]) -> None:
    """Each file goes with the commit, unless another row has it too."""
    if stored:
        note_loose_files(media["name"] for media in stored)
        transaction.on_commit(remove_loose_files)


@contextmanager
def holding_loose_files() -> Iterator[str]:
    """Yields a holder, whose files are safe until the block ends. Then those without a row are removed."""
    holder = new_token()
    with life_lock(f"files-{holder}"):
        try:
            yield holder
        finally:
            _remove_files_of(holder)


def remove_loose_files() -> bool:
    """Those whose holder is gone. Returns whether there were any."""
    found = False
    for holder in list(LooseFile.objects.values_list("holder", flat=True).distinct()):
        with life_lock(f"files-{holder}") as gone:
            if gone:
                _remove_files_of(holder)
                found = True
    return found


def _remove_files_of(holder: str) -> None:
    noted = LooseFile.objects.filter(holder=holder)
    names = dict(noted.values_list("pk", "name"))
    if not names:
        return
    # A hidden row may yet come into use and stay. If it goes, its file is noted again.
    in_use = set(Output._base_manager.filter(media__isnull=False).values_list("media__name", flat=True))
    in_use.update(
        Prompt._base_manager.filter(attachment__isnull=False).values_list("attachment__name", flat=True)
    )
    try:
        for name in set(names.values()) - in_use:
            default_storage.delete(name)
    except OSError as error:
        logger.error("Media files that nothing uses could not be erased, and will be tried again: %s", error)
        return
    for batch in batches(names):  # others may have been noted since
        noted.filter(pk__in=batch).delete()
