"""What an arena still needs before it has a leaderboard."""

from django import template
from django.contrib.auth.models import User
from django.urls import reverse

from arena.first_admin import setup_token
from battles.job_runs import job_statuses
from battles.models import Output, Prompt
from battles.pool import playable_prompts, votes_allowed_per_voter
from battles.visibility import outputs_for
from dumps.models import Dump
from infra.admin_pages import acting_user
from voting.gold.serving import stalled_tasks
from voting.models import Eligibility
from voting.qualification import trouble_qualifying
from voting.visibility import gold_tasks_for, reports_for, votes_for

register = template.Library()


@register.simple_tag
def needs_admin() -> bool:
    return setup_token() is not None


@register.inclusion_tag("admin/overview.html", takes_context=True)
def arena_overview(context: template.Context) -> dict[str, object]:
    user = acting_user(context["request"])
    return {
        "has_prompts": Prompt.objects.exists(),
        "has_outputs": outputs_for(user).exists(),
        "approved": playable_prompts().count(),
        "allowed": votes_allowed_per_voter(),
        "counted": votes_for(user).filter(eligibility=Eligibility.ELIGIBLE).count(),
        "perms": context["perms"],
        "waiting": _waiting_for(user),
        "stalled_gold": (stalled_tasks() & gold_tasks_for(user)).count(),
        "dump": Dump.objects.first(),
        "trouble_qualifying": trouble_qualifying(),
        "failing_jobs": [status.job.label for status in job_statuses() if status.is_failing],
    }


def _waiting_for(user: User) -> list[tuple[str, int, str]]:
    """Of each kind that they can open: the address of its list, how many there are, and what they are."""
    kinds = [
        (
            "battles",
            "prompt",
            "status__exact=submitted",
            "prompt",
            Prompt.objects.filter(status=Prompt.Status.SUBMITTED),
        ),
        (
            "battles",
            "output",
            "status__exact=held",
            "held output",
            outputs_for(user).filter(status=Output.Status.HELD),
        ),
        ("voting", "report", "state=open", "report", reports_for(user).filter(closed_at=None)),
    ]
    waiting = [
        (f"{reverse(f'admin:{app}_{table}_changelist')}?{query}", rows.count(), noun)
        for app, table, query, noun, rows in kinds
        if user.has_perm(f"{app}.view_{table}")
    ]
    return waiting if any(count for _, count, _ in waiting) else []
