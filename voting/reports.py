"""Curators' decisions about voters' reports."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Output, Prompt
from battles.review import decide_prompts, review_outputs
from voting.models import GoldTask, Report


def close_reports(reports: QuerySet[Report], by: User) -> int:
    return reports.filter(closed_at=None).update(closed_at=timezone.now(), closed_by=by)


@transaction.atomic
def uphold_reports(reports: QuerySet[Report], by: User) -> int:
    review_outputs(Output.objects.filter(pk__in=reports.values("output")), show=False)
    prompts = Prompt.objects.filter(pk__in=reports.filter(output=None).values("showing__prompt"))
    decide_prompts(prompts, Prompt.Status.RETIRED, by)
    GoldTask.objects.filter(battle__prompt__in=prompts).update(active=False)
    return close_reports(reports, by)
