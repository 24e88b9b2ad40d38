"""The nightly job: weigh and export one cut, rate it from the files, then show dump and snapshot together."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp

from django.conf import settings
from django.utils import timezone

from battles.media.leftovers import remove_loose_files
from battles.models import Round
from battles.visibility import finished_rounds, public_rounds, unreleased_rounds
from dumps import store
from dumps.export import export_files
from dumps.models import Dump, DumpFile, ImportedVote
from dumps.retention import apply_retention
from dumps.weighing import weigh_votes
from infra.clock import is_in_the_future
from infra.large_files import flushing, remove_gradually
from infra.locks import job_lock
from infra.turns import turn
from ratings.catching_up import catch_up, snapshots_behind
from ratings.models import Snapshot
from ratings.pieces import erase_unserved_pieces, store_pieces
from ratings.priorities import hand_over_priorities
from ratings.rating import rate_export
from ratings.tallies import record_tallies
from ratings.timelines import record_timelines
from rounds.closing import finish_closing, settle_open_rounds, settle_places
from rounds.protocol import document_name, documents
from rounds.watching import mail_organisers, watch_rounds
from voting.models import Eligibility, Vote
from voting.quality.applying import Weighing
from voting.showings import tell_authors

Say = Callable[[str], None]
STAGES = ("Closing rounds", "Weighing and exporting the votes", "Rating", "Storing the dump")


def _quietly(stage: str) -> None:
    pass


def publish(say: Say = _quietly) -> Snapshot:
    """Publish now, after any publication that is already running. `say` is told each of the STAGES."""
    with job_lock("publish", wait=True):
        say(STAGES[0])
        _prepare()
        return _publish(say)


def weigh() -> int:
    """Renew the assessments and the rounds' places, and publish nothing. Returns how many were assessed."""
    with job_lock("publish", wait=True):
        _settle_private_rounds()
        weighing = weigh_votes()
        _apply(weighing)
    return len(weighing.assessments)


def _apply(weighing: Weighing) -> None:
    weighing.store()
    settle_open_rounds(weighing.weight_of, weighing.vacated)


def publish_if_due() -> Snapshot | None:
    with job_lock("publish", wait=False) as held:
        if not held:
            return None
        _prepare()
        return _publish() if _is_due() else None


def _prepare() -> None:
    watch_rounds(weigh_votes)
    finish_closing_rounds()
    mail_organisers()
    _catch_up()


def finish_closing_rounds() -> None:
    for round_ in Round.objects.filter(state=Round.State.CLOSING):
        weighing = weigh_votes(round_)
        if not round_.is_public:
            weighing.store_private(round_)
        finish_closing(round_, weighing.weight_of)


def _settle_private_rounds() -> None:
    """Each is weighed by itself, so that it moves no public weight, nor one of another that is released."""
    for round_ in unreleased_rounds().filter(state=Round.State.OPEN):
        weighing = weigh_votes(round_)
        weighing.store_private(round_)
        settle_places(round_, weighing.weight_of, weighing.vacated)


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


def next_nightly_hour() -> datetime:
    return _last_nightly_hour() + timedelta(days=1)


def _last_nightly_hour() -> datetime:
    now = timezone.now()
    today = now.replace(hour=settings.ARENA_PUBLISH_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """In the data folder, where the next publication finds what a killed one left."""
    parent = settings.ARENA_DATA_DIR / "run" / "publishing"
    remove_gradually(parent)
    parent.mkdir(exist_ok=True)
    scratch = Path(mkdtemp(dir=parent))
    try:
        with flushing(scratch):
            yield scratch
    finally:
        remove_gradually(scratch)


def _catch_up() -> None:
    if behind := snapshots_behind():
        with _scratch_folder() as folder:
            catch_up(behind, folder)


def _publish(say: Say = _quietly) -> Snapshot:
    say(STAGES[1])
    store.remove_abandoned_uploads()
    erase_unserved_pieces()
    remove_loose_files()
    for round_ in public_rounds():
        tell_authors(round_)  # in case a close or a release was cut short
    _settle_private_rounds()
    with _scratch_folder() as folder, ThreadPoolExecutor(1) as beside:
        compressor = store.Compressor(beside)
        export = export_files(folder, written=compressor.start)
        say(STAGES[2])
        rated = rate_export(
            folder, export, licence=settings.ARENA_DATA_LICENCE, meanwhile=lambda: _apply(export.weighing)
        )
        say(STAGES[3])
        dump, files = store.upload(folder, export.cutoff, compressor.results())
    margins = zlib.compress(rated.margins_bytes)
    store_pieces(dump.folder, rated.index, rated.results)
    with turn():
        store.record(dump, files)
        hand_over_priorities(rated.leaderboard)
        snapshot = Snapshot.objects.create(
            dump=dump,
            leaderboard_bytes=rated.leaderboard_bytes,
            audit_bytes=rated.audit_bytes,
            margins_bytes=margins,
        )
        record_timelines(snapshot)
        record_tallies(snapshot, rated.tallies)
    apply_retention(spared=[each.dump_id for each in snapshots_behind()])
    erase_unserved_pieces()
    return snapshot
