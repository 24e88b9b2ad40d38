"""Celery and its schedule."""

import re
import ssl
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from arena.environment import number, text
from arena.settings.product import ARENA_DATA_DIR

REDIS_URL = text("REDIS_URL")
_REDIS_ADDRESS = r"rediss?://([^\s/?#]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:(?P<port>\d{1,5}))?(/\d*)?(\?\S*)?"
if REDIS_URL and not (
    (_parts := re.fullmatch(_REDIS_ADDRESS, REDIS_URL)) and int(_parts["port"] or 0) < 2**16
):
    raise ImproperlyConfigured(
        "REDIS_URL must look like redis://host:6379/0 or rediss://:password@host:6380/0."
    )
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_timeout": 2,
        "socket_connect_timeout": 2,
        "max_retries": 0,
        # A sweep makes up for a lost message. Handing messages back to a Redis that is gone kills the worker.
        "ack_emulation": False,
    }
    if REDIS_URL.startswith("rediss:"):
        # Left alone, Celery takes any certificate. With ssl_ options in the address, redis-py's own
        # defaults apply instead, which check it too.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    CELERY_BROKER_TRANSPORT = "arena.folder_queue:Transport"
    _QUEUE = ARENA_DATA_DIR / "run" / "queue"
    _QUEUE.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_QUEUE),
        "data_folder_out": str(_QUEUE),
        "control_folder": str(ARENA_DATA_DIR / "run" / "queue-control"),
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # workers wait for Redis, however long it takes
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "arena.schedule:Scheduler"
CELERY_BEAT_SCHEDULE_FILENAME = str(ARENA_DATA_DIR / "run" / "beat")
# Asking often whether today's dump is missing survives downtime, which a nightly crontab does not.
ARENA_SWEEP_SECONDS = number("ARENA_SWEEP_SECONDS", 60, low=1, high=3600)
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": ARENA_SWEEP_SECONDS, "options": {"expires": ARENA_SWEEP_SECONDS * 5}}
    for task in [
        "ratings.tasks.publish_nightly",
        "battles.tasks.generate",
        "remote.tasks.run_errands",
        "voting.tasks.sweep_questions",
        "voting.tasks.expire_showings",
        "arena.tasks.clear_sessions",
        "arena.tasks.clear_up",
        "arena.tasks.count_figures",
    ]
}
ARENA_JOB_THREADS = number("ARENA_JOB_THREADS", 4, low=2, high=64)
