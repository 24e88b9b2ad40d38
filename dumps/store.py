"""Keeping a dump's files. Those not stored yet go to a folder of its own, and one commit publishes them all.

No name in the store is ever used twice. So whoever erases a file cannot hit one that another has just stored.
"""

import logging
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from datetime import datetime
from pathlib import Path

from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, QuerySet

from dumps.blobs import compress, is_intact, store_blob
from dumps.models import SERVED, Blob, Dump, DumpFile, Upload, storage_path
from humaneval_ratings.manifest import describe_file
from humaneval_ratings.records import MANIFEST_FILE
from infra.file_store.blocks import Packed
from infra.locks import transaction_lock
from infra.turns import turn

logger = logging.getLogger(__name__)


def hold_served_files() -> None:
    """Until the transaction ends, no one else publishes, withdraws or expires a file."""
    transaction_lock("dump-files", shared=False)


class Compressor:
    """Compresses large files for `upload` on another thread, while the next are written on one core."""

    def __init__(self, thread: Executor) -> None:
        self._thread = thread
        self._stored = set(DumpFile.objects.filter(SERVED, blob__isnull=False).values_list("name", "size"))
        self._started: dict[Path, Future[Packed]] = {}

    def start(self, path: Path) -> None:
        """One with the size of a stored one is probably stored, and can wait."""
        if (path.name, path.stat().st_size) not in self._stored:
            self._started[path] = self._thread.submit(compress, path)

    def results(self) -> dict[Path, Packed]:
        return {path: future.result() for path, future in self._started.items()}


def upload(
    folder: Path, cutoff: datetime, packed: Mapping[Path, Packed] | None = None
) -> tuple[Dump, list[DumpFile]]:
    """Store the folder's files, and return their rows unsaved. Until those are saved, nothing is visible.

    `packed` is from a `Compressor`.
    """
    dump = Dump(name=_free_name(cutoff), cutoff=cutoff, manifest_bytes=(folder / MANIFEST_FILE).read_bytes())
    entries = dump.manifest.files | {MANIFEST_FILE: describe_file(folder / MANIFEST_FILE)}
    files = [
        DumpFile(dump=dump, name=name, sha256=entry.sha256, size=entry.bytes, rows=entry.rows)
        for name, entry in entries.items()
    ]
    _withdraw_barred(files)
    served = [file for file in files if file.is_served]
    paths = {file.sha256: folder / file.name for file in served}
    blobs = {blob.sha256: blob for blob in _blobs_in_use().filter(sha256__in=paths) if is_intact(blob)}
    new = {digest: path for digest, path in paths.items() if digest not in blobs}
    blobs |= _save(dump.folder, new, packed or {})
    for file in served:
        file.blob = blobs[file.sha256]
        if file.rows is not None:
            file.gzip_size = file.blob.gzip_size
    return dump, files


def _withdraw_barred(files: list[DumpFile]) -> None:
    """Bytes that an admin has withdrawn do not come back with the next night."""
    barred = DumpFile.objects.filter(barred=True, sha256__in=[file.sha256 for file in files])
    withdrawn = {earlier.sha256: earlier for earlier in barred.order_by("withdrawn_at")}
    for file in files:
        file.barred = file.sha256 in withdrawn
        if earlier := withdrawn.get(file.sha256):
            file.withdrawn_at = earlier.withdrawn_at
            file.withdrawal_reason = earlier.withdrawal_reason
            file.gzip_size = earlier.gzip_size


def _blobs_in_use() -> QuerySet[Blob]:
    """Any other may be erased at any moment, and is never used again."""
    return Blob.objects.filter(Exists(DumpFile.objects.filter(SERVED, blob=OuterRef("pk"))))


def _save(folder: str, paths: dict[str, Path], packed: Mapping[Path, Packed]) -> dict[str, Blob]:
    """The paths and the blobs are by digest."""
    blobs = {digest: Blob(folder=folder, sha256=digest) for digest in paths}
    names = [blob.name for blob in blobs.values()]
    Upload.objects.create(folder=folder, file_names=names)
    for digest, blob in blobs.items():
        store_blob(blob, paths[digest], packed.get(paths[digest]))
    # If another publication cleared up meanwhile, the files stored since then are leftovers too.
    Upload.objects.get_or_create(folder=folder, defaults={"file_names": names, "abandoned": True})
    return blobs


def record(dump: Dump, files: list[DumpFile]) -> None:
    """Make an uploaded dump visible, within the caller's transaction."""
    hold_served_files()
    if not Upload.objects.filter(folder=dump.folder, abandoned=False).delete()[0]:
        raise RuntimeError("Another publication took over and removed this one's files.")
    _withdraw_barred(files)  # again, for what was withdrawn since the upload
    in_use = set(_blobs_in_use().values_list("pk", flat=True))
    for file in files:
        if file.blob and file.blob.folder == dump.folder:
            _record_blob(file.blob)
        elif not file.is_served:
            file.blob = None
            file.erased = True
        elif file.blob_id not in in_use:
            raise RuntimeError(f"The stored copy of {file} was erased during this publication.")
        if not file.is_served:
            logger.warning("%s of %s is withdrawn, as its bytes are those of a withdrawn file.", file, dump)
    dump.save()
    DumpFile.objects.bulk_create(files)


def _record_blob(blob: Blob) -> None:
    """If it was stored in the place of a lost or damaged one, it mends the earlier dumps too."""
    blob.save()
    earlier = DumpFile.objects.filter(SERVED, blob__sha256=blob.sha256)
    earlier.exclude(gzip_size=None).update(gzip_size=blob.gzip_size)
    earlier.update(blob=blob)


def remove_abandoned_uploads() -> None:
    """Clear up after publications that failed. Call it only while no other can be running."""
    Upload.objects.update(abandoned=True)  # from here on, none of them can be recorded
    for leftover in Upload.objects.filter(abandoned=True):
        for name in leftover.file_names:
            default_storage.delete(storage_path(leftover.folder, name))
        leftover.delete()


def erase_unserved_files() -> bool:
    """Erase what no dump serves any more. False if the store refused; the next call tries again."""
    try:
        _erase_unused_blobs()
        _erase_own_copies()
    except OSError as error:
        logger.error("Files that are no longer served could not be erased: %s", error)
        return False
    return True


def _erase_unused_blobs() -> None:
    for blob in Blob.objects.exclude(pk__in=_blobs_in_use()):
        default_storage.delete(blob.storage_path)
        with turn():
            hold_served_files()  # or a withdrawal might lock the same rows in another order
            blob.files.update(blob=None, erased=True)
            blob.delete()


def _erase_own_copies() -> None:
    for file in DumpFile.objects.exclude(SERVED).filter(blob=None, erased=False).select_related("dump"):
        for name in file.stored_names:
            default_storage.delete(storage_path(file.dump.folder, name))
        with turn():
            DumpFile.objects.filter(pk=file.pk).update(erased=True)


def _free_name(cutoff: datetime) -> str:
    day = cutoff.date().isoformat()
    earlier = Dump.objects.filter(name__startswith=day).count()
    return f"{day}.{earlier + 1}" if earlier else day
