"""Weigh a round's dimensions into one rating, and fit weights to overall preference."""

import argparse
import sys
from pathlib import Path

from ..combine import Combination, combine
from ..combine.overall import NoFit, OverallFit
from ..combine.weights import parse_weights
from ..errors import InputError, quoted
from ..files import decode_document, encode_document, read_bytes
from ..leaderboard import Leaderboard
from ..reading import find_file
from ..records import LEADERBOARD_FILE
from .compute import _cells
from .terminal import say, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        nargs="?",
        default=Path(),
        metavar="FILE",
        help=f"a {LEADERBOARD_FILE}, or a folder with one (default: this folder)",
    )
    parser.add_argument("--round", metavar="NAME", help="needed if several rounds have dimensions")
    parser.add_argument(
        "--weight",
        "-w",
        action="append",
        default=[],
        metavar="DIMENSION=NUMBER",
        help="once for each dimension that counts (default: all count the same)",
    )
    parser.add_argument(
        "--style-controlled", action="store_true", help="combine the style-controlled ratings"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")


def run(options: argparse.Namespace) -> int:
    weights = parse_weights(map(_name_and_number, options.weight))
    path = find_file(options.source, LEADERBOARD_FILE) if options.source.is_dir() else options.source
    leaderboard = decode_document(read_bytes(path), Leaderboard, str(path))
    combination = combine(leaderboard, options.round, weights, style_controlled=options.style_controlled)
    if options.json:
        sys.stdout.buffer.write(encode_document(combination))
        return 0
    _say_models(combination)
    say()
    if isinstance(combination.overall, NoFit):
        say(combination.overall.reason)
    else:
        _say_fit(combination.overall)
    return 0


def _name_and_number(argument: str) -> tuple[str, str]:
    name, _, number = argument.rpartition("=")
    if not name or not number:
        raise InputError(f"a weight looks like --weight coding=2, not {quoted(argument)}")
    return name, number


def _say_models(combination: Combination) -> None:
    kind = "style-controlled" if combination.style_controlled else "raw"
    say(f"{combination.round or 'Open arena'}: {kind} ratings combined, with 95% intervals")
    headings = [f"{each.name} ({each.weight:.1%})" for each in combination.dimensions]
    rows = [["Rank", "Model", "Rating", "Interval", *headings, ""]]
    for model in combination.models:
        *numbers, band = _cells(model.combined) if model.combined else ["-"] * 3
        profile = (model.profile.get(each.name) for each in combination.dimensions)
        ratings = [f"{estimate.rating:.2f}" if estimate else "-" for estimate in profile]
        rows.append([band, model.model, *numbers, *ratings, "; ".join(model.caveats)])
    say_table(rows, left=(1, len(rows[0]) - 1))
    for note in combination.notes:
        say(note)


def _say_fit(fit: OverallFit) -> None:
    say(f"Weights that best reproduce overall preference ({fit.board}), at a scale of {fit.scale:.2f}:")
    say_table([["Dimension", "Weight", "Standard error"], *fit.weight_cells], left=(0,), indent="  ")
    say(f"Predicting each of {len(fit.predictions)} models from a fit to the others:")
    headings = ["Weights", "Error in points", "Variance explained", "Pairs in order"]
    say_table([headings, *fit.trial_cells], left=(0,), indent="  ")
