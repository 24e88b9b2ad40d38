"""The backup's format: a ZIP file of tables, files and the secret key. docs/backup.md describes it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from msgspec import Struct

from humaneval_ratings.errors import InputError
from humaneval_ratings.files import decode_document

FORMAT = 1
CONTENTS = "backup.json"
SECRET_KEY = "secret_key"
# These live in the environment, and decide what a dump holds. A restore can only say that they differ.
DUMP_SETTINGS = (
    "ARENA_DATA_LICENCE",
    "ARENA_QUALITY_PIPELINE",
    "ARENA_WITHHOLD_TEXTS",
    "ARENA_SEED",
    "ARENA_BOOTSTRAP",
    "ARENA_RESAMPLE",
    "ARENA_MIN_VOTES",
)

Migration = tuple[str, str]


class Table(Struct):
    columns: list[str]
    rows: int


class _Versioned(Struct):
    """What every format begins with."""

    format: int
    release: str


class Contents(_Versioned):
    made: datetime
    migrations: list[Migration]  # each app's last
    tables: dict[str, Table]
    files: list[str]
    demo: bool
    settings: dict[str, str]

    @property
    def summary(self) -> str:
        return f"{sum(table.rows for table in self.tables.values()):,} rows and {len(self.files):,} files"


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


def dump_settings() -> dict[str, str]:
    return {name: str(getattr(settings, name)) for name in DUMP_SETTINGS}


@contextmanager
def checked_archive(path: Path) -> Iterator[tuple[ZipFile, Contents]]:
    """Open a backup, once every part of it has been read and has matched its checksum."""
    with _refusing_damage(path):
        archive = ZipFile(path)
    with archive:
        with _refusing_damage(path):
            contents = _contents(archive, path)
            for member in (
                SECRET_KEY,
                *map(table_member, contents.tables),
                *map(file_member, contents.files),
            ):
                if ".." in PurePosixPath(member).parts or "//" in member:
                    raise BadZipFile(f"{member!r} is not the name of a stored file")
                with archive.open(member) as part:
                    while part.read(2**20):
                        pass
        yield archive, contents


def _contents(archive: ZipFile, path: Path) -> Contents:
    data, name = archive.read(CONTENTS), f"{path} is damaged: {CONTENTS}"
    head = decode_document(data, _Versioned, name)
    if head.format != FORMAT:
        raise InputError(f"{path} has format {head.format}. Restore it with release {head.release} or later.")
    return decode_document(data, Contents, name)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from None
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged, cut off, or not a backup ({error}).") from None
