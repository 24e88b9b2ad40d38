"""Working through what staff have ordered. Each can be run again, so one that was cut short simply is."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import msgspec
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from msgspec import Struct

from battles.importing.media import Progress
from battles.importing.sheets import reading_upload
from battles.job_runs import Job, recorded_run
from battles.visibility import organised_by
from humaneval_ratings.errors import EngineError, InputError
from humaneval_ratings.manifest import describe_file
from infra.database import escape_unstorable
from infra.locks import job_lock
from ratings.publishing import STAGES, publish, weigh
from ratings.round_results import zip_results
from remote import imports, studies
from remote.models import Errand, Receipt, Upload
from remote.uploads import KEPT, assemble, erase_old_uploads, let_expire_soon, old_uploads

logger = logging.getLogger(__name__)
Kind, State = Errand.Kind, Errand.State

ORDERS: dict[str, type[imports.Import]] = {
    Kind.PROMPTS: imports.PromptsImport,
    Kind.OUTPUTS: imports.OutputsImport,
    Kind.TRANSLATIONS: imports.TranslationsImport,
    Kind.GOLD: imports.GoldImport,
}
MOST_ATTEMPTS = 3
# A takedown does not reach into a dump's archive, so that is not kept long.
DUMP_KEPT = timedelta(hours=1)
RECEIPT_KEPT = timedelta(days=30)
NO_RIGHT = "You no longer have the right to this."


class Archive(Struct):
    size: int
    sha256: str


def work_through_errands() -> bool:
    """One at a time, so that they never take more than one worker. Returns whether there was work."""
    worked = False
    # Asked again once the lock is free, or one that came just before then would wait for the next sweep.
    while _unfinished().exists() or _has_leftovers():
        with job_lock("errands", wait=False) as held:
            if not held:
                break
            while errand := _unfinished().order_by("pk").first():
                _attempt(errand)
            _clear_up()
            worked = True
    return worked


def _unfinished() -> QuerySet[Errand]:
    return Errand.objects.filter(state__in=Errand.UNFINISHED)


def _attempt(errand: Errand) -> None:
    stored = Errand.objects.filter(pk=errand.pk)
    stored.update(state=State.RUNNING, attempts=F("attempts") + 1)
    try:
        if errand.attempts >= MOST_ATTEMPTS:
            raise InputError(
                f"This job was cut short {MOST_ATTEMPTS} times. The worker may lack the memory for it."
            )
        with _scratch_folder() as scratch:
            outcome = _WORK.get(errand.kind, _import)(errand, scratch)
        stored.update(state=State.DONE, outcome=msgspec.to_builtins(outcome), ended_at=timezone.now())
    except (InterfaceError, OperationalError):
        raise  # the next sweep tries again
    except Exception as error:
        expected = isinstance(error, EngineError)
        if not expected:
            logger.exception("%s failed.", errand)
        said = str(error) if expected else "An unexpected error occurred; the worker's log has it."
        stored.update(state=State.FAILED, error=escape_unstorable(said), ended_at=timezone.now())


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """In the data folder, where the next job finds what a killed one left."""
    folder = (Path(settings.ARENA_DATA_DIR) / "run" / "errand").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _import(errand: Errand, scratch: Path) -> imports.Imported:
    order, user, upload = msgspec.convert(errand.order, ORDERS[errand.kind]), errand.user, errand.upload
    if user is None or not (user.is_staff and user.has_perms(order.needs())):
        raise InputError(NO_RIGHT)
    imported = imports.run_import(order, _assembled(upload, scratch), user, _progress_of(errand))
    if upload and not order.dry_run:
        let_expire_soon(upload)
    return imported


def _assembled(upload: Upload | None, scratch: Path) -> Path:
    if upload is None:
        raise InputError("The upload is gone. Upload it again.")
    assemble(upload, path := scratch / upload.name)
    return path


def _progress_of(errand: Errand) -> Progress:
    noted = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal noted
        if time.monotonic() > noted + 1:
            noted = time.monotonic()
            Errand.objects.filter(pk=errand.pk).update(done=done, total=total)

    return progress


def _study(errand: Errand, scratch: Path) -> studies.Made:
    if errand.user is None or not studies.may_start(errand.user):
        raise InputError(NO_RIGHT)

    def record(made: studies.Made) -> None:
        Errand.objects.filter(pk=errand.pk).update(outcome=msgspec.to_builtins(made))

    if errand.outcome:  # an attempt that was cut short had stored it
        made = msgspec.convert(errand.outcome, studies.Made)
    else:
        study = msgspec.convert(errand.order, studies.Study)
        with reading_upload(_assembled(errand.upload, scratch)) as folder:
            made = studies.make_study(folder, study, errand.user, _progress_of(errand), record)
    studies.fit(made)
    if errand.upload:
        let_expire_soon(errand.upload)
    return made


def _publish(errand: Errand, scratch: Path) -> str:
    def say(stage: str) -> None:
        Errand.objects.filter(pk=errand.pk).update(stage=stage, done=STAGES.index(stage), total=len(STAGES))

    with recorded_run(Job.PUBLISH, by_hand=True):
        return f"Published dump {publish(say).dump.name}."


def _weigh(errand: Errand, scratch: Path) -> str:
    return f"Voters assessed: {weigh():,}. The leaderboard changes with the next dump."


def _dump(errand: Errand, scratch: Path) -> Archive:
    user, round_ = errand.user, errand.round
    if user is None or round_ is None or not organised_by(user).contains(round_):
        raise InputError(NO_RIGHT)
    with (path := scratch / "dump.zip").open("w+b") as archive:
        zip_results(round_, archive, user)
        default_storage.delete(errand.storage_path)  # of an earlier attempt
        default_storage.save(errand.storage_path, File(archive))
    entry = describe_file(path)
    return Archive(entry.bytes, entry.sha256)


_WORK: dict[str, Callable[[Errand, Path], object]] = {
    Kind.DUMP: _dump,
    Kind.STUDY: _study,
    Kind.PUBLISH: _publish,
    Kind.WEIGH: _weigh,
}


def _old_errands() -> QuerySet[Errand]:
    now = timezone.now()
    ended = Errand.objects.exclude(ended_at=None)
    stale_dump = Q(kind=Kind.DUMP, ended_at__lt=now - DUMP_KEPT)
    return ended.filter(Q(user=None) | stale_dump | ~Q(ended_at__range=(now - KEPT, now + KEPT)))


def _old_receipts() -> QuerySet[Receipt]:
    return Receipt.objects.filter(created_at__lt=timezone.now() - RECEIPT_KEPT)


def _has_leftovers() -> bool:
    return any(rows.exists() for rows in (old_uploads(), _old_errands(), _old_receipts()))


def _clear_up() -> None:
    erase_old_uploads()
    for errand in _old_errands():
        if errand.kind == Kind.DUMP:
            default_storage.delete(errand.storage_path)
        errand.delete()
    _old_receipts().delete()
