from celery import shared_task

from battles.job_runs import Job, recorded_run
from remote.errands import work_through_errands


@shared_task
def run_errands() -> None:
    with recorded_run(Job.ERRANDS) as run:
        run.did_work = work_through_errands()
