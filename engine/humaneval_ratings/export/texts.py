"""Looking up a dump's prompts and outputs by id. Only their places are kept in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from msgspec import json

from ..reading import Text, existing_copies, read_texts
from ..records import Output


@contextmanager
def texts_by_id(folder: Path, name: str, kind: type[Text]) -> Iterator[Callable[[str | None], Text | None]]:
    """Nothing is found if the file is not there. It is copied first, as a gzipped one cannot be searched."""
    decoder = json.Decoder(kind)
    places: dict[str | None, int] = {}
    with TemporaryFile() as copy:
        for path in existing_copies(folder, name)[:1]:
            for text in read_texts(path, kind):
                places[text.output_id if isinstance(text, Output) else text.prompt_id] = copy.tell()
                copy.write(json.encode(text) + b"\n")

        def find(id_: str | None) -> Text | None:
            if id_ not in places:
                return None
            copy.seek(places[id_])
            return decoder.decode(copy.readline())

        yield find
