"""Keeping media in Django's file store. Every row has a file of its own, so deleting one harms no other."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from battles.media.encoding import MEGABYTE, encode
from battles.media.leftovers import holding_loose_files, note_loose_files, remove_loose_files
from battles.media.records import Media
from battles.models import Contestant, Output, Prompt
from infra.file_store import file_bytes


def store_media(data: bytes, modality: str, *, for_prompt: bool = False, holder: str = "") -> Media:
    """With a `holder` from `holding_loose_files`, the file is removed again if it never gets a row."""
    media, encoded = encode(data, modality, for_prompt=for_prompt)
    if holder:
        note_loose_files([media.name], holder)
    default_storage.save(media.name, ContentFile(encoded))
    return media


def media_output(
    prompt: Prompt, contestant: Contestant, data: bytes, *, holder: str = "", **fields: Any
) -> Output:
    """An unsaved output, whose file is stored already. Without a holder, the caller must clear it up."""
    media = store_media(data, prompt.category.modality, holder=holder)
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
        """Store the files, and take back those that have no row once the block has ended, or was killed."""
        self._spool.seek(0)
        if self._waiting:
            remove_loose_files()  # an earlier try may have been killed, and the room may be needed
        with holding_loose_files() as holder:
            note_loose_files([media.name for media in self._waiting], holder)
            for media in self._waiting:
                default_storage.save(media.name, ContentFile(self._spool.read(media.size)))
            yield
