"""Looking up a dump's prompts and outputs by id. Only their places are kept in memory."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

import msgspec

from ..errors import InputError
from ..files import open_bytes
from ..reading import existing_copies
from ..records import Output, Prompt

Text = TypeVar("Text", Prompt, Output)
MAX_TEXT_BYTES = 64 << 20


@contextmanager
def texts_by_id(folder: Path, name: str, kind: type[Text]) -> Iterator[Callable[[str | None], Text | None]]:
    """Nothing is found if the file is not there. It is copied first, as a gzipped one cannot be searched."""
    decoder = msgspec.json.Decoder(kind)
    places: dict[str | None, int] = {}
    with TemporaryFile() as copy:
        for path in existing_copies(folder, name)[:1]:
            for number, line in _lines(path):
                try:
                    text = decoder.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise InputError.at(path, number, str(error).replace("`$.", "`")) from None
                places[text.output_id if isinstance(text, Output) else text.prompt_id] = copy.tell()
                copy.write(line + b"\n")

        def find(id_: str | None) -> Text | None:
            if id_ not in places:
                return None
            copy.seek(places[id_])
            return decoder.decode(copy.readline())

        yield find


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with open_bytes(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_TEXT_BYTES + 1), b""), start=1):
            if len(line) > MAX_TEXT_BYTES:
                raise InputError.at(path, number, f"the line is over the limit of {MAX_TEXT_BYTES:,} bytes")
            if content := line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, content
