"""Sending the two files of a battle at one length, as a file's size hints at its author."""

import struct
from collections.abc import Iterable, Iterator

from battles.media.records import Media
from infra.file_store import CHUNK_BYTES, file_bytes

# The padding is an MP4 "free" box, which players skip. JPEG decoders ignore whatever follows the picture.
_BOX_HEADER = struct.Struct(">I4s")


def common_size(files: Iterable[Media]) -> int:
    return max(media.size for media in files) + _BOX_HEADER.size


def padded_bytes(media: Media, size: int, start: int, stop: int) -> Iterator[bytes]:
    """A part of the file, as if it were `size` bytes long."""
    if start < media.size:
        yield from file_bytes(media.name, start, min(stop, media.size))
    header = _BOX_HEADER.pack(size - media.size, b"free")
    for position in range(max(start, media.size), stop, CHUNK_BYTES):
        length = min(CHUNK_BYTES, stop - position)
        yield header[position - media.size :][:length].ljust(length, b"\0")
