"""The front page's figures that read every vote or output. A worker counts them for a large arena."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.core.cache import cache
from django.db.models import Count, Max
from django.db.models.functions import TruncDate
from django.utils import timezone

from battles.models import Output
from battles.pool import votes_allowed_per_voter
from voting.models import Eligibility, Vote

DAYS = 30
LARGE = 20_000  # votes or outputs
RECOUNTED_EVERY = timedelta(hours=1)
_KEY = "front page figures 1"


@dataclass(frozen=True)
class Figures:
    """`votes` are the eligible ones, by round and day. Those before the last DAYS have no day."""

    counted_at: datetime
    allowed: int
    votes: dict[tuple[int | None, date | None], int]

    def by_day(self, hidden_rounds: Collection[int]) -> Counter[date | None]:
        totals: Counter[date | None] = Counter()
        for (round_id, day), votes in self.votes.items():
            if round_id not in hidden_rounds:
                totals[day] += votes
        return totals


def is_large() -> bool:
    newest = (
        Vote.objects.aggregate(pk=Max("pk", default=0)),
        Output.objects.aggregate(pk=Max("pk", default=0)),
    )
    return any(each["pk"] > LARGE for each in newest)


def figures() -> Figures | None:
    """None until a worker has first counted a large arena."""
    return cache.get(_KEY) if is_large() else _count()


def recount_if_due() -> bool:
    kept: Figures | None = cache.get(_KEY)
    if not is_large() or (kept and abs(timezone.now() - kept.counted_at) < RECOUNTED_EVERY):
        return False
    cache.set(_KEY, _count(), timeout=None)
    return True


def _count() -> Figures:
    now = timezone.now()
    since = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS - 1)
    eligible = Vote.objects.filter(eligibility=Eligibility.ELIGIBLE)
    recent = eligible.filter(cast_at__gte=since).values_list("showing__round", TruncDate("cast_at"))
    earlier = eligible.filter(cast_at__lt=since).values_list("showing__round")
    votes = {(round_id, day): count for round_id, day, count in recent.annotate(Count("pk"))}
    votes |= {(round_id, None): count for round_id, count in earlier.annotate(Count("pk"))}
    return Figures(now, votes_allowed_per_voter(), votes)
