"""Letting go of published votes, battles and texts: by the retention rule, or by a withdrawal.

Manifests, ratings and protocols are kept for good.
"""

from collections.abc import Collection
from datetime import date

from django.conf import settings
from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from dumps.models import DATA_FILES, SERVED, Dump, DumpFile
from dumps.store import erase_unserved_files, hold_served_files
from infra.database import batches
from infra.turns import turn

DUMPS_IN_A_TURN = 100


def apply_retention(spared: Collection[int] = ()) -> None:
    """`spared` are the ids of dumps whose files are still needed for now."""
    if settings.ARENA_KEEP_NIGHTS:
        days = {pk: cutoff.date() for pk, cutoff in Dump.objects.values_list("pk", "cutoff")}
        old = DumpFile.objects.filter(DATA_FILES, SERVED, dump__lte=max(days, default=0))
        ending = set(old.values_list("dump", flat=True)) - _kept(days) - set(spared)
        for dumps in batches(sorted(ending), DUMPS_IN_A_TURN):
            with turn():
                hold_served_files()
                old.filter(dump__in=dumps).update(expired_at=timezone.now())
    erase_unserved_files()


def _kept(days: dict[int, date]) -> set[int]:
    # Nights that have a dump, so that neither downtime nor publishing by hand shortens the record.
    # In the order of publication, as a clock that ran ahead may have dated some wrongly.
    newest_first = dict.fromkeys(day for _, day in sorted(days.items(), reverse=True))
    nights = set(list(newest_first)[: settings.ARENA_KEEP_NIGHTS])
    kept = {pk for pk, day in days.items() if day in nights} | {max(days, default=0)}
    if settings.ARENA_KEEP_MONTHLY:
        kept.update({(day.year, day.month): pk for pk, day in sorted(days.items(), reverse=True)}.values())
    if settings.ARENA_KEEP_ROUNDS:
        closings = DumpFile.objects.filter(name__startswith="closing-").order_by().values("name")
        kept.update(closings.annotate(first=Min("dump")).values_list("first", flat=True))
    return kept


def with_copies(files: QuerySet[DumpFile]) -> QuerySet[DumpFile]:
    """The data files among these, and those with the same bytes in any dump. An empty file has no copies."""
    digests = files.filter(size__gt=0).values("sha256")
    return DumpFile.objects.filter(DATA_FILES, Q(pk__in=files.values("pk")) | Q(sha256__in=digests))


def withdraw(files: QuerySet[DumpFile], reason: str) -> bool:
    """Stop serving these bytes in every dump, also in later ones, and return whether they are erased.

    Digests, date and reason stay listed.
    """
    with transaction.atomic():
        hold_served_files()
        # Listed once, as `files` may be chosen by the very fields that change here.
        covered = DumpFile.objects.filter(pk__in=list(with_copies(files).values_list("pk", flat=True)))
        covered.filter(size__gt=0).update(barred=True)
        covered.filter(withdrawn_at=None).update(withdrawn_at=timezone.now(), withdrawal_reason=reason)
    return erase_unserved_files()


def allow_again(files: QuerySet[DumpFile]) -> list[DumpFile]:
    """Let later dumps publish these bytes, and return the files that barred them. Those stay withdrawn."""
    with transaction.atomic():
        hold_served_files()
        barred = with_copies(files).filter(barred=True)
        allowed = list(barred)
        barred.update(barred=False)
    return allowed
