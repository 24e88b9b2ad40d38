"""The nightly job: weigh and export one cut, rate it from the files, then show dump and snapshot together."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from battles.media.leftovers import remove_loose_files
from battles.models import Round
from battles.visibility import finished_rounds, public_rounds
from dumps import store
from dumps.export import export_files
from dumps.models import Dump, DumpFile, ImportedVote
from dumps.retention import apply_retention
from dumps.weighing import weigh_votes
from humaneval_ratings.audit.boards import audit_dataset
from humaneval_ratings.compare import write_margins
from humaneval_ratings.compare.boards import compute_margins
from humaneval_ratings.compute import compute_files
from humaneval_ratings.dataset import load_dataset
from humaneval_ratings.files import write_document
from humaneval_ratings.leaderboard import Parameters, Resample
from humaneval_ratings.manifest import write_manifest
from humaneval_ratings.records import AUDIT_FILE, BATTLES_FILE, LEADERBOARD_FILE, MARGINS_FILE, VOTES_FILE
from infra.clock import is_in_the_future
from infra.locks import job_lock
from ratings.catching_up import catch_up, snapshots_behind
from ratings.models import Snapshot
from ratings.priorities import hand_over_priorities
from ratings.tallies import count_tallies, pack_tallies, record_tallies
from ratings.timelines import record_timelines
from rounds.closing import finish_closing, settle_open_rounds
from rounds.protocol import document_name, documents
from voting.models import Eligibility, Vote
from voting.showings import tell_authors

DEMO_NOTICE = "This is a demonstration. The models are invented and the votes are simulated."


def site_parameters() -> Parameters:
    return Parameters(
        seed=settings.ARENA_SEED,
        bootstrap=settings.ARENA_BOOTSTRAP,
        resample=cast(Resample, settings.ARENA_RESAMPLE),
        min_votes=settings.ARENA_MIN_VOTES,
    )


def publish() -> Snapshot:
    """Publish now, after any publication that is already running."""
    with job_lock("publish", wait=True):
        finish_closing_rounds()
        _catch_up()
        return _publish()


def publish_if_due() -> Snapshot | None:
    with job_lock("publish", wait=False) as held:
        if not held:
            return None
        finish_closing_rounds()
        _catch_up()
        return _publish() if _is_due() else None


def finish_closing_rounds() -> None:
    if closing := list(Round.objects.filter(state=Round.State.CLOSING)):
        weighing = weigh_votes()
        for round_ in closing:
            finish_closing(round_, weighing.weight_of)


def awaits_publication(round_: Round) -> bool:
    """Whether it is public, with a protocol or results that the latest dump lacks."""
    return round_.is_public and not documents(round_).keys() <= _files_of_latest_dump()


def _files_of_latest_dump() -> set[str]:
    return set(DumpFile.objects.filter(dump__in=Dump.objects.all()[:1]).values_list("name", flat=True))


def _is_due() -> bool:
    """Once a night from the first vote that counts, and as soon as a round's results may be shown."""
    last = Dump.objects.values_list("cutoff", flat=True).first()
    if last is None:
        counted = Vote.objects.filter(eligibility=Eligibility.ELIGIBLE)
        return counted.exists() or ImportedVote.objects.exists() or public_rounds().exists()
    if last < _last_nightly_hour() or is_in_the_future(last):
        return True
    closings = {
        document_name("closing", token) for token in finished_rounds().values_list("token", flat=True)
    }
    return not closings <= _files_of_latest_dump()


def _last_nightly_hour() -> datetime:
    now = timezone.now()
    today = now.replace(hour=settings.ARENA_PUBLISH_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """In the data folder, where the next publication finds what a killed one left."""
    parent = settings.ARENA_DATA_DIR / "run" / "publishing"
    shutil.rmtree(parent, ignore_errors=True)
    parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=parent) as scratch:
        yield Path(scratch)


def _catch_up() -> None:
    """Before publishing, whose retention rule may erase the votes that this needs."""
    if behind := snapshots_behind():
        with _scratch_folder() as folder:
            catch_up(behind, folder)


def _examine(folder: Path, parameters: Parameters, left_out: dict[str, int]) -> dict[str, bytes]:
    """Write audit.json and margins.json, and return the tallies, all from one reading of the files."""
    dataset = load_dataset(folder / BATTLES_FILE, folder / VOTES_FILE, details=True)
    audit = replace(audit_dataset(dataset, parameters), left_out=dict(sorted(left_out.items())))
    write_document(folder / AUDIT_FILE, audit)
    write_margins(folder, compute_margins(dataset))
    return pack_tallies(count_tallies(dataset))


def _publish() -> Snapshot:
    store.remove_abandoned_uploads()
    remove_loose_files()
    for round_ in public_rounds():
        tell_authors(round_)  # in case a close or a release was cut short
    parameters = site_parameters()
    with _scratch_folder() as folder:
        export = export_files(folder)
        export.weighing.store()
        settle_open_rounds(export.weighing.weight_of, export.weighing.vacated)
        rated = compute_files(
            folder / BATTLES_FILE, folder / VOTES_FILE, folder / LEADERBOARD_FILE, parameters
        )
        tallies = _examine(folder, parameters, export.left_out)
        write_manifest(
            folder,
            cutoff=export.cutoff,
            licence=settings.ARENA_DATA_LICENCE,
            parameters=parameters,
            left_out=export.left_out,
            notice=DEMO_NOTICE if settings.ARENA_DEMO else None,
            sources=export.sources,
        )
        dump, files = store.upload(folder, export.cutoff)
        leaderboard, audit = ((folder / name).read_bytes() for name in (LEADERBOARD_FILE, AUDIT_FILE))
        margins = zlib.compress((folder / MARGINS_FILE).read_bytes())
    with transaction.atomic():
        store.record(dump, files)
        hand_over_priorities(rated)
        snapshot = Snapshot.objects.create(
            dump=dump, leaderboard_bytes=leaderboard, audit_bytes=audit, margins_bytes=margins
        )
        record_timelines(snapshot)
        record_tallies(snapshot, tallies)
    apply_retention()
    return snapshot
