"""Opening plain or gzipped files, and publishing files whole or not at all."""

import gzip
import io
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from .errors import EngineError, InputError

Document = TypeVar("Document")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Open a file, unpacking it if its name ends in .gz. A failure to read it becomes an InputError."""
    try:
        with gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut off ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only if the block succeeds.

    A link keeps pointing to the file. A pipe or a device must not be replaced, so it is written to directly.
    """
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        target = Path(os.path.realpath(path))
        scratch = target.parent / f".{target.name}.{secrets.token_hex(4)}.part"
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise EngineError(f"{path}: cannot be written ({error.strerror or error})") from None


def encode_document(document: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def write_document(path: Path, document: msgspec.Struct) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encode_document(document))


def decode_document(data: bytes, kind: type[Document], name: str) -> Document:
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name}: {error}") from None
