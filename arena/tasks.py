from celery import shared_task
from django.contrib.sessions.models import Session
from django.utils import timezone

from battles.job_runs import Job, recorded_run


@shared_task
def clear_sessions() -> None:
    with recorded_run(Job.CLEAR_SESSIONS) as run:
        deleted, _ = Session.objects.filter(expire_date__lt=timezone.now()).delete()
        run.did_work = deleted > 0
