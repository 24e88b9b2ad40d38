from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage

from infra.file_store.base import FileStore, StoreError


class FolderStore(FileSystemStorage, FileStore):
    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        with self._explaining():
            return super().save(name, content, max_length)

    def delete(self, name: str) -> None:
        with self._explaining():
            super().delete(name)

    def size(self, name: str) -> int:
        with self._explaining():
            return super().size(name)

    @contextmanager
    def open_part(self, name: str, start: int, stop: int) -> Iterator[IO[bytes]]:
        with self._explaining():
            file = self.open(name)
        with file:
            file.seek(start)
            yield file

    def names(self) -> Iterator[str]:
        root = Path(self.location)
        return (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StoreError(
                f"The folder {self.location} cannot be used ({error}). Check its permissions and free space."
            ) from error
