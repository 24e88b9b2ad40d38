"""Reading media from the operator's own files, and the attachments that a table of prompts names."""

from pathlib import Path

from battles.media.encoding import check_size
from battles.media.records import MediaError

_SUFFIXES = {
    "image": "png jpg jpeg jfif webp avif gif bmp tif tiff",
    "audio": "wav mp3 flac ogg oga opus m4a aac aif aiff weba",
    "video": "mp4 m4v mov webm mkv avi ogv",
}
_MODALITIES = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def is_media(path: Path) -> bool:
    return path.suffix.lower() in _MODALITIES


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


def read_attachment(folder: Path | None, name: str) -> tuple[bytes, str]:
    """The file's bytes and modality. `folder` holds the table, and is None for an upload."""
    if folder is None:
        raise MediaError(
            "an upload brings no files with it. Put the table and its files in one folder on the server, "
            "and run `arena import_prompts` there"
        )
    if "://" in name:
        raise MediaError("addresses are not fetched. Save the file in the table's folder, and give its name")
    named = folder / name.replace("\\", "/")  # as typed on Windows
    try:
        path = named.resolve()
    except (OSError, RuntimeError, ValueError):  # a loop of links, or a NUL
        raise MediaError("there is no such file") from None
    if not path.is_relative_to(folder.resolve()):
        raise MediaError("the file must be in the table's folder, or in a folder inside it")
    modality = modality_of(named)
    if modality == "video":
        raise MediaError("a prompt can have a picture or a sound, but no video")
    return read_file(path, modality), modality
