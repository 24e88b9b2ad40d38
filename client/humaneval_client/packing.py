"""Files, folders and rows as one ZIP file. The same input gives the same bytes, so an upload can resume."""

import gzip
import html
import json
import math
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from .errors import InputError

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]]

ROWS_FILE = "rows.jsonl"
TEXT_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".txt")
ATTACHMENT_SUFFIXES = (
    "png jpg jpeg jfif webp avif gif bmp tif tiff wav mp3 flac ogg oga opus m4a aac aif aiff weba"
)
_CELL_EDGES = re.compile(r'["\t\r\n<>]')
_ATTACHMENT = tuple(f".{suffix}" for suffix in ATTACHMENT_SUFFIXES.split())


def pack(source: Source, archive: IO[bytes], attachments: Iterable[PathLike] | None = None) -> list[str]:
    """Returns the names of the tables or folders. Without `attachments`, a table brings its own."""
    items = _items(source)
    attachments = None if attachments is None else listed(attachments)
    if not items:
        raise InputError("There is nothing to upload.")
    try:
        if len(items) == 1 and str(items[0]).lower().endswith(".zip") and not isinstance(items[0], Mapping):
            with Path(items[0]).open("rb") as packed:
                shutil.copyfileobj(packed, archive)
            return []
        with ZipFile(archive, "w") as zipped:
            if all(isinstance(item, Mapping) for item in items):
                return [_add_rows(zipped, items, attachments)]
            if not all(isinstance(item, str | os.PathLike) for item in items):
                raise InputError("Give paths, or rows as dicts.")
            paths = [Path(item) for item in items]
            names = [path.resolve().name if path.is_dir() else path.name for path in paths]
            if len(set(names)) < len(names):
                names = [f"{number}/{name}" for number, name in enumerate(names, 1)]
            for path, name in zip(paths, names, strict=True):
                _add_path(zipped, path, name, attachments)
            return names
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!a}: the name is not UTF-8. Rename the file.") from None


def listed(given: Any) -> list[Any]:
    """One text, path or number is one item."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if is_many else [given]


def _items(source: Any) -> list[Any]:
    if hasattr(source, "to_dicts"):  # Polars
        return listed(source.to_dicts())
    if hasattr(source, "to_dict") and hasattr(source, "columns"):  # pandas
        return listed(source.to_dict("records"))
    return listed(source)


def _add_rows(zipped: ZipFile, rows: list[Mapping[str, Any]], attachments: Iterable[PathLike] | None) -> str:
    with _member(zipped, ROWS_FILE) as member:
        for row in rows:
            cells = {
                str(name): None if isinstance(value, float) and math.isnan(value) else value
                for name, value in row.items()
            }
            member.write(json.dumps(cells, default=_plain).encode() + b"\n")
    named = (str(value) for row in rows for value in row.values() if isinstance(value, str | os.PathLike))
    _add_attachments(zipped, Path(), "", named, attachments)
    return ROWS_FILE


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _add_path(zipped: ZipFile, path: Path, name: str, attachments: Iterable[PathLike] | None) -> None:
    if not path.is_dir():
        _add_file(zipped, path, name)
        _add_attachments(zipped, path.parent, name.removesuffix(path.name), _cells(path), attachments)
        return
    zipped.writestr(ZipInfo(f"{name}/"), b"")
    for inner in _entries(path):
        for file in _entries(inner) if inner.is_dir() else ():
            inside = f"{name}/{inner.name}/{file.name}"
            if file.is_dir():  # the arena says what is wrong with that
                zipped.writestr(ZipInfo(f"{inside}/"), b"")
            else:
                _add_file(zipped, file, inside)


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _add_attachments(
    zipped: ZipFile, folder: Path, prefix: str, cells: Iterable[str], given: Iterable[PathLike] | None
) -> None:
    if given is None:
        names = {
            cell.strip().replace("\\", "/") for cell in cells if cell.strip().lower().endswith(_ATTACHMENT)
        }
        given = [name for name in names if _is_in(folder, name)]
    for name in sorted({Path(each).as_posix() for each in given}):
        if not _is_in(folder, name):
            raise InputError(f"{name}: an attachment must be a file in {folder.resolve()}, named from there.")
        _add_file(zipped, folder / name, prefix + name)


def _is_in(folder: Path, name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts and os.path.isfile(folder / name)  # noqa: PTH113  (it never raises)


def _cells(table: Path) -> Iterator[str]:
    """Whatever might be a cell. Only the arena reads the table properly."""
    for line in _lines(table):
        for piece in _CELL_EDGES.split(line):
            for cell in (piece, *piece.split(","), *piece.split(";")):
                yield cell
                if "&" in cell:
                    yield html.unescape(cell)
                if "\\" in cell:
                    with suppress(ValueError):
                        yield json.loads(f'"{cell}"')


def _lines(table: Path) -> Iterator[str]:
    with suppress(BadZipFile, gzip.BadGzipFile, EOFError, zlib.error):
        if table.suffix.lower() == ".xlsx":
            with ZipFile(table) as book:
                yield from (
                    book.read(name).decode(errors="replace")
                    for name in book.namelist()
                    if name.endswith(".xml")
                )
        else:
            with (gzip.open if table.suffix.lower() == ".gz" else open)(
                table, "rt", encoding="utf-8-sig", errors="replace"
            ) as file:
                yield from file


def _add_file(zipped: ZipFile, path: Path, name: str) -> None:
    with path.open("rb") as file, _member(zipped, name) as member:
        shutil.copyfileobj(file, member)


def _member(zipped: ZipFile, name: str) -> IO[bytes]:
    info = ZipInfo(name)  # with no date
    info.compress_type = ZIP_DEFLATED if name.lower().endswith(TEXT_SUFFIXES) else ZIP_STORED
    return zipped.open(info, "w", force_zip64=True)
