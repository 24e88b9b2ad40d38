"""Limits on what a small file may unpack to. They grow with it, so only a very repetitive one meets them."""

from pathlib import Path

from ..errors import InputError
from ..files import open_bytes

# Text packs to between a third and a twentieth of its size.
UNPACKED_PER_BYTE = 50
FREE_BYTES = 32 << 20
# Where a format stores a repeated text once, the text counts each time that it is used.
FREE_REPEATED_BYTES = 100 << 20
FREE_GZIPPED_BYTES = 200 << 20  # it is read as a stream, or held once
# Rows, records and values cost more than their bytes.
FREE_ITEMS = 200_000
ITEMS_PER_BYTE = 20


def most_unpacked(path: Path, free: int = FREE_BYTES) -> int:
    return free + UNPACKED_PER_BYTE * path.stat().st_size


def too_large(path: Path, limit: int, remedy: str = "save it as CSV or JSON Lines") -> InputError:
    return InputError(
        f"{path}: unpacks to more than {limit:,} bytes, the limit for a file of its size; {remedy}"
    )


def check_items(path: Path, count: int, kind: str, remedy: str) -> None:
    limit = FREE_ITEMS + ITEMS_PER_BYTE * path.stat().st_size
    if count > limit:
        raise InputError(
            f"{path}: unpacks to more than {limit:,} {kind}, the limit for a file of its size; {remedy}"
        )


def check_gzip(path: Path) -> None:
    """Unpack it once without keeping anything."""
    unpacked = 0
    items = 0
    with open_bytes(path) as file:
        limit = max(most_unpacked(path, free=0), FREE_GZIPPED_BYTES)
        while block := file.read(1 << 20):
            unpacked += len(block)
            items += block.count(b"\n") + block.count(b"{")
            check_items(path, items, "lines and records", "unpack it first")
            if unpacked > limit:
                raise too_large(path, limit, "unpack it first")
