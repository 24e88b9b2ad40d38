"""Downloading a dump from an arena. A download that breaks off goes on from where it stopped."""

import gzip
import hashlib
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import Request, urlopen

from . import __version__
from .errors import EngineError, InputError, quoted
from .files import read_bytes, replacing
from .manifest import FileEntry, Manifest, checked_manifest, describe_file
from .reading import existing_copies
from .records import MANIFEST_FILE, OUTPUTS_FILE, PROMPTS_FILE

TEXT_FILES = (PROMPTS_FILE, OUTPUTS_FILE)
MAX_MANIFEST_BYTES = 16 << 20
BLOCK_BYTES = 1 << 16
SILENT_SECONDS = 60
# Before each further try. A try that brings new bytes starts the list again.
PAUSES_IN_SECONDS = (0.5, 2, 5)

Progress = Callable[[float], None]


@dataclass
class Download:
    address: str  # the dump's lasting one
    files: list[str] = field(default_factory=list)
    gone: dict[str, str] = field(default_factory=dict)  # the arena's reason, by file


class _GoneError(EngineError):
    """The arena has withdrawn the file, or no longer keeps it."""


def fetch_dump(
    url: str, folder: Path, *, texts: bool = True, progress: Progress | None = None, token: str = ""
) -> Download:
    """Download a dump's files into the folder, and check each one's digest. `verify_folder` does the rest.

    Args:
        url: A dump's page, or the arena's own address for its newest dump.
        folder: New, empty, or left by an earlier download of the same dump.
        texts: Whether to get the prompts and outputs too. No rating depends on them.
        progress: Called with each further share, of 1, that has arrived.
        token: A staff member's, for an arena that only members may read. It follows no redirect.
    """
    address, manifest_bytes = _get_manifest(_dump_address(url), token)
    manifest = checked_manifest(manifest_bytes, address)
    _claim(folder, manifest, manifest_bytes)
    wanted = {name: entry for name, entry in manifest.files.items() if texts or name not in TEXT_FILES}
    total = sum(entry.bytes for entry in wanted.values()) or 1
    download = Download(address)
    for name, entry in wanted.items():

        def advance(share_of_file: float, size: int = entry.bytes) -> None:
            if progress:
                progress(share_of_file * size / total)

        try:
            _get_file(address, folder / name, entry, advance, token)
            download.files.append(name)
        except _GoneError as reason:
            download.gone[name] = str(reason)
    return download


def _dump_address(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            named = re.match(r"/downloads/([^/]+)", parts.path)
            return urljoin(url, f"/downloads/{named[1] if named else 'latest'}/")
    raise InputError(f"{quoted(url)} is not a web address like https://arena.example.org")


def _get_manifest(address: str, token: str) -> tuple[str, bytes]:
    """With the dump's lasting address, as the newest dump may be another before the last file has come."""
    try:
        with _open(address + MANIFEST_FILE, token) as response:
            if response.headers.get_content_type() == "text/html":
                raise EngineError(
                    f"{address}: it answers with a web page. If the arena is for members only, "
                    "put a staff member's token in ARENA_TOKEN and add --with-token"
                )
            lasting = urljoin(response.url, response.headers.get("Content-Location", MANIFEST_FILE))
            return urljoin(address, urlsplit(urljoin(lasting, ".")).path), response.read(MAX_MANIFEST_BYTES)
    except HTTPError as error:
        if error.code == HTTPStatus.UNAUTHORIZED and token:
            raise EngineError(f"{address}: the arena does not accept this token") from None
        raise EngineError(f"{address}: there is no dump to be had here ({error})") from None
    except (OSError, HTTPException, ValueError) as error:
        raise EngineError(f"{address}: cannot be reached ({getattr(error, 'reason', error)})") from None


def _claim(folder: Path, manifest: Manifest, manifest_bytes: bytes) -> None:
    """The manifest goes in first, and marks the folder as this dump's."""
    if earlier := existing_copies(folder, MANIFEST_FILE):
        if read_bytes(earlier[0]) != manifest_bytes:
            raise InputError(f"{folder}: it holds another dump; name a new folder")
        return
    for name in manifest.files:
        if existing_copies(folder, name):
            raise InputError(f"{folder}: it has a {name} that would be overwritten; name a new folder")
    with replacing(folder / MANIFEST_FILE) as scratch:
        scratch.write_bytes(manifest_bytes)


def _get_file(address: str, path: Path, entry: FileEntry, advance: Progress, token: str) -> None:
    if path.is_file() and describe_file(path).sha256 == entry.sha256:
        advance(1)
        return
    name = path.name if entry.rows is None else f"{path.name}.gz"
    part = path.with_name(f".{name}.part")
    _download(address + quote(name), part, entry, advance, token)
    try:
        with replacing(path) as scratch:
            if _unpack(part, scratch, entry) != entry.sha256:
                raise EngineError(f"{address}{name}: it is not the file that the manifest lists; try again")
    finally:
        part.unlink(missing_ok=True)


def _download(url: str, part: Path, entry: FileEntry, advance: Progress, token: str) -> None:
    reported = 0.0

    def report(share: float) -> None:
        nonlocal reported
        advance(share - reported)
        reported = share

    failures = 0
    while True:
        before = _size(part)
        try:
            return _append_the_rest(url, part, entry, report, token)
        except (OSError, HTTPException) as error:
            failures = 0 if _size(part) > before else failures + 1
            if failures == len(PAUSES_IN_SECONDS):
                raise EngineError(
                    f"{url}: the download broke off ({error}); run this again to go on"
                ) from None
            time.sleep(PAUSES_IN_SECONDS[failures])


def _append_the_rest(url: str, part: Path, entry: FileEntry, report: Progress, token: str) -> None:
    try:
        response = _open(url, token, start=_size(part))
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # all of it is here already
        if error.code == HTTPStatus.GONE:
            raise _GoneError(error.read(1000).decode(errors="replace").strip()) from None
        raise
    with response, part.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        length = response.length
        size = entry.bytes if length is None else file.tell() + length
        while block := response.read1(BLOCK_BYTES):
            file.write(block)
            if file.tell() > 2 * entry.bytes + BLOCK_BYTES:
                return  # far too long to be the file; its digest will say so
            report(min(file.tell() / max(size, 1), 1))
        if length is not None and file.tell() < size:
            raise ConnectionError("the connection closed early")


def _unpack(part: Path, target: Path, entry: FileEntry) -> str | None:
    """Returns the digest, or None if it is damaged or longer than promised."""
    digest = hashlib.sha256()
    try:
        with part.open("rb") if entry.rows is None else gzip.open(part) as source, target.open("wb") as file:
            while block := source.read(BLOCK_BYTES):
                digest.update(block)
                file.write(block)
                if file.tell() > entry.bytes:
                    return None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None
    return digest.hexdigest()


def _open(url: str, token: str, start: int = 0) -> HTTPResponse:
    headers = {"User-Agent": f"humaneval-ratings/{__version__}"}
    if start:
        headers["Range"] = f"bytes={start}-"
    request = Request(url, headers=headers)
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    response: HTTPResponse = urlopen(request, timeout=SILENT_SECONDS)
    return response


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
