"""Say whether the votes can tell two models apart."""

import argparse
import sys
from pathlib import Path

from ..compare import BoardComparison, Comparison, Difference, compare_folder
from ..compare.margins import EarlyStop
from ..compare.words import RUNS_HIGH, early_stop_in_words, interval_in_words, rate_in_words, slice_in_words
from ..files import encode_document
from .terminal import counted, progress_bar, say, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a folder with battles.jsonl and votes.jsonl"
    )
    parser.add_argument("model_a", metavar="MODEL_A", help="the model whose win rate is given")
    parser.add_argument("model_b", metavar="MODEL_B", help="its opponent")
    parser.add_argument("--json", action="store_true", help="print JSON instead of sentences")


def run(options: argparse.Namespace) -> int:
    with progress_bar("Comparing") as progress:
        comparison = compare_folder(options.folder, options.model_a, options.model_b, progress=progress)
    if options.json:
        sys.stdout.buffer.write(encode_document(comparison))
        return 0
    for board in comparison.boards:
        _say_board(comparison, board)
        _say_breakdown(comparison, board)
        say()
    say("Ties count as halves. Intervals are 95% or surer, with prompts as the unit.")
    if any(board.slices for board in comparison.boards):
        say("Slices count direct meetings. A weakness or a strength also differs from the other prompts.")
    return 0


def _say_board(comparison: Comparison, board: BoardComparison) -> None:
    counting = ", counted by majority" if board.majority else ""
    say(f"{board.title}: {counted(board.prompts, 'prompt')}{counting}")
    if board.early_stop:
        _say_early_stop(board.early_stop)
        return
    rows = [[f"{comparison.model_a} wins", *_cells(comparison, board.raw)]]
    if board.style_controlled:
        rows.append(["With style control", *_cells(comparison, board.style_controlled)])
    say_table(rows, left=(0, 1, 2), indent="  ")
    if not board.prompts_named:
        say("  Battles without a prompt_id count as a prompt each. If they share prompts, this is too sure.")


def _say_breakdown(comparison: Comparison, board: BoardComparison) -> None:
    if tested := [part for part in board.slices if part.tested]:
        say(f"  Where {comparison.model_a} wins and loses:")
        rows = [
            [
                part.kind,
                part.name,
                counted(part.prompts, "prompt"),
                interval_in_words(part.win_rate),
                slice_in_words(part),
            ]
            for part in tested
        ]
        say_table(rows, left=(0, 1, 3, 4), indent="    ")
    if small := len(board.slices) - len(tested):
        say(f"  Too few prompts to test: {counted(small, 'slice')}, which --json lists.")
    if board.reasons:
        say(f"  The reasons given for {comparison.model_a}'s wins and losses:")
        rows = [[each.name, f"{each.wins:,} won", f"{each.losses:,} lost"] for each in board.reasons]
        say_table(rows, left=(0,), indent="    ")


def _say_early_stop(stop: EarlyStop) -> None:
    say(f"  {stop.model} wins {interval_in_words(stop.win_rate)}. {early_stop_in_words(stop)}")
    if stop.verdict in ("better", "worse"):
        say(f"  {RUNS_HIGH}")


def _cells(comparison: Comparison, difference: Difference) -> list[str]:
    rate = difference.win_rate
    if rate is None:
        return ["-", "Cannot be told: no chain of battles links the two."]
    if not difference.tested:
        return [
            rate_in_words(rate.value),
            f"Cannot be told: too few prompts carry the evidence. {_outlook(difference)}",
        ]
    figures = interval_in_words(rate)
    if difference.verdict == "unclear":
        return [figures, f"Too close to call. {_outlook(difference)}"]
    better = comparison.model_a if difference.verdict == "a" else comparison.model_b
    return [figures, f"{better} is clearly ahead."]


def _outlook(difference: Difference) -> str:
    if difference.more_prompts is None:
        return "They are so even that more prompts may never settle it." if difference.tested else ""
    return f"If this gap is real, about {difference.more_prompts:,} more prompts would settle it."
