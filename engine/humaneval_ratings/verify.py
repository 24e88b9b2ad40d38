"""Checking a dump against its manifest, and its leaderboard against a fresh computation."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from .compare import decode_margins, folder_margins
from .compute import Progress, compute_leaderboard
from .errors import EngineError, InputError, quoted
from .files import encode_document, read_bytes
from .leaderboard import Leaderboard, decode_leaderboard
from .manifest import FileEntry, Manifest, checked_manifest, describe_file
from .reading import existing_copies, find_file
from .records import BATTLES_FILE, LEADERBOARD_FILE, MANIFEST_FILE, MARGINS_FILE, VOTES_FILE

ESSENTIAL_FILES = (BATTLES_FILE, VOTES_FILE, LEADERBOARD_FILE)
LAST_DIGIT_OF_A_MARGIN = 0.11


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
    path = find_file(folder, MANIFEST_FILE)
    manifest = checked_manifest(read_bytes(path), str(path))
    result = Verification(manifest)
    result.differences += [
        f"{name} is not in the manifest" for name in ESSENTIAL_FILES if name not in manifest.files
    ]
    for name, promised in manifest.files.items():
        copies = existing_copies(folder, name)
        if not copies and name in ESSENTIAL_FILES:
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
        if MARGINS_FILE in manifest.files and MARGINS_FILE not in result.absent:
            _check_margins(folder, result)
    return result


def _check_margins(folder: Path, result: Verification) -> None:
    try:
        published = decode_margins(read_bytes(find_file(folder, MARGINS_FILE)))
        recomputed = folder_margins(folder)
    except EngineError as error:
        result.differences.append(f"the margins cannot be compared: {error}")
        return
    if _nearly_equal(msgspec.to_builtins(published), msgspec.to_builtins(recomputed)):
        result.confirmed.append(f"{MARGINS_FILE}, from which the verdicts come, was recomputed")
    else:
        result.differences.append(f"{MARGINS_FILE} is not what the votes give")


def _nearly_equal(one: object, other: object) -> bool:
    """Among a million rounded margins, one may fall on the other side of a half on another processor."""
    if one == other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return _nearly_equal(list(one.values()), list(other.values()))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_nearly_equal, one, other))
    return isinstance(one, float) and isinstance(other, float) and abs(one - other) < LAST_DIGIT_OF_A_MARGIN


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
