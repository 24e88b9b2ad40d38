"""The record of each background job's last run. A run holds a lock of its own, which shows that it lives."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

from django.db import Error, connection
from django.utils import timezone

from battles.models import JobRun
from infra.clock import is_in_the_future
from infra.database import escape_unstorable
from infra.locks import life_lock
from infra.redaction import redact

logger = logging.getLogger(__name__)
Job, Outcome = JobRun.Job, JobRun.Outcome
KEPT_CHARACTERS = 10_000
KILLED = "Its process ended, or lost the database, before the run did."


@dataclass
class Run:
    did_work: bool = True


@dataclass(frozen=True)
class JobStatus:
    job: JobRun.Job
    runs: list[JobRun]  # newest first

    def _last(self, *outcomes: str) -> JobRun | None:
        return next((run for run in self.runs if run.outcome in outcomes), None)

    @property
    def last_run(self) -> JobRun | None:
        """The one under way, or else the last that had work to do."""
        return self._last(Outcome.RUNNING) or self._last(Outcome.DONE, Outcome.FAILED, Outcome.KILLED)

    @property
    def last_success(self) -> JobRun | None:
        return self._last(Outcome.DONE)

    @property
    def last_error(self) -> JobRun | None:
        return self._last(Outcome.FAILED, Outcome.KILLED)

    @property
    def last_scheduled(self) -> JobRun | None:
        return next((run for run in self.runs if not run.by_hand), None)

    @property
    def is_failing(self) -> bool:
        """Until a later run has done the work, or the schedule has found none left of its own."""
        if not (error := self.last_error) or not error.ended_at:
            return False
        later = [run for run in self.runs if run.pk > error.pk]
        if not is_in_the_future(error.ended_at):
            later = [run for run in later if run.started_at >= error.ended_at]
        since = [run.outcome for run in later]
        # A sweep is idle, too, when it finds that a second try is under way.
        return Outcome.DONE not in since and (error.by_hand or since[-1:] != [Outcome.IDLE])


def job_statuses() -> list[JobStatus]:
    _mark_killed_runs()
    runs = list(JobRun.objects.order_by("-id"))
    return [JobStatus(job, [run for run in runs if run.job == job]) for job in Job]


@contextmanager
def recorded_run(job: JobRun.Job, *, by_hand: bool = False) -> Iterator[Run]:
    _mark_killed_runs()
    row, run = JobRun(job=job, by_hand=by_hand), Run()
    with _life_lock(row):
        row.save()
        try:
            yield run
        except Exception as error:
            row.error = _storable("".join(traceback.format_exception_only(error)))[:KEPT_CHARACTERS]
            row.traceback = _storable("".join(traceback.format_exception(error)))[-KEPT_CHARACTERS:]
            with suppress(Error):  # without the database, it will be found as killed
                if not connection.is_usable():
                    connection.close()
                _end(row, Outcome.FAILED)
            raise
        _end(row, Outcome.DONE if run.did_work else Outcome.IDLE)


def _life_lock(row: JobRun) -> AbstractContextManager[bool]:
    return life_lock(f"run-{row.token}")


def _end(row: JobRun, outcome: JobRun.Outcome) -> None:
    row.outcome, row.ended_at = outcome, timezone.now()
    row.save()
    _forget_earlier(row, outcome)
    if outcome != Outcome.IDLE:
        facts = {"job": row.job, "outcome": outcome, "seconds": row.seconds}
        logger.info("Job %(job)s: %(outcome)s after %(seconds).1f s.", facts, extra=facts)


def _mark_killed_runs() -> None:
    running = JobRun.objects.filter(outcome=Outcome.RUNNING)
    for row in running.order_by("id"):
        with _life_lock(row) as free:
            # A run that has ended meanwhile wrote its outcome before it let go of the lock.
            killed = {"outcome": Outcome.KILLED, "error": KILLED, "ended_at": timezone.now()}
            if free and running.filter(pk=row.pk).update(**killed):
                _forget_earlier(row, Outcome.KILLED)
                logger.error("Job %s was killed.", row.job, extra={"job": row.job, "outcome": Outcome.KILLED})


def _forget_earlier(row: JobRun, outcome: JobRun.Outcome) -> None:
    JobRun.objects.filter(job=row.job, outcome=outcome, pk__lt=row.pk).delete()


def _storable(text: str) -> str:
    return escape_unstorable(redact(text)).strip()
