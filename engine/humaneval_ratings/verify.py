"""Checking a dump against its manifest, and its leaderboard against a fresh computation."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from .compute import Progress, compute_leaderboard
from .errors import EngineError, InputError, quoted
from .files import encode_document, read_bytes
from .leaderboard import METHOD, Leaderboard, decode_leaderboard
from .manifest import FileEntry, Manifest, decode_manifest, describe_file
from .reading import existing_copies, find_file
from .records import BATTLES_FILE, FORMAT, LEADERBOARD_FILE, MANIFEST_FILE, VOTES_FILE

_ESSENTIAL = (BATTLES_FILE, VOTES_FILE, LEADERBOARD_FILE)


@dataclass
class Verification:
    """The dump holds if there are no `differences`."""

    manifest: Manifest
    confirmed: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # listed, not downloaded, and not needed to compute
    differences: list[str] = field(default_factory=list)


def verify_folder(
    folder: Path, *, threads: int | None = None, progress: Progress | None = None
) -> Verification:
    """Check every digest, and recompute with the manifest's parameters. Nothing is written."""
    manifest = _read_manifest(find_file(folder, MANIFEST_FILE))
    result = Verification(manifest)
    result.differences += [
        f"{name} is not in the manifest" for name in _ESSENTIAL if name not in manifest.files
    ]
    for name, promised in manifest.files.items():
        copies = existing_copies(folder, name)
        if not copies and name in _ESSENTIAL:
            result.differences.append(f"{name} is missing")
        elif not copies:
            result.absent.append(name)
        for path in copies:
            if difference := _file_difference(path, promised):
                result.differences.append(difference)
            else:
                result.confirmed.append(f"{path.name} matches its digest")

    try:
        battles, votes = find_file(folder, BATTLES_FILE), find_file(folder, VOTES_FILE)
        recomputed = compute_leaderboard(
            battles, votes, manifest.parameters, threads=threads, progress=progress
        )
        result.differences += _leaderboard_differences(folder, manifest, recomputed)
    except EngineError as error:
        result.differences.append(f"the leaderboard cannot be compared: {error}")
    if not result.differences:
        result.confirmed.append(f"{LEADERBOARD_FILE} was recomputed byte for byte")
    return result


def _read_manifest(path: Path) -> Manifest:
    manifest = decode_manifest(read_bytes(path))
    if (manifest.format, manifest.method) != (FORMAT, METHOD):
        raise InputError(
            f"{path}: this release knows format {FORMAT} and method {METHOD}, not format {manifest.format} "
            f"and method {manifest.method}; install the release that the manifest names"
        )
    for name in manifest.files:
        if Path(name).name != name or not 0 < len(name.encode()) <= 200 or not name.isprintable():
            raise InputError(f"{path}: {quoted(name)} is not the name of a file in the dump's folder")
    return manifest


def _file_difference(path: Path, promised: FileEntry) -> str | None:
    try:
        actual = describe_file(path)
    except InputError as error:
        return str(error)
    differences = [
        f"{name} is {found}, not {expected}"
        for name, expected in msgspec.structs.asdict(promised).items()
        if expected is not None and (found := getattr(actual, name)) != expected
    ]
    return f"{path.name} differs from the manifest: {'; '.join(differences)}" if differences else None


def _leaderboard_differences(folder: Path, manifest: Manifest, recomputed: Leaderboard) -> list[str]:
    fresh, promised = encode_document(recomputed), manifest.files.get(LEADERBOARD_FILE)
    published = read_bytes(find_file(folder, LEADERBOARD_FILE))
    if published != fresh:
        details = _compare("", _by_name(decode_leaderboard(published)), _by_name(recomputed))
        heading = f"{LEADERBOARD_FILE} is not what the votes give"
        return [heading, *(list(details) or ["the numbers agree, but the layout or the order does not"])]
    if promised and promised.sha256 != hashlib.sha256(fresh).hexdigest():
        return [f"the recomputed {LEADERBOARD_FILE} is not the one that the manifest lists"]
    return []


def _by_name(leaderboard: Leaderboard) -> dict[str, object]:
    """Plain data with boards and models keyed by name, so that one change of order is not a hundred."""
    tree: dict[str, object] = msgspec.to_builtins(msgspec.structs.replace(leaderboard, boards=[]))
    for board in leaderboard.boards:
        fields = msgspec.to_builtins(board)
        models = {f"model {model['model']!r}": model for model in fields.pop("models")}
        tree[f"board {board.title!r}"] = fields | models
    return tree


def _compare(where: str, published: object, recomputed: object) -> Iterator[str]:
    if not isinstance(published, dict) or not isinstance(recomputed, dict):
        if published != recomputed:
            yield f"{where}: published {quoted(published)}, recomputed {quoted(recomputed)}"
        return
    for key in published | recomputed:
        inner = f"{where}, {key}" if where else key
        if key in published and key in recomputed:
            yield from _compare(inner, published[key], recomputed[key])
        else:
            yield f"{inner}: only in the {'published' if key in published else 'recomputed'} leaderboard"
