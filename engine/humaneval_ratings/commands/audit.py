"""Report how far each board of a dump can be trusted."""

import argparse
from pathlib import Path

from ..audit import audit_folder, keeps_digest, without_weights
from ..audit.findings import Agreement, BoardAudit, LeftBias, TopTwo, Unweighted, VoterInfluence, Widening
from ..records import AUDIT_FILE
from .terminal import add_threads_option, counted, progress_bar, say, say_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a folder with battles.jsonl and votes.jsonl"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help=f"where to write (default: DIR/{AUDIT_FILE})"
    )
    add_threads_option(parser)


def run(options: argparse.Namespace) -> int:
    with progress_bar("Auditing") as progress:
        audit = audit_folder(options.folder, out=options.out, threads=options.threads, progress=progress)
    for board, unweighted in zip(audit.boards, audit.unweighted or (), strict=True):
        _say_board(board, unweighted)
    if audit.left_out is not None:
        reasons = "".join(f"; {reason}: {count:,}" for reason, count in audit.left_out.items())
        say(f"The manifest leaves out {counted(sum(audit.left_out.values()), 'vote')}{reasons}.")
    if options.out or keeps_digest(options.folder, audit):
        say(f"Wrote {options.out or options.folder / AUDIT_FILE}")
    elif keeps_digest(options.folder, without_weights(audit)):
        say(f"This agrees with the published {AUDIT_FILE}, and adds the weights. Save it with --out.")
    else:
        say(f"This differs from the published {AUDIT_FILE}, which was left as it is. Save it with --out.")
    return 0


def _say_board(board: BoardAudit, unweighted: Unweighted) -> None:
    say(f"{board.title}: {counted(board.votes, 'vote')} on {counted(board.battles, 'battle')}")
    islands = "; ".join(", ".join(island) for island in board.islands)
    findings = [
        ["Left side", _left_bias(board.left_bias)],
        ["Intervals", _widening(board.widening)],
        ["Top two", _top_two(board.top_two)],
        ["One voter", _voter(board.most_influential_voter)],
        ["Weights", _weights(unweighted)],
        ["Agreement", _agreement(board.agreement)],
        ["Islands", f"cut off from the rest: {islands}" if islands else "none; battles link all the models"],
    ]
    rates = [["Favourite's chance", "Votes", "Predicted", "Observed"]] + [
        [
            f"{rate.low:.0%} to {rate.high:.0%}",
            f"{rate.votes:,}",
            f"{rate.predicted:.1%}",
            f"{rate.observed:.1%}",
        ]
        for rate in board.win_rates
    ]
    misfits = [["Worst-predicted pairs", "Votes", "Predicted", "Observed", "z"]] + [
        [
            f"{pair.favourite} against {pair.opponent}",
            f"{pair.votes:,}",
            f"{pair.predicted:.1%}",
            f"{pair.observed:.1%}",
            f"{pair.z:+.2f}",
        ]
        for pair in board.worst_pairs
    ]
    shifts = {each.model: f"{each.shift:+.2f}" for each in unweighted.shifts}
    shares = [["Model", "Battles", "Share", "Move if all weigh 1"]] + [
        [share.model, f"{share.battles:,}", f"{share.share:.1%}", shifts[share.model]]
        for share in board.battle_shares
    ]
    for table in (findings, rates, misfits, shares):
        if len(table) > 1:
            say_table(table, left=(0, 1) if table is findings else (0,), indent="  ")
            say()


def _left_bias(bias: LeftBias | None) -> str:
    if bias is None:
        return "the votes do not say which side was on the left"
    points, share = bias.points, bias.share
    worth = f"worth {points.value:+.1f} points ({points.lower:+.1f} to {points.upper:+.1f})"
    if share is None:
        return worth
    return f"won {share.value:.1%} of decided votes ({share.lower:.1%} to {share.upper:.1%}); {worth}"


def _widening(widening: Widening) -> str:
    ways = (
        ("prompt", widening.by_prompt, widening.prompts),
        ("voter", widening.by_voter, widening.voters or 0),
    )
    return "; ".join(
        f"undefined by {unit}"
        if ratio is None
        else f"{ratio:.2f} times as wide by {unit} ({counted(count, unit)})"
        for unit, ratio, count in ways
    )


def _top_two(top: TopTwo) -> str:
    lead = f"{top.leader} leads {top.runner_up} by {top.gap:.2f} points"
    if top.votes_to_swap is None:
        return f"{lead}; no votes were found whose removal swaps them"
    return f"{lead}; dropping {counted(top.votes_to_swap, 'vote')} swaps them in a refit"


def _voter(voter: VoterInfluence | None) -> str:
    if voter is None:
        return "fewer than two voters are named"
    leader = "the leader changes" if voter.changes_leader else "the leader stays"
    move = f"{voter.model} moves {voter.shift:+.2f} points"
    return f"without voter {voter.voter} ({counted(voter.votes, 'vote')}), {move} and {leader}"


def _weights(unweighted: Unweighted) -> str:
    if not unweighted.lighter_votes:
        return "every vote weighs 1"
    furthest = unweighted.shifts[0]
    leader = "the leader changes" if unweighted.changes_leader else "the leader stays"
    lighter = (
        f"{counted(unweighted.lighter_votes, 'vote')} below 1, {unweighted.ignored_votes:,} of them at 0"
    )
    return f"{lighter}; if all weigh 1, {furthest.model} moves {furthest.shift:+.2f} points and {leader}"


def _agreement(agreement: Agreement | None) -> str:
    if agreement is None:
        return "no battle has two voters"
    decided = "" if agreement.without_ties is None else f"; {agreement.without_ties:.1%} when neither ties"
    pairs = counted(agreement.pairs, "pair")
    return (
        f"{agreement.observed:.1%} of {pairs} of votes, against {agreement.by_chance:.1%} by chance{decided}"
    )
