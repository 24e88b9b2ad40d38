"""Finding the picture or sound that a table of prompts names."""

from pathlib import Path

from battles.media.files import modality_of, read_file
from battles.media.records import MediaError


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
