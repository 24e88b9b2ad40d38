"""Reading media from the operator's own files."""

from pathlib import Path

from battles.media.encoding import check_size
from battles.media.records import MediaError

_SUFFIXES = {
    "image": "png jpg jpeg jfif webp avif gif bmp tif tiff",
    "audio": "wav mp3 flac ogg oga opus m4a aac aif aiff weba",
    "video": "mp4 m4v mov webm mkv avi ogv",
}
_MODALITIES = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def modality_of(path: Path) -> str:
    if path.suffix.lower() not in _MODALITIES:
        raise MediaError(f"the name must end in one of {', '.join(_MODALITIES)}")
    return _MODALITIES[path.suffix.lower()]


def read_file(path: Path, modality: str) -> bytes:
    """An oversized file is refused before it is read."""
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        check_size(path.stat().st_size, modality)
        return path.read_bytes()
    except OSError as error:
        raise MediaError(f"the file cannot be read ({error.strerror})") from error
