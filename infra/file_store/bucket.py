"""Needs the s3 extra. Only the settings name this module."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from infra.file_store.base import FileStore, StoreError


class BucketStore(S3Storage, FileStore):  # type: ignore[misc]
    client_config = Config(
        connect_timeout=3,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 2},
        # Many S3-compatible stores refuse the checksums that Amazon's client adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    # One request stores a file whole or not at all. A killed multipart upload leaves parts that no one sees.
    transfer_config = TransferConfig(multipart_threshold=4 * 2**30, use_threads=False)
    # Without a type, x.gz would be labelled as an encoding of x, which proxies may undo.
    object_parameters = {"ContentType": "application/octet-stream"}
    max_memory_size = 8 * 2**20  # a larger file is opened through the disk

    @contextmanager
    def open_part(self, name: str, start: int, stop: int) -> Iterator[IO[bytes]]:
        with self._plain_errors():
            reply = self.bucket.Object(self._normalize_name(name)).get(Range=f"bytes={start}-{stop - 1}")
            with closing(reply["Body"]) as body:
                yield body

    def names(self) -> Iterator[str]:
        prefix = self._normalize_name("")
        with self._plain_errors():
            for stored in self.bucket.objects.filter(Prefix=prefix):
                yield stored.key.removeprefix(prefix)

    def _open(self, name: str, mode: str = "rb") -> Any:
        with self._plain_errors():
            return super()._open(name, mode)

    def _save(self, name: str, content: Any) -> str:
        with self._plain_errors():
            return str(super()._save(name, content))

    def delete(self, name: str) -> None:
        with self._plain_errors():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._plain_errors():
            return bool(super().exists(name))

    def size(self, name: str) -> int:
        with self._plain_errors():
            return int(super().size(name))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """Callers handle a bucket's failures as they do a disk's."""
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response.get("Error", {}).get("Code") == "NoSuchKey":
                raise FileNotFoundError(str(error)) from error
            raise StoreError(
                f"The bucket {self.bucket_name} cannot be used ({error}). Check the ARENA_S3_ settings."
            ) from error
