"""Keeping a dump's files. They go to a folder of their own first, and are published by one commit."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from gzip import GzipFile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.core.files.storage import default_storage

from dumps.models import GZIP, SERVED, Dump, DumpFile, Upload, storage_path
from humaneval_ratings.manifest import describe_file
from humaneval_ratings.records import MANIFEST_FILE

logger = logging.getLogger(__name__)


def upload(folder: Path, cutoff: datetime) -> tuple[Dump, list[DumpFile]]:
    """Store the folder's files, and return their rows unsaved. Until those are saved, nothing is visible."""
    dump = Dump(name=_free_name(cutoff), cutoff=cutoff, manifest_bytes=(folder / MANIFEST_FILE).read_bytes())
    entries = dump.manifest.files | {MANIFEST_FILE: describe_file(folder / MANIFEST_FILE)}
    files = [
        DumpFile(dump=dump, name=name, sha256=entry.sha256, size=entry.bytes, rows=entry.rows)
        for name, entry in entries.items()
    ]
    with TemporaryDirectory(dir=folder) as scratch:
        paths = [folder / file.name for file in files] + _compress(files, folder, Path(scratch))
        _save(dump.folder, paths)
    return dump, files


def _compress(files: list[DumpFile], folder: Path, scratch: Path) -> list[Path]:
    def compress(file: DumpFile) -> Path:
        path = scratch / (file.name + GZIP)
        # Level 6 takes more than twice as long, for files an eighth smaller.
        with (folder / file.name).open("rb") as plain, GzipFile(path, "wb", 1, mtime=0) as packed:
            shutil.copyfileobj(plain, packed, 2**20)
        file.gzip_size = path.stat().st_size
        return path

    with ThreadPoolExecutor() as threads:
        return list(threads.map(compress, [file for file in files if file.rows is not None]))


def _save(folder: str, paths: list[Path]) -> None:
    names = [path.name for path in paths]
    Upload.objects.create(folder=folder, file_names=names)
    for path in paths:
        with path.open("rb") as content:
            default_storage.save(storage_path(folder, path.name), File(content))
    # If another publication cleared up meanwhile, the files stored since then are leftovers too.
    Upload.objects.get_or_create(folder=folder, defaults={"file_names": names, "abandoned": True})


def record(dump: Dump, files: list[DumpFile]) -> None:
    """Make an uploaded dump visible, within the caller's transaction."""
    if not Upload.objects.filter(folder=dump.folder, abandoned=False).delete()[0]:
        raise RuntimeError("Another publication took over and removed this one's files.")
    dump.save()
    DumpFile.objects.bulk_create(files)


def remove_abandoned_uploads() -> None:
    """Clear up after publications that failed. Call it only while no other can be running."""
    Upload.objects.update(abandoned=True)  # from here on, none of them can be recorded
    for leftover in Upload.objects.filter(abandoned=True):
        for name in leftover.file_names:
            default_storage.delete(storage_path(leftover.folder, name))
        leftover.delete()


def erase_unserved_files() -> bool:
    """Erase what was withdrawn or has expired. False if the store refused; the next call tries again."""
    try:
        for file in DumpFile.objects.exclude(SERVED).filter(erased=False).select_related("dump"):
            for name in file.stored_names:
                default_storage.delete(storage_path(file.dump.folder, name))
            DumpFile.objects.filter(pk=file.pk).update(erased=True)
    except OSError as error:
        logger.error("Files that are no longer served could not be erased: %s", error)
        return False
    return True


def _free_name(cutoff: datetime) -> str:
    day = cutoff.date().isoformat()
    earlier = Dump.objects.filter(name__startswith=day).count()
    return f"{day}.{earlier + 1}" if earlier else day
