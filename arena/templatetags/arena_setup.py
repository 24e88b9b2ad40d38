"""What an arena still needs before it has a leaderboard."""

from django import template

from arena.first_admin import setup_token
from battles.job_runs import job_statuses
from battles.models import Output, Prompt
from battles.pool import playable_prompts, votes_allowed_per_voter
from dumps.models import Dump
from voting.models import Eligibility, Report, Vote
from voting.qualification import trouble_qualifying

register = template.Library()


@register.simple_tag
def needs_admin() -> bool:
    return setup_token() is not None


@register.inclusion_tag("admin/overview.html")
def arena_overview() -> dict[str, object]:
    return {
        "has_prompts": Prompt.objects.exists(),
        "has_outputs": Output.objects.exists(),
        "approved": playable_prompts().count(),
        "allowed": votes_allowed_per_voter(),
        "counted": Vote.objects.filter(eligibility=Eligibility.ELIGIBLE).count(),
        "submitted": Prompt.objects.filter(status=Prompt.Status.SUBMITTED).count(),
        "held": Output.objects.filter(
            status=Output.Status.HELD, prompt__origin=Prompt.Origin.CURATED
        ).count(),
        "reports": Report.objects.filter(closed_at=None).count(),
        "dump": Dump.objects.first(),
        "trouble_qualifying": trouble_qualifying(),
        "failing_jobs": [status.job.label for status in job_statuses() if status.is_failing],
    }
