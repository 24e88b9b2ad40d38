"""Test a machine judge against people's votes on the same battles."""

import argparse
import sys
from pathlib import Path

from ..audit.findings import Interval
from ..files import encode_document
from .terminal import counted, say, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("human", type=Path, metavar="HUMAN_DIR", help="the people's battles and votes")
    parser.add_argument(
        "judge", type=Path, metavar="JUDGE_DIR", help="the judge's, under the same battle ids"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def run(options: argparse.Namespace) -> int:
    from ..judge import judge_folders

    report = judge_folders(options.human, options.judge)
    if options.json:
        sys.stdout.buffer.write(encode_document(report))
        return 0
    say(
        f"Both judged {counted(report.battles, 'battle')} on {counted(report.prompts, 'prompt')}. "
        f"Only people judged {report.human_only:,} more, and only the judge {report.judge_only:,}."
    )
    rows = [
        ["", "The judge", "People"],
        ["Agrees with a person", *map(_cell, (report.agreement, report.human_agreement))],
        [
            "  where neither ties",
            *map(_cell, (report.agreement_without_ties, report.human_agreement_without_ties)),
        ],
    ]
    for label, lean in (
        ("Picks the side that its file has first", report.first_side),
        ("Picks the longer", report.longer),
    ):
        shares = (lean.judge, lean.human) if lean else (None, None)
        rows.append([label, *map(_cell, shares)])
    say_table(rows, left=(0, 1, 2), indent="  ")
    say("Intervals are 95%, with prompts as the unit.")
    for ranking in report.rankings:
        tau = "" if ranking.kendall_tau is None else f": Kendall's tau {ranking.kendall_tau:.2f}"
        say()
        say(f"{ranking.title}{tau}")
        places = [
            [
                each.model,
                *(str(each.human_rank), f"{each.human_rating:.0f}"),
                *(str(each.judge_rank), f"{each.judge_rating:.0f}"),
            ]
            for each in ranking.models
        ]
        say_table([["Model", "People", "", "Judge", ""], *places], left=(0,), indent="  ")
    return 0


def _cell(share: Interval | None) -> str:
    return f"{share.value:.1%} ({share.lower:.1%} to {share.upper:.1%})" if share else "cannot be told"
