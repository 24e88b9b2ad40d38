"""What the admin's front page tells one member of staff. It links only to what they can open."""

from collections import Counter
from datetime import date, datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Count, Sum
from django.urls import reverse

from arena.workspace.figures import DAYS, figures, is_large
from battles.generation.pacing import paused_endpoints
from battles.job_runs import job_statuses
from battles.models import Battle, Prompt, Round
from battles.pool import playable_prompts
from battles.visibility import failed_calls_for, hidden_rounds, organised_by, outputs_for
from dumps.models import Dump
from infra.admin_pages import STAFF_PAGES
from ratings.publishing import next_nightly_hour
from remote.models import Errand
from voting.gold.serving import stalled_tasks
from voting.qualification import trouble_qualifying
from voting.reviewing import queues_for
from voting.visibility import gold_tasks_for

ROUNDS_LISTED = 10


def front_page(user: User) -> dict[str, object]:
    counted = figures()
    by_day = counted.by_day(set(hidden_rounds(user).values_list("pk", flat=True))) if counted else Counter()
    waiting = [(queue.url, queue.rows.count(), queue.noun) for queue in queues_for(user)]
    return {
        "may_start_study": STAFF_PAGES["study"].allows(user),
        "has_prompts": Prompt.objects.exists(),
        "has_outputs": outputs_for(user).exists(),
        "approved": playable_prompts().count(),
        "figures": counted,
        "counted_at": counted.counted_at if counted and is_large() else None,
        "counted": by_day.total(),
        "bars": _bars(by_day, counted.counted_at) if counted else [],
        "waiting": waiting,
        "jobs": Errand.objects.filter(user=user, kind__in=Errand.WATCHED, state__in=Errand.UNFINISHED),
        "troubles": _troubles(user),
        "nothing_waits": not any(count for _, count, _ in waiting),
        "rounds": _running_rounds(user) if user.has_perm("battles.view_round") else None,
        "dump": Dump.objects.defer("manifest_bytes").first(),
        "next_publication": next_nightly_hour(),
    }


def _bars(by_day: Counter[date | None], until: datetime) -> list[tuple[date, int, str]]:
    """Each day, its votes and its height. Empty if there were none."""
    days = [until.date() - timedelta(days=ago) for ago in reversed(range(DAYS))]
    most = max(by_day[day] for day in days)
    return [(day, by_day[day], f"{100 * by_day[day] / most:.1f}") for day in days] if most else []


def _troubles(user: User) -> list[tuple[str, str | None]]:
    """Each in words, with the address at which to mend it."""
    failing = "; ".join(status.job.label for status in job_statuses() if status.is_failing)
    paused = ", ".join(paused_endpoints().values_list("name", flat=True))
    by_table = [
        ("battles", "jobrun", "Failing", failing),
        ("battles", "endpoint", "Endpoints that are paused", paused),
        ("battles", "generationfailure", "Failed calls to models", failed_calls_for(user).count()),
        (
            "voting",
            "goldtask",
            "Gold tasks that are out of service",
            (stalled_tasks() & gold_tasks_for(user)).count(),
        ),
    ]
    troubles: list[tuple[str, str | None]] = [
        (f"{label}: {found}.", reverse(f"admin:{app}_{table}_changelist"))
        for app, table, label, found in by_table
        if found and user.has_perm(f"{app}.view_{table}")
    ]
    if trouble := trouble_qualifying():
        troubles.append((trouble, None))
    return troubles


def _running_rounds(user: User) -> list[tuple[Round, int, int]]:
    """Each with its places that are taken, and all its places."""
    rounds = organised_by(user).exclude(state=Round.State.CLOSED).defer(*Round.DOCUMENTS)
    listed = []
    for round_ in rounds.order_by("-id")[:ROUNDS_LISTED]:
        battles = Battle.objects.filter(round=round_, round__opened_at__isnull=False).aggregate(
            all=Count("pk"), free=Sum("free_places", default=0)
        )
        places = battles["all"] * round_.votes_per_battle
        listed.append((round_, places - battles["free"], places))
    return listed
