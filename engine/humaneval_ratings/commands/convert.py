"""Turn a table of pairwise votes into battles.jsonl and votes.jsonl."""

import argparse
from collections import Counter
from pathlib import Path
from typing import get_args

from ..convert.options import COLUMN_ROLES, Options, Outcome, StyleSource
from .terminal import counted, progress_bar, say, say_some

_OUTCOME_FLAGS: dict[Outcome, tuple[str, str]] = {
    "model_a": ("--a-wins", "the first model won"),
    "model_b": ("--b-wins", "the second model won"),
    "tie": ("--tie", "a tie"),
    "both_bad": ("--both-bad", "both were bad"),
    "no_vote": ("--no-vote", "the row is to be left out"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The tables of LLMFAO, MT-Bench, LMArena and compar:IA need no options."
    parser.add_argument(
        "table", type=Path, metavar="FILE", help="CSV, TSV, Excel, JSON, JSON Lines or Parquet"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder to write to")
    columns = parser.add_argument_group("which column holds (dots name a nested field, as in data.model)")
    for role, meaning in COLUMN_ROLES.items():
        columns.add_argument(f"--{role.replace('_', '-')}", dest=role, metavar="COLUMN", help=meaning)
    outcomes = parser.add_argument_group("which value of the winner column means (each can be repeated)")
    for outcome, (flag, meaning) in _OUTCOME_FLAGS.items():
        outcomes.add_argument(
            flag, dest=f"means_{outcome}", action="append", default=[], metavar="VALUE", help=meaning
        )
    parser.add_argument("--lower-wins", action="store_true", help="the lower score wins, as with ranks")
    parser.add_argument("--a-is-left", action="store_true", help="voters saw the first model on the left")
    parser.add_argument("--keep-ids", action="store_true", help="keep the table's battle ids as they are")
    parser.add_argument("--date-format", metavar="FORMAT", help="how dates are written, such as %%d/%%m/%%Y")
    parser.add_argument(
        "--style",
        choices=get_args(StyleSource),
        default="texts",
        help="where style counts come from (default: texts, or conv_metadata in rows without any)",
    )


def run(options: argparse.Namespace) -> int:
    from ..convert.conversion import LEFT_OUT_FILE, convert_table

    given = vars(options)
    description = Options(
        columns={role: given[role] for role in COLUMN_ROLES if given[role]},
        outcomes={outcome: given[f"means_{outcome}"] for outcome in _OUTCOME_FLAGS},
        a_is_left=options.a_is_left,
        date_format=options.date_format,
        style=options.style,
        lower_wins=options.lower_wins,
        keep_ids=options.keep_ids,
    )
    with progress_bar("Rows read", total=None) as progress:
        result = convert_table(options.table, options.out, description, progress=progress)
    styled = sum(battle.style_a is not None for battle in result.battles.values())
    say(f"Layout: {result.layout}")
    say(
        f"Wrote {counted(len(result.votes), 'vote')} on {counted(len(result.battles), 'battle')} "
        f"({styled:,} with style counts) among {len(result.models):,} models to {options.out}"
    )
    variants = result.models.variants() + result.categories.variants()
    say_some([f"{rare!r} was read as {usual!r}" for rare, usual in variants])
    if result.blank_weights:
        say(f"Gave weight 1 to {counted(result.blank_weights, 'vote')} whose weight was blank")
    for reason, count in Counter(row.reason for row in result.left_out).items():
        say(f"Left out {counted(count, 'row')}: {reason}")
    say_some(
        [f"line {row.line}: {row.reason}" for row in result.left_out], f", in {options.out / LEFT_OUT_FILE}"
    )
    return 0
