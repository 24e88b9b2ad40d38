"""Working through the generation jobs that admins have ordered."""

import logging

from django.db.models import QuerySet
from django.utils import timezone

from battles.generation.allowance import Allowance
from battles.generation.filling import ModelBusy, Totals, fill
from battles.generation.missing import Order, reachable_models
from battles.models import GenerationJob
from infra.locks import job_lock

logger = logging.getLogger(__name__)
State = GenerationJob.State


def unfinished_jobs() -> QuerySet[GenerationJob]:
    return GenerationJob.objects.filter(state__in=GenerationJob.UNFINISHED)


def work_through_jobs() -> None:
    """One job at a time, so that jobs never take more than one worker from the other tasks."""
    with job_lock("generation-jobs", wait=False) as held:
        last = 0
        while held and (job := unfinished_jobs().filter(pk__gt=last).order_by("pk").first()):
            last = job.pk
            try:
                _run(job)
            except ModelBusy:
                continue  # a later sweep comes back to it
            except Exception:  # left unfinished, it would pay for the same calls at every sweep
                logger.exception("%s failed.", job)
                report = "An unexpected error occurred; the worker's log has it."
                unfinished_jobs().filter(pk=job.pk).update(state=State.INCOMPLETE, report=report)


def stop_jobs(jobs: QuerySet[GenerationJob]) -> int:
    return unfinished_jobs().filter(pk__in=jobs).update(state=State.STOPPED)


def restart_jobs(jobs: QuerySet[GenerationJob]) -> int:
    """Try again for what is missing, with the whole budget and deadline afresh."""
    finished = jobs.exclude(state__in=GenerationJob.UNFINISHED)
    return finished.update(state=State.WAITING, started_at=None, stored=0, missing=None, tokens=0, report="")


def _run(job: GenerationJob) -> None:
    started = job.started_at or timezone.now()
    seconds = job.minutes * 60 - (timezone.now() - started).total_seconds() if job.minutes else None
    allowance = Allowance(seconds, job.token_budget, spent=job.tokens)
    order = Order(list(reachable_models().filter(pk__in=job.contestants.all())), job.settings, job.prompt_set)
    # This stops matching once the job is restarted, so a run that is winding down cannot overwrite that.
    ours = GenerationJob.objects.filter(pk=job.pk, started_at=started)
    begun = False

    def watch(tally: Totals) -> None:
        nonlocal begun
        if not begun:
            begun = True
            unfinished_jobs().filter(pk=job.pk).update(state=State.RUNNING, started_at=started)
        ours.update(
            stored=job.stored + tally.stored,
            missing=tally.missing,
            tokens=tally.tokens,
            report="\n".join(tally.remarks()),
        )
        if not ours.filter(state=State.RUNNING).exists():
            allowance.call_off()

    tally = fill(order, allowance, watch)
    watch(tally)
    ours.filter(state=State.RUNNING).update(state=State.INCOMPLETE if tally.missing else State.DONE)
