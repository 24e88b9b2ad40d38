"""How far to trust each board of a dump. SciPy is slow to load, so that waits until an audit is run."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ..errors import InputError
from ..files import encode_document, read_bytes, write_document
from ..leaderboard import Parameters, decode_leaderboard
from ..manifest import Manifest, decode_manifest
from ..reading import existing_copies, find_file
from ..records import AUDIT_FILE, BATTLES_FILE, LEADERBOARD_FILE, MANIFEST_FILE, MARGINS_FILE, VOTES_FILE
from .findings import Audit, BoardAudit, decode_audit

__all__ = ["Audit", "BoardAudit", "audit_folder", "decode_audit", "keeps_digest", "without_weights"]

_INPUTS = (BATTLES_FILE, VOTES_FILE, LEADERBOARD_FILE, MANIFEST_FILE, MARGINS_FILE)


def audit_folder(
    folder: Path,
    *,
    out: Path | None = None,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Audit:
    """Audit a dump, with its leaderboard's parameters if it has one. Write audit.json there, or to `out`.

    A folder whose manifest lists audit.json keeps the published file, so that it still verifies.
    """
    from .boards import audit_boards

    if out and out.parent.resolve() == folder.resolve() and out.name.removesuffix(".gz") in _INPUTS:
        raise InputError(f"{out}: the audit would overwrite a file of the dump")
    leaderboards = existing_copies(folder, LEADERBOARD_FILE)
    parameters = decode_leaderboard(read_bytes(leaderboards[0])).parameters if leaderboards else Parameters()
    audit = audit_boards(
        find_file(folder, BATTLES_FILE), find_file(folder, VOTES_FILE), parameters, threads, progress
    )
    if manifest := _manifest(folder):
        audit = replace(audit, left_out=manifest.left_out)
    if out or keeps_digest(folder, audit):
        write_document(out or folder / AUDIT_FILE, audit)
    return audit


def keeps_digest(folder: Path, audit: Audit) -> bool:
    """False if the folder's manifest promises an audit.json other than this one."""
    manifest = _manifest(folder)
    promised = manifest.files.get(AUDIT_FILE) if manifest else None
    return promised is None or promised.sha256 == hashlib.sha256(encode_document(audit)).hexdigest()


def without_weights(audit: Audit) -> Audit:
    """The audit as engine 0.1 wrote it, which had no findings on weights."""
    return replace(audit, unweighted=None, left_out=None)


def _manifest(folder: Path) -> Manifest | None:
    manifests = existing_copies(folder, MANIFEST_FILE)
    return decode_manifest(read_bytes(manifests[0])) if manifests else None
