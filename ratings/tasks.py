from celery import shared_task

from ratings.publishing import publish_if_due


@shared_task
def publish_nightly() -> None:
    publish_if_due()
