"""The Celery application: `celery -A arena worker` and `celery -A arena beat`."""

import os
import sys
import time
from typing import Any

from celery import Celery, signals
from django.conf import settings

from arena.health import give_pulse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "arena.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")  # Django's load every view. Ours are run below.

app = Celery("arena", broker=settings.CELERY_BROKER_URL)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()


@signals.setup_logging.connect
def keep_djangos_logging(**kwargs: Any) -> None:
    """Celery leaves the logs alone as soon as this signal has a receiver."""


@signals.worker_init.connect
@signals.beat_init.connect
def refuse_a_bad_start(**kwargs: Any) -> None:
    from arena.checks import reasons_not_to_start  # needs the apps, which Celery has loaded by now

    if reasons := reasons_not_to_start(migrated=True):
        sys.exit(f"arena: {reasons}")


@signals.before_task_publish.connect
def note_when_sent(headers: dict[str, Any], **kwargs: Any) -> None:
    headers["sent_at"] = time.time()  # for the age of the queue


@signals.heartbeat_sent.connect
def show_that_the_worker_lives(**kwargs: Any) -> None:
    give_pulse("worker")


@signals.beat_init.connect
def show_that_beat_lives(**kwargs: Any) -> None:
    give_pulse("beat")
    signals.after_task_publish.connect(lambda **_: give_pulse("beat"), weak=False)
