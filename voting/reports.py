"""Curators' decisions about voters' reports."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from battles.models import Output, Prompt
from battles.review import decide_prompts, review_outputs
from voting.models import GoldTask, Report


def close_reports(reports: QuerySet[Report], by: User, outcome: str = Report.Outcome.DISMISSED) -> int:
    return reports.filter(closed_at=None).update(closed_at=timezone.now(), closed_by=by, outcome=outcome)


@transaction.atomic
def uphold_reports(reports: QuerySet[Report], by: User) -> int:
    """One that is closed already stays as it was decided."""
    reports = Report.objects.filter(pk__in=list(reports.filter(closed_at=None).values_list("pk", flat=True)))
    review_outputs(Output.objects.filter(pk__in=reports.values("output")), show=False)
    prompts = Prompt.objects.filter(pk__in=reports.filter(output=None).values("showing__prompt"))
    # Readers may see what is retired, so a rejected one stays as it is.
    decide_prompts(prompts.exclude(status=Prompt.Status.REJECTED), Prompt.Status.RETIRED, by)
    GoldTask.objects.filter(battle__prompt__in=prompts).update(active=False)
    return close_reports(reports, by, Report.Outcome.UPHELD)


def close_reports_on_erased_texts(by: User, **signal: object) -> None:
    """Runs after every takedown."""
    erased = Q(output__status=Output.Status.TAKEN_DOWN) | Q(showing__prompt__status=Prompt.Status.TAKEN_DOWN)
    close_reports(Report.objects.filter(erased), by, Report.Outcome.TAKEN_DOWN)
