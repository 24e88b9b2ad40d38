from celery import shared_task

from battles.job_runs import Job, recorded_run
from ratings.publishing import publish_if_due


@shared_task
def publish_nightly() -> None:
    with recorded_run(Job.PUBLISH) as run:
        run.did_work = publish_if_due() is not None
