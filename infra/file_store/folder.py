from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files.storage import FileSystemStorage

from infra.file_store.base import FileStore


class FolderStore(FileSystemStorage, FileStore):
    @contextmanager
    def open_part(self, name: str, start: int, stop: int) -> Iterator[IO[bytes]]:
        with self.open(name) as file:
            file.seek(start)
            yield file

    def names(self) -> Iterator[str]:
        root = Path(self.location)
        return (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
