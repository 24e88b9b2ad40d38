import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.utils import timezone

from arena.backup import archive
from arena.backup.rows import write_rows
from arena.backup.schema import Schema
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document, replacing
from infra.database import consistent_cut
from infra.file_store import file_bytes, file_store
from infra.locks import job_lock


def back_up(path: Path, say: Callable[[str], None]) -> archive.Contents:
    """The file appears whole or not at all. Voting goes on; a publication waits, as it erases old dumps."""
    if path.exists():
        raise InputError(f"{path} exists already. Give the name of a new file.")
    with job_lock("publish", wait=True), replacing(path) as scratch:
        _remove_unfinished()
        with suppress(OSError):  # a full data folder is no reason to refuse a backup
            _note_of_unfinished().write_bytes(bytes(scratch))
        scratch.touch(mode=0o600)
        with scratch.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
                contents = _write(zipped, say)
            os.fsync(file.fileno())
    remove_killed_backup()  # here, only the note is left
    return contents


def remove_killed_backup() -> bool:
    """Remove the hidden, unfinished file of the last backup, unless that is still running."""
    if not _note_of_unfinished().exists():
        return False
    with job_lock("publish", wait=False) as held:
        return held and _remove_unfinished()


def _remove_unfinished() -> bool:
    note = _note_of_unfinished()
    try:
        unfinished = Path(os.fsdecode(note.read_bytes()))
        if not unfinished.parent.is_dir():  # as in a container without that volume: the next backup has it
            return False
        if unfinished.suffix == ".part":
            unfinished.unlink(missing_ok=True)
        note.unlink()
    except OSError:  # there is no note, or the file is another user's
        return False
    return True


def _note_of_unfinished() -> Path:
    return Path(settings.ARENA_DATA_DIR, "run", "unfinished-backup")


def _write(zipped: ZipFile, say: Callable[[str], None]) -> archive.Contents:
    tables = {}
    with consistent_cut():
        made, schema = timezone.now(), Schema()
        if not schema.migrations:
            raise InputError("There is no arena here to back up. Check ARENA_DATA_DIR and DATABASE_URL.")
        names = sorted(file_store().names())  # a file is stored before the row that names it
        for name, model in sorted(schema.tables().items()):
            with zipped.open(archive.table_member(name), "w", force_zip64=True) as member:
                tables[name] = write_rows(model, member)
    contents = archive.Contents(
        format=archive.FORMAT,
        release=version("humaneval-arena"),
        made=made,
        migrations=schema.migrations,
        tables=tables,
        files=[name for name in names if _copy_file(name, zipped, say)],
        demo=settings.ARENA_DEMO,
        settings=archive.dump_settings(),
    )
    zipped.writestr(archive.SECRET_KEY, settings.SECRET_KEY)
    zipped.writestr(archive.CONTENTS, encode_document(contents))
    return contents


def _copy_file(name: str, zipped: ZipFile, say: Callable[[str], None]) -> bool:
    member = archive.file_member(name)
    compressed_already = not name.endswith((".json", ".jsonl"))
    try:
        size = file_store().size(name)
        with zipped.open(ZipInfo(member) if compressed_already else member, "w", force_zip64=True) as copy:
            copy.writelines(file_bytes(name, 0, size))
    except FileNotFoundError:
        say(f"{name} was withdrawn or taken down while the backup ran, and is left out.")
        return False
    return True
