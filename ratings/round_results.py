"""A round's results for its organisers, published or not: as pages, and as a whole dump."""

import shutil
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.contrib.auth.models import AnonymousUser, User
from django.core.cache.backends.locmem import LocMemCache
from django.db.models import Count, Max, Q, QuerySet

from battles.models import Battle, Prompt, Round
from battles.tokens import is_token
from battles.visibility import finished_rounds, organised_by, parts_of
from dumps.export import export_rounds
from dumps.texts import MEDIA_FOLDER
from humaneval_ratings.errors import InputError
from humaneval_ratings.manifest import decode_manifest
from humaneval_ratings.records import MANIFEST_FILE
from ratings.rating import Rated, rate_export
from ratings.snapshots import OWN_RESULTS, OwnResults
from rounds.protocol import protocol_of
from voting.models import Showing
from voting.rounds.readers import tell_reader

LICENCE = "Not published"
NOTICE = "For the organisers alone. Its voter tokens were made for this export."
INTERIM = "The round is still running: these results are interim, and its votes have not been weighed."
# Results that were slow to work out are shown again for this many times as long, even if votes have come.
PATIENCE = 5
QUICK_SECONDS = 2

_kept = LocMemCache("round results", {"TIMEOUT": 3600, "OPTIONS": {"MAX_ENTRIES": 8}})


@dataclass(frozen=True)
class _Kept:
    state: object
    good_until: float
    rated: Rated


def results_name(round_: Round) -> str:
    """What stands for them in an address, in the place of a snapshot's name."""
    return OWN_RESULTS + round_.token


def results_for(user: User | AnonymousUser, name: str) -> OwnResults | None:
    """None for anyone but its organisers, as if there were no such round."""
    if not (isinstance(user, User) and user.is_staff and user.has_perm("battles.view_round")):
        return None
    round_ = organised_by(user).filter(token=name.removeprefix(OWN_RESULTS), opened_at__isnull=False).first()
    return own_results(round_) if round_ else None


def own_results(round_: Round) -> OwnResults:
    parts = _shown_with(round_)
    counted = Showing.objects.filter(round__in=parts, place=Showing.Place.COUNTED)
    tagged = Prompt.tags.through.objects.filter(
        prompt__in=Battle.objects.filter(round__in=parts).values("prompt")
    )
    states = list(parts.values_list("pk", "state"))
    state = (
        states,
        counted.aggregate(Count("pk"), Max("vote")),
        round_.battles.filter(passed_over=True).count(),
        tagged.aggregate(Count("pk"), Max("pk")),
    )
    kept: _Kept | None = _kept.get(round_.token)
    patient = kept and time.monotonic() < kept.good_until and round_.state == Round.State.OPEN
    if kept is None or not (patient or kept.state == state):
        started = time.monotonic()
        with TemporaryDirectory(prefix="arena-results-") as scratch:
            rated = _write_dump(Path(scratch), round_, texts=False)
        taken = time.monotonic() - started
        kept = _Kept(state, started + PATIENCE * taken if taken > QUICK_SECONDS else 0, rated)
        _kept.set(round_.token, kept)
    return _as_snapshot(round_, kept.rated)


def _as_snapshot(round_: Round, rated: Rated) -> OwnResults:
    return OwnResults(
        id=0,
        name=results_name(round_),
        cutoff=datetime.fromisoformat(rated.manifest.cutoff),
        manifest=rated.manifest,
        leaderboard=rated.leaderboard,
        leaderboard_bytes=rated.leaderboard_bytes,
        dump_id=0,
        round=round_,
        own_audit_bytes=rated.audit_bytes,
        margins_bytes=rated.margins_bytes,
        tallies=rated.tallies,
        results=rated.results,
        index=rated.index,
    )


def export_results(round_: Round, folder: Path, reader: User | None = None) -> None:
    """Into a new or empty folder, or in the place of an earlier export. The reader is told the authors."""
    if round_.opened_at is None:
        raise InputError(f"{round_} is still a draft, and has no results.")
    earlier = _earlier_export(folder)
    with TemporaryDirectory(prefix="arena-results-") as scratch:
        _write_dump(Path(scratch), round_, texts=True)
        if reader and round_.state == Round.State.OPEN:
            tell_reader(reader, round_)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path in earlier:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            # The manifest first, so that what is left by a failure is known for an export.
            for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name != MANIFEST_FILE):
                copy = shutil.copytree if path.is_dir() else shutil.copyfile
                copy(path, folder / path.name)
        except OSError as error:
            raise InputError(f"{folder}: cannot be written ({error.strerror}).") from None


def zip_results(round_: Round, archive: IO[bytes], reader: User) -> None:
    """Media is compressed already."""
    with TemporaryDirectory(prefix="arena-results-") as scratch, ZipFile(archive, "w") as zipped:
        export_results(round_, Path(scratch), reader)
        for file in sorted(Path(scratch).rglob("*")):
            zipped.write(
                file,
                file.relative_to(scratch),
                ZIP_STORED if file.parent.name == MEDIA_FOLDER else ZIP_DEFLATED,
            )
    archive.seek(0)


def _earlier_export(folder: Path) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    found = list(folder.iterdir()) if folder.exists() else []
    ours = set()
    if (folder / MANIFEST_FILE).is_file():
        manifest = decode_manifest((folder / MANIFEST_FILE).read_bytes())
        if NOTICE in (manifest.notice or ""):
            ours = {MANIFEST_FILE, MEDIA_FOLDER, *manifest.files}
    others = [path for path in found if path.name not in ours]
    others += [path for path in folder.glob(f"{MEDIA_FOLDER}/*") if not is_token(path.stem)]
    if other := next(iter(others), None):
        raise InputError(f"{folder} holds {other.name}, which is not from an export. Name an empty folder.")
    return found


def _write_dump(folder: Path, round_: Round, *, texts: bool) -> Rated:
    parts = _shown_with(round_)
    export = export_rounds(folder, parts, texts=texts)
    notice = NOTICE if round_.state == Round.State.CLOSED else f"{NOTICE} {INTERIM}"
    return rate_export(folder, export, licence=LICENCE, notice=notice, own_rounds=parts)


def _shown_with(round_: Round) -> QuerySet[Round]:
    """Itself and the closed parts of its boards. Under a public round, a private one only if they meet."""
    others = Q(state=Round.State.CLOSED)
    if round_.first.is_public:
        opponents = [model.name for model in protocol_of(round_).opponents]
        with_opponents = Round.objects.filter(contestants__name__in=opponents)
        others &= Q(pk__in=finished_rounds()) | Q(pk__in=with_opponents)
    return parts_of(round_).filter(Q(pk=round_.pk) | others)
