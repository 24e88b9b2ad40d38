"""Keeping media in Django's file store. Every row has a file of its own, so deleting one harms no other."""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from battles.media.encoding import MEGABYTE, encode
from battles.media.records import Media
from battles.models import Contestant, Output, Prompt
from infra.file_store import file_bytes


def store_media(data: bytes, modality: str, *, for_prompt: bool = False) -> Media:
    media, encoded = encode(data, modality, for_prompt=for_prompt)
    default_storage.save(media.name, ContentFile(encoded))
    return media


def media_output(prompt: Prompt, contestant: Contestant, data: bytes, **fields: Any) -> Output:
    """An unsaved output, whose file is stored already: call `delete_media` if it is never saved."""
    media = store_media(data, prompt.category.modality)
    output = Output(prompt=prompt, contestant=contestant, turns=[], media=media.as_json(), **fields)
    output.derive()
    return output


def read_media(stored: dict[str, Any]) -> tuple[bytes, str]:
    """The file's bytes and content type."""
    media = Media(**stored)
    return b"".join(file_bytes(media.name, 0, media.size)), media.content_type


def delete_media(stored: dict[str, Any]) -> None:
    default_storage.delete(Media(**stored).name)


class Staging:
    """The files of an import that may yet fail. They wait in a nameless file, which leaves no trace."""

    def __init__(self) -> None:
        self._waiting: list[Media] = []
        self._spool = SpooledTemporaryFile(max_size=MEGABYTE)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def add(self, data: bytes, modality: str, *, for_prompt: bool = False) -> Media:
        media, encoded = encode(data, modality, for_prompt=for_prompt)
        self._spool.write(encoded)
        self._waiting.append(media)
        return media

    @contextmanager
    def stored(self) -> Iterator[None]:
        """Store the files, and take them back if the block fails."""
        self._spool.seek(0)
        with ExitStack() as undo:
            for media in self._waiting:
                undo.callback(default_storage.delete, media.name)
                default_storage.save(media.name, ContentFile(self._spool.read(media.size)))
            yield
            undo.pop_all()
