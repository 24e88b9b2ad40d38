"""Limits on what a small file may unpack to. They grow with the file, so no real table meets them."""

from pathlib import Path

from ..errors import InputError
from ..files import open_bytes

# Text packs to between a third and a twentieth of its size.
UNPACKED_PER_BYTE = 50
FREE_BYTES = 32 << 20
# Where a format stores a repeated text once, the text counts each time that it is used.
FREE_REPEATED_BYTES = 100 << 20


def most_unpacked(path: Path, free: int = FREE_BYTES) -> int:
    return free + UNPACKED_PER_BYTE * path.stat().st_size


def too_large(path: Path, limit: int, remedy: str = "save it as CSV or JSON Lines") -> InputError:
    return InputError(
        f"{path}: unpacks to more than {limit:,} bytes, the limit for a file of its size; {remedy}"
    )


def check_gzip(path: Path) -> None:
    """Unpack it once without keeping anything."""
    unpacked = 0
    with open_bytes(path) as file:
        while block := file.read(1 << 20):
            unpacked += len(block)
            if unpacked > most_unpacked(path):
                raise too_large(path, most_unpacked(path), "unpack it first")
