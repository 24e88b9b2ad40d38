"""Check a dump's digests, and recompute its leaderboard."""

import argparse
from pathlib import Path

from .terminal import add_threads_option, progress_bar, say, say_some


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a dump, with its manifest.json")
    add_threads_option(parser)


def run(options: argparse.Namespace) -> int:
    from ..manifest import installed_versions
    from ..verify import verify_folder

    with progress_bar("Verifying") as progress:
        result = verify_folder(options.folder, threads=options.threads, progress=progress)
    for line in result.confirmed:
        say(line)
    for name in result.absent:
        say(f"{name} is not here, so it was not checked; the leaderboard does not depend on it")
    if result.manifest.notice:
        say(f"The manifest notes: {result.manifest.notice}")
    if not result.differences:
        say("The dump is verified.")
        return 0
    say("The dump FAILED verification:")
    say_some(result.differences)
    for name, installed in installed_versions().items():
        if (used := result.manifest.versions.get(name, installed)) != installed:
            say(f"It was made with {name} {used}, and this is {installed}.")
    return 1
