import logging
from typing import Any

from celery import Task, shared_task
from django.db import transaction

from battles.generation.jobs import unfinished_jobs, work_through_jobs
from battles.job_runs import Job, recorded_run

logger = logging.getLogger(__name__)


@shared_task
def generate() -> None:
    with recorded_run(Job.GENERATE) as run:
        run.did_work = unfinished_jobs().exists()
        work_through_jobs()


def wake(task: "Task[Any, None]", *arguments: object) -> None:
    """Tell a worker about work that the database already records. If that fails, a sweep finds it."""

    def send() -> None:
        try:
            task.delay(*arguments)
        except Exception as error:  # each broker has errors of its own
            logger.warning("Could not wake a worker for %s: %s", task.name, error)

    transaction.on_commit(send)
