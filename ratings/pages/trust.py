"""audit.json, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize

from humaneval_ratings.audit.findings import BoardAudit
from humaneval_ratings.leaderboard import Board
from ratings.pages.addresses import asked_board
from ratings.pages.navigation import render_board, render_no_board
from ratings.pages.serving import public_page
from ratings.snapshots import key_of
from ratings.tables import points, signed

# Where a finding gets its mark. These only choose words: the figures are always printed.
FRAGILE_SHARE_OF_VOTES = 0.01
MUCH_WIDER = 1.25
LITTLE_ABOVE_CHANCE = 0.05
MISFIT = 0.05
VOTES_TO_JUDGE_FIT = 400
MANY_TIMES_AN_EVEN_SHARE = 3
BUSIEST_LISTED = 10


@dataclass(frozen=True)
class Finding:
    """`caution` is None where the votes cannot answer the question."""

    question: str
    answer: str
    detail: str
    caution: bool | None


@public_page
def trust(request: HttpRequest) -> HttpResponse:
    if (shown := asked_board(request, past=True)) is None:
        return render_no_board(request)
    audit = next((each for each in shown.published.audit.boards if key_of(each) == key_of(shown.board)), None)
    context: dict[str, object] = {}
    if audit:
        resample = shown.published.leaderboard.parameters.resample
        context = {
            "audit": audit,
            "findings": list(_findings(audit, shown.board, resample)),
            "busiest": audit.battle_shares[:BUSIEST_LISTED],
        }
    return render_board(request, "trust", shown, context)


def _findings(audit: BoardAudit, board: Board, resample: str) -> Iterator[Finding]:
    yield _lead(audit, board)
    yield _one_voter(audit, board)
    widening = audit.widening
    yield _other("prompt", widening.by_prompt, widening.prompts, resample)
    yield _other("voter", widening.by_voter, widening.voters or 0, resample)
    yield from (check(audit) for check in (_sides, _agreement, _fit, _exposure))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _lead(audit: BoardAudit, board: Board) -> Finding:
    question, top = "How firm is first place?", audit.top_two
    lead = f"{top.leader} leads {top.runner_up} by {top.gap:.1f} points."
    if top.votes_to_swap is None:
        swap = "No votes were found whose removal would swap them."
    else:
        swap = f"Removing {top.votes_to_swap:,} well-chosen of the {_count(audit.votes, 'vote')} swaps them."
    could_be_first = sum(model.raw.rank == 1 for model in board.models)
    if could_be_first == 0:
        return Finding(question, "No model is ranked yet", f"{lead} {swap}", True)
    if could_be_first > 1:
        return Finding(question, f"{could_be_first} models could be first", f"{lead} {swap}", True)
    fragile = top.votes_to_swap is not None and top.votes_to_swap < FRAGILE_SHARE_OF_VOTES * audit.votes
    answer = "Clear, but it rests on under 1% of the votes" if fragile else "The lead is clear"
    return Finding(question, answer, f"{lead} {swap}", fragile)


def _one_voter(audit: BoardAudit, board: Board) -> Finding:
    question, voter = "Can one person move it?", audit.most_influential_voter
    if voter is None:
        return Finding(question, "Cannot be told", "The votes name fewer than two voters.", None)
    moved = next(model.raw for model in board.models if model.model == voter.model)
    beyond = not moved.lower <= moved.rating + voter.shift <= moved.upper
    answer = "Further than the intervals allow" if beyond else "Only within the intervals"
    if voter.changes_leader:
        answer = "Without one voter, the leader changes"
    detail = (
        f"The most influential voter cast {_count(voter.votes, 'vote')}. Without them, {voter.model} would "
        f"{'rise' if voter.shift > 0 else 'fall'} by {abs(voter.shift):.1f} points, and the leader would "
        f"{'change' if voter.changes_leader else 'stay'}."
    )
    return Finding(question, answer, detail, beyond or voter.changes_leader)


def _other(unit: str, ratio: float | None, count: int, resample: str) -> Finding:
    question = f"Would other {unit}s give the same result?"
    if ratio is None:
        detail = f"This needs votes that count singly and name several {unit}s."
        return Finding(question, "Cannot be told", detail, None)
    detail = (
        f"The board rests on {_count(count, unit)}. Allowing for the luck of which {unit}s these were, a "
        f"typical interval is {ratio:.2f} times as wide as when only the votes are left to chance."
    )
    if resample == unit:
        return Finding(question, "The intervals allow for that", detail, False)
    wider = ratio >= MUCH_WIDER
    answer = "Less surely than the intervals say" if wider else "About as surely as the intervals say"
    return Finding(question, answer, detail, wider)


def _sides(audit: BoardAudit) -> Finding:
    question, bias = "Does it matter which side an answer is on?", audit.left_bias
    if bias is None:
        return Finding(question, "Cannot be told", "The votes do not say which answer was on the left.", None)
    worth = bias.points
    value, lower, upper = (signed(points(each)) for each in (worth.value, worth.lower, worth.upper))
    detail = f"Given the models' strengths, the left side is worth {value} points ({lower} to {upper})."
    if bias.share:
        detail = f"The left answer won {bias.share.value:.1%} of decided votes. {detail}"
    if worth.lower > 0 or worth.upper < 0:
        return Finding(question, f"Voters lean to the {'left' if worth.value > 0 else 'right'}", detail, True)
    return Finding(question, "No lean was found", detail, False)


def _agreement(audit: BoardAudit) -> Finding:
    question, found = "Do voters agree with each other?", audit.agreement
    if found is None:
        return Finding(question, "Cannot be told", "No battle has had two voters.", None)
    detail = (
        f"In {_count(found.pairs, 'pair')} of votes on the same battle, both made the same choice "
        f"{found.observed:.0%} of the time. Chance would give {found.by_chance:.0%}."
    )
    if found.without_ties is not None:
        detail += f" When neither chose a tie, they agreed {found.without_ties:.0%} of the time."
    poor = found.observed < found.by_chance + LITTLE_ABOVE_CHANCE
    return Finding(question, "Hardly more than by chance" if poor else "More than by chance", detail, poor)


def _fit(audit: BoardAudit) -> Finding:
    question = "Do the ratings match the results?"
    gaps = [
        abs(each.observed - each.predicted) for each in audit.win_rates if each.votes >= VOTES_TO_JUDGE_FIT
    ]
    if not gaps:
        return Finding(question, "Cannot be told", "There are too few votes to judge.", None)
    detail = (
        f"In every band of odds with {VOTES_TO_JUDGE_FIT} votes or more, favourites scored within "
        f"{100 * max(gaps):.1f} percentage points of what the ratings say. These are the votes that were "
        "fitted, so it is no forecast."
    )
    return Finding(question, "Only roughly" if max(gaps) > MISFIT else "Closely", detail, max(gaps) > MISFIT)


def _exposure(audit: BoardAudit) -> Finding:
    question, busiest = "Did all models get a fair hearing?", audit.battle_shares[0]
    even = 2 / len(audit.battle_shares)
    detail = (
        f"{busiest.model} is in {busiest.share:.1%} of the battles, where an even share is {even:.1%}. "
        f"The model with the fewest is in {_count(audit.battle_shares[-1].battles, 'battle')}."
    )
    if cut_off := sum(map(len, audit.islands)):
        return Finding(question, f"{cut_off} models are cut off from the rest", detail, True)
    uneven = busiest.share > MANY_TIMES_AN_EVEN_SHARE * even
    answer = "Some played far more than others" if uneven else "Battles link them all, and none dominates"
    return Finding(question, answer, detail, uneven)
