"""Keeping a dump's files. They go to a folder of their own first, and are published by one commit."""

from datetime import datetime
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

from dumps.models import Dump, DumpFile, Upload, storage_path
from humaneval_ratings.manifest import describe_file
from humaneval_ratings.records import MANIFEST_FILE


def upload(folder: Path, cutoff: datetime) -> tuple[Dump, list[DumpFile]]:
    """Store the folder's files, and return their rows unsaved. Until those are saved, nothing is visible."""
    dump = Dump(name=_free_name(cutoff), cutoff=cutoff, manifest_bytes=(folder / MANIFEST_FILE).read_bytes())
    entries = dump.manifest.files | {MANIFEST_FILE: describe_file(folder / MANIFEST_FILE)}
    files = [
        DumpFile(dump=dump, name=name, sha256=entry.sha256, size=entry.bytes, rows=entry.rows)
        for name, entry in entries.items()
    ]
    Upload.objects.create(folder=dump.folder, file_names=list(entries))
    for file in files:
        with (folder / file.name).open("rb") as content:
            default_storage.save(file.storage_path, File(content))
    return dump, files


def record(dump: Dump, files: list[DumpFile]) -> None:
    """Make an uploaded dump visible, within the caller's transaction."""
    if not Upload.objects.filter(folder=dump.folder).delete()[0]:
        raise RuntimeError("Another publication took over and removed this one's files.")
    dump.save()
    DumpFile.objects.bulk_create(files)


def remove_abandoned_uploads() -> None:
    """Clear up after publications that failed. Call it only while no other can be running."""
    for abandoned in Upload.objects.all():
        if Upload.objects.filter(pk=abandoned.pk).delete()[0]:
            for name in abandoned.file_names:
                default_storage.delete(storage_path(abandoned.folder, name))


def _free_name(cutoff: datetime) -> str:
    day = cutoff.date().isoformat()
    earlier = Dump.objects.filter(name__startswith=day).count()
    return f"{day}.{earlier + 1}" if earlier else day
