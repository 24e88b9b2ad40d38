"""Sending and fetching a large file, each from wherever it broke off."""

import hashlib
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipFile

from .connection import Connection, TryAgainError
from .errors import InputError, ServerError
from .replies import Reply
from .terminal import megabytes, status_line

MANIFEST, MEDIA_FOLDER = "manifest.json", "media"


def upload(connection: Connection, file: IO[bytes], name: str) -> str:
    """Returns the upload's id. Parts shrink while they fail, for a link that carries only so much."""
    sha256, size = _digest(file), file.tell()
    state = connection.call("POST", "uploads/", {"name": name, "size": size, "sha256": sha256})
    part_size = state.largest_part

    def send_part() -> Reply:
        nonlocal part_size
        file.seek(state.received)
        sent = part_size
        part_size = max(sent // 2, state.smallest_part)
        reply: Reply = connection.once(
            "PUT", f"uploads/{state.id}/", params={"start": state.received}, content=file.read(sent)
        )
        part_size = min(sent * 5 // 4, state.largest_part)
        return reply

    with status_line() as show:
        while state.received < size:
            show(f"Uploading: {megabytes(state.received, size)}")
            state = connection.persist(send_part)
    return str(state.id)


def download(connection: Connection, job: Reply, folder: Path) -> None:
    """Unpack a dump's archive into the folder, in the place of an earlier one."""
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        with Path(scratch, "dump.zip").open("w+b") as archive:
            _fetch(connection, job, archive)
            if _digest(archive) != job.archive.sha256:
                raise ServerError("The dump did not arrive as the arena made it. Download it again.")
            with ZipFile(archive) as zipped:
                zipped.extractall(Path(scratch, "dump"))
        for path in earlier_dump(folder):
            path.rename(Path(scratch, f"old-{path.name}"))
        folder.mkdir(exist_ok=True)
        for path in Path(scratch, "dump").iterdir():
            shutil.move(path, folder / path.name)


def earlier_dump(folder: Path) -> list[Path]:
    """What is in the folder, if all of that may be replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    found = list(folder.iterdir()) if folder.exists() else []
    try:
        ours = {MANIFEST, MEDIA_FOLDER, *json.loads((folder / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if other := next((path for path in found if path.name not in ours), None):
        raise InputError(f"{folder} holds {other.name}, which is not from a dump. Name an empty folder.")
    return found


def _fetch(connection: Connection, job: Reply, file: IO[bytes]) -> None:
    size, reached = job.archive.size, 0

    def advanced() -> bool:
        nonlocal reached
        reached, before = max(file.tell(), reached), reached
        return reached > before

    def fetch_the_rest() -> None:
        if file.tell() >= size:
            return
        with connection.http.stream(
            "GET", f"jobs/{job.id}/archive/", headers={"Range": f"bytes={file.tell()}-"}
        ) as response:
            connection.check(response)
            if response.status_code != 206:  # something on the way ignores Range
                file.seek(0)
            for chunk in response.iter_bytes():
                file.write(chunk)
                show(f"Downloading: {megabytes(file.tell(), size)}")
        if file.tell() < size:
            raise TryAgainError("the download was cut off")

    with status_line() as show:
        connection.persist(fetch_the_rest, advanced)


def _digest(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()
