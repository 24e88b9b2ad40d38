from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO

from django.core.files.storage import Storage

from humaneval_ratings.errors import EngineError


class StoreError(EngineError, OSError):
    """The store is out of reach, or refuses. A missing file is a FileNotFoundError."""


class FileStore(Storage, ABC):
    """What the arena needs beyond Django's storage interface."""

    @abstractmethod
    def open_part(self, name: str, start: int, stop: int) -> AbstractContextManager[IO[bytes]]:
        """A stream that begins at `start`, and reaches `stop` if the file does."""

    @abstractmethod
    def names(self) -> Iterator[str]:
        """Of every stored file."""
