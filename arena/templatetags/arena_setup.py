"""What an arena still needs before it has a leaderboard."""

from django import template

from arena.first_admin import setup_token
from battles.job_runs import job_statuses
from battles.models import Output, Prompt
from battles.pool import playable_prompts, votes_allowed_per_voter
from battles.visibility import outputs_for
from dumps.models import Dump
from infra.admin_pages import acting_user
from voting.models import Eligibility
from voting.qualification import trouble_qualifying
from voting.visibility import reports_for, votes_for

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
        "submitted": Prompt.objects.filter(status=Prompt.Status.SUBMITTED).count(),
        "held": outputs_for(user).filter(status=Output.Status.HELD).count(),
        "reports": reports_for(user).filter(closed_at=None).count(),
        "dump": Dump.objects.first(),
        "trouble_qualifying": trouble_qualifying(),
        "failing_jobs": [status.job.label for status in job_statuses() if status.is_failing],
    }
