"""The two log formats. Every line passes through one of them, gunicorn's and Celery's too."""

import logging
from datetime import UTC, datetime
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from infra.redaction import redact

# Libraries attach whole requests and task arguments to their records, so only these are passed on.
EXTRA_FIELDS = ("status_code", "job", "outcome", "seconds")


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class JsonLines(JsonFormatter):
    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: Any) -> None:
        log_data |= {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": redact(record.getMessage()),
        }
        log_data |= {name: getattr(record, name) for name in EXTRA_FIELDS if hasattr(record, name)}
        if exception := message_dict.get("exc_info"):
            log_data["exception"] = redact(exception)
