"""A gzip file of which any part can be read without unpacking the rest.

It is one ordinary gzip member, as browsers read no further than the first. Its blocks are compressed apart
from each other and end on a whole byte, and an index that is kept elsewhere says where.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from isal import isal_zlib

from infra.file_store import StoreError, file_store

BLOCK_BYTES = 2**20
# At this level ISA-L is four times as fast as zlib at its quickest, and packs a dump a little smaller.
LEVEL = 1

_RAW_DEFLATE = -zlib.MAX_WBITS
_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # RFC 1952, with no name and no time
_EMPTY_LAST_BLOCK = b"\x03\x00"
_TRAILER = struct.Struct("<II")
# The index has one before each block, and one after the last: the place in the gzip file, and the CRC-32 of
# all the plain bytes up to there.
_MARK = struct.Struct("<QI")


@dataclass(frozen=True)
class Packed:
    """`size` and `sha256` are those of the gzip file. A block unpacks to `block_size`, but for the last."""

    size: int
    sha256: str
    block_size: int
    index: bytes


def pack(plain: IO[bytes], target: IO[bytes]) -> Packed:
    """Write the gzip file to an empty target."""
    digest = hashlib.sha256()

    def write(data: bytes) -> None:
        target.write(data)
        digest.update(data)

    write(_HEADER)
    crc = plain_size = 0
    marks = [_MARK.pack(target.tell(), crc)]
    while block := plain.read(BLOCK_BYTES):
        write(_compress(block))
        crc = isal_zlib.crc32(block, crc)
        plain_size += len(block)
        marks.append(_MARK.pack(target.tell(), crc))
    write(_EMPTY_LAST_BLOCK + _TRAILER.pack(crc, plain_size % 2**32))
    return Packed(target.tell(), digest.hexdigest(), BLOCK_BYTES, b"".join(marks))


def _compress(block: bytes) -> bytes:
    compressor = isal_zlib.compressobj(LEVEL, wbits=_RAW_DEFLATE)
    return compressor.compress(block) + compressor.flush(isal_zlib.Z_SYNC_FLUSH)


def unpacked_bytes(name: str, block_size: int, index: bytes, start: int, stop: int) -> Iterator[bytes]:
    """That part of a stored gzip file's plain bytes. Only the blocks that hold it are fetched, at one go."""
    if start >= stop:
        return
    marks = list(_MARK.iter_unpack(index))
    first = start // block_size
    last = (stop - 1) // block_size
    with file_store().open_part(name, marks[first][0], marks[last + 1][0]) as part:
        for number in range(first, last + 1):
            begin, crc_before = marks[number]
            end, crc_after = marks[number + 1]
            block = _decompress(part.read(end - begin), block_size)
            if zlib.crc32(block, crc_before) != crc_after:
                raise StoreError(f"{name} is damaged in the file store.")
            offset = number * block_size
            yield block[max(start - offset, 0) : stop - offset]


def _decompress(compressed: bytes, block_size: int) -> bytes:
    try:
        return zlib.decompressobj(_RAW_DEFLATE).decompress(compressed, block_size)
    except zlib.error:
        return b""  # which fails the checksum
