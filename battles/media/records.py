import hashlib
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from humaneval_ratings.errors import InputError


class Format(NamedTuple):
    noun: str
    suffix: str
    content_type: str
    max_megabytes: int


FORMATS = {
    "image": Format("picture", ".jpg", "image/jpeg", 50),
    "audio": Format("sound", ".m4a", "audio/mp4", 200),
    "video": Format("video", ".mp4", "video/mp4", 500),
}


class MediaError(InputError):
    """What is wrong with one file. The caller knows its name."""


class Encoded(NamedTuple):
    data: bytes
    width: int = 0
    height: int = 0


@dataclass(frozen=True)
class Media:
    """A stored file, as `Output.media` and `Prompt.attachment` describe it."""

    modality: str
    name: str
    size: int
    digest: str
    source_digest: str  # of the file as it was given, which an encoder's upgrade does not change
    width: int  # of the picture itself, without the margins around it
    height: int

    @property
    def content_type(self) -> str:
        return FORMATS[self.modality].content_type

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
