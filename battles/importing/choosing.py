"""Which importer reads some files of outputs."""

from collections.abc import Sequence
from pathlib import Path

from django.contrib.auth.models import User

from battles.importing.media import MediaImport, Progress
from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions, PendingOutputs
from battles.importing.wide import WideImport
from humaneval_ratings.errors import InputError


def read_outputs(
    paths: Sequence[Path],
    options: OutputOptions,
    by: User | None = None,
    *,
    wide: bool = False,
    approve: bool = False,
    ignore: Sequence[str] = (),
    progress: Progress | None = None,
) -> PendingOutputs:
    """The paths' folders must hold only what the importer may read."""
    folders = [path for path in paths if path.is_dir()]
    if wide:
        if folders or len(paths) > 1:
            raise InputError("--wide reads one table at a time.")
        return WideImport(paths[0], options, approve=approve, ignore=ignore, by=by, with_files=True)
    if approve or ignore:
        raise InputError("--approve and --ignore-column go with --wide.")
    if folders and (other := next((path for path in paths if path not in folders), None)):
        raise InputError(f"{other} is not a folder. Import folders and tables in separate commands.")
    return MediaImport(folders, options, by, progress) if folders else OutputImport(paths, options, by)
