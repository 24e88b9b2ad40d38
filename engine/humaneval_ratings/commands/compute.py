"""Rate the models in a battles file and a votes file."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from ..leaderboard import METHOD, Board, Estimate, Parameters, RatedModel, Resample
from ..reading import existing_copies
from ..records import BATTLES_FILE, LEADERBOARD_FILE, VOTES_FILE
from ..spellings import Spellings
from .terminal import add_threads_option, counted, progress_bar, say, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = Parameters()

    def option(flag: str, kind: type, metavar: str, default: object, meaning: str) -> None:
        parser.add_argument(
            flag, type=kind, metavar=metavar, default=default, help=f"{meaning} (default: {default})"
        )

    option("--battles", Path, "FILE", BATTLES_FILE, "the battles, plain or gzipped")
    option("--votes", Path, "FILE", VOTES_FILE, "the votes, plain or gzipped")
    option("--out", Path, "FILE", LEADERBOARD_FILE, "where to write the leaderboard")
    option("--seed", int, "N", defaults.seed, "the seed of the bootstrap")
    option("--bootstrap", int, "N", defaults.bootstrap, "the number of draws behind each interval")
    option("--min-votes", int, "N", defaults.min_votes, "the votes that a model needs for a rank")
    parser.add_argument(
        "--resample",
        choices=get_args(Resample),
        default=defaults.resample,
        help="what each draw picks with replacement (default: vote)",
    )
    parser.add_argument(
        "--method", type=int, choices=[METHOD], default=METHOD, help="the version of the arithmetic"
    )
    add_threads_option(parser)
    parser.add_argument("--quiet", action="store_true", help="do not print the boards")


def run(options: argparse.Namespace) -> int:
    from ..compute import compute_files

    parameters = Parameters(options.seed, options.bootstrap, options.resample, options.min_votes)
    # A manifest's command names the plain files, and should work on a gzipped download too.
    battles, votes = (
        next(iter(existing_copies(path.parent, path.name)), path) for path in (options.battles, options.votes)
    )
    with progress_bar("Rating") as progress:
        leaderboard = compute_files(
            battles, votes, options.out, parameters, threads=options.threads, progress=progress
        )
    if not options.quiet:
        for board in leaderboard.boards:
            _say_board(board)
        boards = counted(len(leaderboard.boards), "board")
        say(f"Wrote {boards} to {options.out}. Intervals are 95%, resampled by {parameters.resample}.")
    _warn_of_lookalikes(leaderboard.boards)
    return 0


def _warn_of_lookalikes(boards: list[Board]) -> None:
    """The format takes names literally, so these are rated apart."""
    models = (model.model for board in boards for model in board.models)
    categories = (board.category for board in boards if board.category)
    for kind, names in (("models", models), ("categories", categories)):
        for one, other in Spellings(names).variants():
            print(f"warning: {one!a} and {other!a} look alike, but count as two {kind}", file=sys.stderr)


def _say_board(board: Board) -> None:
    say(f"{board.title}: {counted(board.votes, 'vote')}{', counted by majority' if board.majority else ''}")
    controlled = ["Style-controlled", "Interval", "Rank"] if board.style_coefficients else []
    rows = [["Rank", "Model", "Rating", "Interval", *controlled, "Votes", ""]]
    for model in board.models:
        *raw, band = _cells(model.raw)
        style = _cells(model.style_controlled) if model.style_controlled else []
        rows.append([band, model.model, *raw, *style, f"{model.votes:,}", _notes(model)])
    if board.models:
        say_table(rows, left=(1, len(rows[0]) - 1))
    if style_effects := board.style_coefficients:
        effects = (f"{name} {getattr(style_effects, name):+.4f}" for name in style_effects.__struct_fields__)
        say(f"Style coefficients: {', '.join(effects)}")
    say()


def _cells(estimate: Estimate) -> list[str]:
    band = f"{estimate.rank}-{estimate.rank_worst}" if estimate.rank != estimate.rank_worst else estimate.rank
    return [f"{estimate.rating:.2f}", f"{estimate.lower:.1f} to {estimate.upper:6.1f}", str(band or "-")]


def _notes(model: RatedModel) -> str:
    notes = {
        "provisional": model.provisional,
        "not connected": not model.connected,
        "only wins or only losses, so the interval is too narrow": model.separated,
    }
    return "; ".join(note for note, applies in notes.items() if applies)
