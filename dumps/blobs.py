"""The bytes of published files: storing them compressed, checking them, and reading them back."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from django.core.files import File

from dumps.models import Blob, DumpFile
from infra.file_store import blocks, file_bytes, file_store

logger = logging.getLogger(__name__)


class _Spare(File):  # type: ignore[type-arg]
    """A folder store takes it over by moving it, as it does an upload, and so writes nothing twice."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def compress(path: Path) -> blocks.Packed:
    """Into a folder beside it, for `store_blob`."""
    _compressed(path).parent.mkdir(exist_ok=True)
    with path.open("rb") as plain, _compressed(path).open("wb") as target:
        return blocks.pack(plain, target)


def _compressed(path: Path) -> Path:
    return path.parent / "compressed" / path.name


def store_blob(blob: Blob, path: Path, packed: blocks.Packed | None = None) -> None:
    """Store the file at that path, and fill in the rest of the unsaved row. `packed` is from `compress`."""
    packed = packed or compress(path)
    with _compressed(path).open("rb") as compressed:
        file_store().save(blob.storage_path, _Spare(compressed))
    blob.gzip_size = packed.size
    blob.gzip_sha256 = packed.sha256
    blob.block_size = packed.block_size
    blob.block_index = packed.index


def is_intact(blob: Blob) -> bool:
    """Reads it through, which takes a small part of the time that compressing does."""
    digest = hashlib.sha256()
    try:
        for chunk in file_bytes(blob.storage_path, 0, file_store().size(blob.storage_path)):
            digest.update(chunk)
    except FileNotFoundError:
        logger.warning("%s is missing from the file store.", blob.storage_path)
        return False
    if digest.hexdigest() != blob.gzip_sha256:
        logger.warning("%s is damaged in the file store.", blob.storage_path)
        return False
    return True


def plain_bytes(file: DumpFile, start: int, stop: int) -> Iterator[bytes]:
    if file.blob is None:
        return file_bytes(file.storage_path, start, stop)
    index = bytes(file.blob.block_index)
    return blocks.unpacked_bytes(file.storage_path, file.blob.block_size, index, start, stop)


def gzip_bytes(file: DumpFile, start: int, stop: int) -> Iterator[bytes]:
    return file_bytes(file.gzip_path, start, stop)


def copy_plain(file: DumpFile, path: Path) -> None:
    with path.open("wb") as copy:
        copy.writelines(plain_bytes(file, 0, file.size))
