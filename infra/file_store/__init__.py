"""Where dumps and media are kept: a folder, or an S3-compatible bucket that several machines share."""

from collections.abc import Iterator
from typing import cast

from django.core.files.storage import storages

from infra.file_store.base import FileStore, StoreError

__all__ = ["CHUNK_BYTES", "StoreError", "file_bytes", "file_store"]

CHUNK_BYTES = 256 * 1024


def file_store() -> FileStore:
    return cast(FileStore, storages["default"])


def file_bytes(name: str, start: int, stop: int) -> Iterator[bytes]:
    """That part of a stored file. Nothing else of it is fetched."""
    if start < stop:
        with file_store().open_part(name, start, stop) as part:
            for position in range(start, stop, CHUNK_BYTES):
                wanted = min(CHUNK_BYTES, stop - position)
                if len(chunk := part.read(wanted)) < wanted:
                    raise StoreError(f"{name} is shorter in the file store than it was when stored.")
                yield chunk
