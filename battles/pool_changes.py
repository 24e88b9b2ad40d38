"""What has changed in the pool since some earlier look at it."""

from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from battles.models.pool_changes import MOST_LISTED, PoolChange
from infra.turns import delete_in_turns

LONGEST_LOG = 5000


class Mark(NamedTuple):
    """The log at one moment. The newest id would not do alone, as PostgreSQL may commit a lower one later."""

    oldest: int
    newest: int
    entries: int
    day: int = 0  # so that no mark outlasts a change that passed the log by, such as one in plain SQL


class Changes(NamedTuple):
    prompts: set[int]
    battles: set[int]


def current_mark() -> Mark:
    return _mark_of(PoolChange.objects.all())


def changes_since(mark: Mark) -> Changes | None:
    """None if they cannot be listed."""
    later = list(PoolChange.objects.filter(pk__gt=mark.newest).values_list("prompt", "battle"))
    # Asked last, so that it also notices a sweep that shortens the log just now.
    if not mark.entries or _mark_of(PoolChange.objects.filter(pk__lte=mark.newest)) != mark:
        return None
    changed = set(later)
    if len(changed) > MOST_LISTED or (None, None) in changed:
        return None
    prompts = {prompt for prompt, _ in changed if prompt}
    battles = {battle for _, battle in changed if battle}
    return Changes(prompts, battles)


def shorten_change_log() -> bool:
    """Whether it was too long. The oldest entries go first, and the newest stays, so no mark ever recurs."""
    mark = current_mark()
    if mark.entries <= LONGEST_LOG:
        return False
    delete_in_turns(PoolChange.objects.filter(pk__lt=mark.newest).order_by("pk"))
    return True


def _mark_of(entries: QuerySet[PoolChange]) -> Mark:
    log = entries.aggregate(oldest=Min("pk", default=0), newest=Max("pk", default=0), entries=Count("pk"))
    return Mark(**log, day=timezone.now().toordinal())
