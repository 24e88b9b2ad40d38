"""The `humaneval-ratings` command. A subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from . import __version__
from .commands import audit, combine, compare, compute, convert, export, fetch, judge, methodology, verify
from .commands.terminal import printable
from .errors import EngineError

COMMANDS = {
    "compute": compute,
    "fetch": fetch,
    "verify": verify,
    "compare": compare,
    "audit": audit,
    "combine": combine,
    "convert": convert,
    "export": export,
    "judge": judge,
    "methodology": methodology,
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="humaneval-ratings", description="Leaderboards from pairwise votes, reproducible byte for byte."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except EngineError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
