"""Logs and metrics."""

import logging

from django.core.exceptions import ImproperlyConfigured

from arena.environment import choice, text

ARENA_METRICS_TOKEN = text("ARENA_METRICS_TOKEN")
if 0 < len(ARENA_METRICS_TOKEN) < 16:
    raise ImproperlyConfigured("ARENA_METRICS_TOKEN needs 16 characters or more. Try `openssl rand -hex 32`.")

ARENA_LOG_FORMAT = choice("ARENA_LOG_FORMAT", "json" if text("DATABASE_URL") else "text", ("json", "text"))
_LEVEL = choice("ARENA_LOG_LEVEL", "warning", ("info", "warning", "error")).upper()
# At "info" these would write several lines for every sweep or model call.
_CHATTY = ("celery.app.trace", "celery.beat", "celery.worker.strategy", "httpx2")

logging.captureWarnings(True)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "arena.logs.JsonLines"},
        "text": {"()": "arena.logs.TextLines", "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": ARENA_LOG_FORMAT, "level": _LEVEL}
    },
    "root": {"handlers": ["console"], "level": _LEVEL},
    "loggers": {
        "django": {"handlers": []},
        "gunicorn.error": {"handlers": [], "propagate": True, "level": _LEVEL},
        **{name: {"level": "WARNING"} for name in _CHATTY},
    },
}
