"""Say whether the votes can tell two models apart."""

import argparse
import sys
from pathlib import Path

from ..compare import BoardComparison, Comparison, Difference, compare_folder
from ..compare.verdicts import rate_in_words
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
    say(f"Win rates are those of {comparison.model_a} against {comparison.model_b}, with ties as halves.")
    say("Intervals are 95%, with prompts as the unit.")
    return 0


def _say_board(comparison: Comparison, board: BoardComparison) -> None:
    counting = ", counted by majority" if board.majority else ""
    say(f"{board.title}: {counted(board.prompts, 'prompt')}{counting}")
    rows = [["Raw", *_cells(comparison, board.raw)]]
    if board.style_controlled:
        rows.append(["Style-controlled", *_cells(comparison, board.style_controlled)])
    say_table(rows, left=(0, 1, 2), indent="  ")
    if not board.prompts_named:
        say("  Battles without a prompt_id count as a prompt each. If they share prompts, this is too sure.")
    say()


def _cells(comparison: Comparison, difference: Difference) -> list[str]:
    rate = difference.win_rate
    if rate is None:
        return ["-", "Cannot be told: no chain of battles links the two."]
    if not difference.tested:
        return [rate_in_words(rate.value), f"Cannot be told from so few prompts. {_outlook(difference)}"]
    figures = f"{rate_in_words(rate.value)} ({rate_in_words(rate.lower)} to {rate_in_words(rate.upper)})"
    if difference.verdict == "unclear":
        return [figures, f"Too close to call. {_outlook(difference)}"]
    better = comparison.model_a if difference.verdict == "a" else comparison.model_b
    return [figures, f"{better} is clearly ahead."]


def _outlook(difference: Difference) -> str:
    if difference.more_prompts is None:
        return "They are so even that more prompts may never settle it."
    return f"If this gap is real, about {difference.more_prompts:,} more prompts would settle it."
