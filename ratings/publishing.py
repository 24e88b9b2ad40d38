"""The nightly job: weigh and export one cut, rate it from the files, then show dump and snapshot together."""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from battles.locks import job_lock
from dumps import store
from dumps.export import export_files
from dumps.models import Dump, ImportedVote
from humaneval_ratings.audit import audit_folder
from humaneval_ratings.leaderboard import Parameters, Resample
from humaneval_ratings.manifest import write_manifest
from humaneval_ratings.records import AUDIT_FILE, BATTLES_FILE, LEADERBOARD_FILE, VOTES_FILE
from ratings.models import Snapshot
from voting.models import Eligibility, Vote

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
        return _publish()


def publish_if_due() -> Snapshot | None:
    """Publish unless there is a dump since the last nightly hour, or no vote has ever counted."""
    with job_lock("publish", wait=False) as held:
        due = held and not Dump.objects.filter(cutoff__gte=_last_nightly_hour()).exists()
        if due and (
            Vote.objects.filter(eligibility=Eligibility.ELIGIBLE).exists() or ImportedVote.objects.exists()
        ):
            return _publish()
    return None


def _last_nightly_hour() -> datetime:
    now = timezone.now()
    today = now.replace(hour=settings.ARENA_PUBLISH_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


def _publish() -> Snapshot:
    from humaneval_ratings.compute import compute_files  # web processes never need NumPy

    store.remove_abandoned_uploads()
    parameters = site_parameters()
    with TemporaryDirectory(prefix="arena-publish-") as scratch:
        folder = Path(scratch)
        export = export_files(folder)
        export.weighing.store()
        compute_files(folder / BATTLES_FILE, folder / VOTES_FILE, folder / LEADERBOARD_FILE, parameters)
        audit_folder(folder)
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
    with transaction.atomic():
        store.record(dump, files)
        return Snapshot.objects.create(dump=dump, leaderboard_bytes=leaderboard, audit_bytes=audit)
