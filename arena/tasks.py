import logging

from celery import shared_task
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.utils import timezone

from arena.backup.making import remove_killed_backup
from arena.workspace.figures import recount_if_due
from battles.job_runs import Job, recorded_run
from battles.media.leftovers import remove_loose_files
from battles.pool_changes import shorten_change_log
from battles.staging.finishing import finish_abandoned_changes
from dumps.history_staging import clear_after_killed_imports
from infra.clock import is_in_the_future
from infra.turns import delete_in_turns
from rounds.opening import clear_after_killed_openings
from voting.guests import clear_idle_guests

logger = logging.getLogger(__name__)
LAST_SEEN = "the time when the clock was last read"


@shared_task
def clear_sessions() -> None:
    with recorded_run(Job.CLEAR_SESSIONS) as run:
        deleted = delete_in_turns(Session.objects.filter(expire_date__lt=timezone.now()))
        run.did_work = deleted > 0


@shared_task
def clear_up() -> None:
    with recorded_run(Job.CLEAR_UP) as run:
        chores = (
            finish_abandoned_changes,
            remove_loose_files,
            remove_killed_backup,
            _forget_limits_from_the_future,
            clear_idle_guests,
            clear_after_killed_imports,
            clear_after_killed_openings,
            shorten_change_log,
        )
        worked = [chore() for chore in chores]
        run.did_work = any(worked)


@shared_task
def count_figures() -> None:
    with recorded_run(Job.COUNT_FIGURES) as run:
        run.did_work = recount_if_due()


def _forget_limits_from_the_future() -> bool:
    """Sign-ins that were counted under a clock that ran ahead would lock people out until it caught up."""
    set_back = is_in_the_future(cache.get(LAST_SEEN, timezone.now()))
    if set_back:
        logger.warning("The clock has been set back.")
        cache.clear()
    cache.set(LAST_SEEN, timezone.now(), timeout=None)
    return set_back
