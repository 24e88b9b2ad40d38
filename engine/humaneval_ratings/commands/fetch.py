"""Download a dump from an arena, and verify it."""

import argparse
import os
import re
from pathlib import Path

from ..errors import InputError
from . import verify
from .terminal import add_threads_option, counted, progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a dump's page, or an arena's address for its newest dump")
    parser.add_argument(
        "--out", dest="folder", type=Path, required=True, metavar="DIR", help="the folder to put it in"
    )
    parser.add_argument("--no-texts", action="store_true", help="leave out the prompts and the outputs")
    parser.add_argument(
        "--with-token", action="store_true", help="send ARENA_TOKEN, for an arena that only members may read"
    )
    add_threads_option(parser)


def run(options: argparse.Namespace) -> int:
    from ..fetch import fetch_dump

    # Only when asked, or one arena's token would go to any other.
    token = os.environ.get("ARENA_TOKEN", "").strip() if options.with_token else ""
    if options.with_token and not re.fullmatch("[!-~]+", token):
        raise InputError("--with-token needs a token in the variable ARENA_TOKEN")
    with progress_bar("Downloading") as progress:
        download = fetch_dump(
            options.url, options.folder, texts=not options.no_texts, progress=progress, token=token
        )
    say(f"{options.folder} has the manifest and {counted(len(download.files), 'file')} of {download.address}")
    for name, reason in download.gone.items():
        say(f"{name} is no longer offered. {reason}")
    return verify.run(options)
