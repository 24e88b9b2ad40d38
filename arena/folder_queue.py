"""Celery's queue when there is no Redis: a folder, with a file for each message."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

from humaneval_ratings.files import replacing


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that takes the file before it is filled crashes.
        name = f"{time.monotonic_ns() // 10**6}_{uuid.uuid4()}.{queue}.msg"
        with replacing(Path(self.data_folder_out, name)) as scratch:
            scratch.write_text(dumps(payload), "utf-8")


class Transport(filesystem.Transport):
    Channel = Channel
