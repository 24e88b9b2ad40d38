"""Unpacking a ZIP file of tables or media."""

import zlib
from pathlib import Path
from tempfile import mkdtemp
from zipfile import BadZipFile, ZipFile

from battles.importing.media import visible_entries
from battles.media.files import is_media
from humaneval_ratings.errors import InputError

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".gz")
REGROUPED = ".regrouped-"
MOST_FILES = 200_000
MOST_BYTES = 20 * 10**9
# Tables shrink to a tenth or so. Beyond this an archive was made to fill a disk.
MOST_GROWTH, ALLOWANCE = 200, 100 * 10**6


def unpack(archive: Path, folder: Path) -> None:
    """Every file lands inside the folder, whatever its name says."""
    try:
        with ZipFile(archive) as zipped:
            members = zipped.infolist()
            limit = min(MOST_BYTES, MOST_GROWTH * archive.stat().st_size + ALLOWANCE)
            if len(members) > MOST_FILES or sum(member.file_size for member in members) > limit:
                raise InputError(f"{archive.name} unpacks to over {MOST_FILES:,} files or {limit:,} bytes.")
            folder.mkdir()
            zipped.extractall(folder)
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise InputError(f"{archive.name} cannot be read as a ZIP file ({error}).") from None
    except OSError as error:
        raise InputError(f"{archive.name} cannot be unpacked ({error.strerror or error}).") from None


def has_media_folders(folder: Path) -> bool:
    return any(
        is_media(file) for inner in visible_entries(folder) if inner.is_dir() for file in inner.iterdir()
    )


def media_by_folder(folder: Path) -> dict[str, list[Path]]:
    """Folders that make a battle come first."""
    folders = (inner for inner in visible_entries(folder) if inner.is_dir())
    found = {inner.name: list(filter(is_media, visible_entries(inner))) for inner in folders}
    return dict(sorted(found.items(), key=lambda item: len(item[1]) < 2))


def regroup_by_prompt(folder: Path) -> Path:
    """Move <model>/<prompt id>.<ext> to <prompt id>/<model>.<ext>, in a hidden folder inside this one."""
    regrouped = Path(mkdtemp(prefix=REGROUPED, dir=folder))
    for model, paths in media_by_folder(folder).items():
        for path in paths:
            (regrouped / path.stem).mkdir(exist_ok=True)
            path.rename(regrouped / path.stem / f"{model}{path.suffix}")
    return regrouped


def without_wrapping(folder: Path) -> Path:
    """Zipping a folder puts everything inside one more. A folder of one prompt's media is not such a one."""
    entries = list(visible_entries(folder))
    if len(entries) == 1 and entries[0].is_dir() and not _holds_one_prompts_media(entries[0]):
        return without_wrapping(entries[0])
    return folder


def _holds_one_prompts_media(folder: Path) -> bool:
    entries = list(visible_entries(folder))
    return any(map(is_media, entries)) and not any(
        path.is_dir() or path.suffix.lower() in TABLE_ENDINGS for path in entries
    )
