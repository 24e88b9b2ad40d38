"""manifest.json: what a dump holds, and how its leaderboard was made."""

import hashlib
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from . import __version__
from .errors import InputError, quoted
from .files import decode_document, open_bytes, write_document
from .leaderboard import METHOD, Parameters
from .records import BATTLES_FILE, FORMAT, LEADERBOARD_FILE, MANIFEST_FILE, VOTES_FILE
from .workers import thread_count

_LIBRARIES = ("msgspec", "numpy", "scipy")


class Source(Struct, frozen=True):
    """Where imported votes came from, and whom to credit for them."""

    name: str
    round: str | None
    credit: str


class FileEntry(Struct, frozen=True):
    """A file as it is once unpacked. Only JSON Lines files have `rows`."""

    sha256: str
    bytes: int
    rows: int | None = None


class Manifest(Struct, frozen=True):
    format: int
    cutoff: str
    licence: str
    command: str
    versions: dict[str, str]
    parameters: Parameters
    method: int
    left_out: dict[str, int]
    files: dict[str, FileEntry]
    notice: str | None = None
    sources: list[Source] = []


def write_manifest(
    folder: Path,
    *,
    cutoff: datetime,
    licence: str,
    parameters: Parameters,
    left_out: dict[str, int],
    notice: str | None = None,
    sources: Sequence[Source] = (),
) -> Manifest:
    """Digest every other file in the folder and write its manifest. x.gz is listed as x, unpacked."""
    paths = {path.name.removesuffix(".gz"): path for path in sorted(folder.iterdir()) if path.is_file()}
    paths.pop(MANIFEST_FILE, None)
    with ThreadPoolExecutor(thread_count(None)) as threads:
        files = dict(zip(paths, threads.map(describe_file, paths.values()), strict=True))
    manifest = Manifest(
        format=FORMAT,
        cutoff=cutoff.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        licence=licence,
        command=compute_command(parameters),
        versions=installed_versions(),
        parameters=parameters,
        method=METHOD,
        left_out=dict(sorted(left_out.items())),
        files=files,
        notice=notice,
        sources=list(sources),
    )
    write_document(folder / MANIFEST_FILE, manifest)
    return manifest


def decode_manifest(data: bytes) -> Manifest:
    return decode_document(data, Manifest, MANIFEST_FILE)


def checked_manifest(data: bytes, origin: str) -> Manifest:
    """A manifest that this release can act on, and whose files all lie in one folder."""
    manifest = decode_manifest(data)
    if (manifest.format, manifest.method) != (FORMAT, METHOD):
        raise InputError(
            f"{origin}: this release knows format {FORMAT} and method {METHOD}, not format {manifest.format} "
            f"and method {manifest.method}; install the release that the manifest names"
        )
    for name in manifest.files:
        plain = Path(name).name == name and name != ".." and name.isprintable()
        if not plain or not 0 < len(name.encode()) <= 200:
            raise InputError(f"{origin}: {quoted(name)} is not the name of a file in the dump's folder")
    return manifest


def describe_file(path: Path) -> FileEntry:
    digest = hashlib.sha256()
    size = lines = 0
    unterminated = False
    with open_bytes(path) as file:
        while block := file.read(1 << 20):
            digest.update(block)
            size += len(block)
            lines += block.count(b"\n")
            unterminated = not block.endswith(b"\n")
    has_rows = path.name.removesuffix(".gz").endswith(".jsonl")
    return FileEntry(digest.hexdigest(), size, lines + unterminated if has_rows else None)


def compute_command(parameters: Parameters) -> str:
    return (
        f"humaneval-ratings compute --battles {BATTLES_FILE} --votes {VOTES_FILE} --out {LEADERBOARD_FILE}"
        f" --seed {parameters.seed} --bootstrap {parameters.bootstrap}"
        f" --resample {parameters.resample} --min-votes {parameters.min_votes}"
    )


def installed_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"humaneval-ratings": __version__, "python": platform.python_version(), **libraries}
