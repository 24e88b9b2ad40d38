"""A board's audit in plain words. A check that had too little to go on never passes."""

import math
from dataclasses import dataclass, replace

from django.utils.html import format_html

from humaneval_ratings.audit.findings import BoardAudit, Unweighted
from humaneval_ratings.leaderboard import RatedModel
from humaneval_ratings.manifest import Manifest
from humaneval_ratings.records import VOTES_FILE
from ratings.pages.addresses import Shown
from ratings.pages.headline import Headline, headline
from ratings.pages.wording import counted, name_of, sentences, unnamed_prompts
from ratings.tables import points, signed

# Where a finding gets its mark. These only choose words: the figures are always printed.
ENOUGH_VOTES = 100
ENOUGH_UNITS = 10
FRAGILE_SHARE_OF_VOTES = 0.01
MUCH_WIDER = 1.25
SMALL_LEAN_IN_POINTS = 35  # a win rate of 55%
LITTLE_ABOVE_CHANCE = 0.05
MISFIT = 0.05
EXACT = 0.001
MANY_LEFT_OUT = 0.1  # for each published vote
WEIGHTLESS = "zero_weight"
VOTES_TO_JUDGE_FIT = 400
MANY_TIMES_AN_EVEN_SHARE = 3
UNKNOWN = "Cannot be told"
WEIGHTS = "Do the weights decide it?"


@dataclass(frozen=True)
class Finding:
    """`caution` is None where the votes cannot answer the question."""

    question: str
    answer: str
    detail: str
    caution: bool | None


def findings(shown: Shown, audit: BoardAudit, unweighted: Unweighted | None) -> list[Finding]:
    top = headline(shown)
    assert top is not None  # only a board with votes is audited
    widening = audit.widening
    estimates = [
        _one_voter(shown, audit),
        _weights(shown, audit, unweighted),
        _other_prompts(shown, audit),
        _other(shown, "voter", widening.by_voter, widening.voters or 0),
        _sides(audit),
        _agreement(audit),
        _fit(audit),
    ]
    if audit.votes < ENOUGH_VOTES:
        estimates = [_too_few_votes(finding, audit) for finding in estimates]
    if audit.top_two.leader != top.leader.model:
        estimates[:2] = [_of_another_leader(finding) for finding in estimates[:2]]
    return [_lead(top, audit), *estimates, _exposure(audit)]


def _too_few_votes(finding: Finding, audit: BoardAudit) -> Finding:
    if finding.caution is None:
        return finding
    detail = f"This check takes {ENOUGH_VOTES} votes, and the board has {audit.votes}."
    if finding.question == WEIGHTS:
        detail = sentences(detail, finding.detail)
    return replace(finding, answer=UNKNOWN, detail=detail, caution=None)


def _of_another_leader(finding: Finding) -> Finding:
    if finding.caution is not False:
        return finding
    detail = sentences(finding.detail, "That says nothing of the model that is now rated highest.")
    return replace(finding, answer=UNKNOWN, detail=detail, caution=None)


def _lead(top: Headline, audit: BoardAudit) -> Finding:
    question = "How firm is first place?"
    who = format_html("{}: {}.", top.title, name_of(top.leader))
    detail = sentences(who, top.about_those_above, top.reason)
    if not top.tested:
        return Finding(question, UNKNOWN, detail, None)
    swap = audit.top_two.votes_to_swap if audit.top_two.leader == top.leader.model else None
    if swap is not None:
        removing = f"Removing {swap:,} well-chosen of the {counted(audit.votes, 'vote')}"
        ahead = format_html("{} puts <bdi>{}</bdi> ahead of it.", removing, audit.top_two.runner_up)
        detail = sentences(detail, ahead)
    if not top.clear:
        return Finding(question, top.answer, detail, True)
    if swap is not None and swap < FRAGILE_SHARE_OF_VOTES * audit.votes:
        return Finding(question, f"{top.answer}, but it rests on under 1% of the votes", detail, True)
    if audit.votes < ENOUGH_VOTES or top.leader.provisional:
        return Finding(question, f"{top.answer}, but from few votes", detail, True)
    if unnamed := unnamed_prompts(top.shown):
        return Finding(
            question, f"{top.answer}, unless prompts were shared", sentences(detail, unnamed), None
        )
    return Finding(question, top.answer, detail, False)


def _rated(shown: Shown, name: str) -> RatedModel:
    return next(model for model in shown.board.models if model.model == name)


def _leaves_its_interval(model: RatedModel, shift: float) -> bool:
    """Not an interval that is open-ended, or that of the one model which fixes the scale."""
    if model.separated or not shift or model.raw.lower == model.raw.upper:
        return False
    return not model.raw.lower <= model.raw.rating + shift <= model.raw.upper


def _would_move(model: RatedModel, shift: float) -> str:
    if abs(shift) < 0.05:
        return format_html("{} would stay where it is", name_of(model))
    return format_html(
        "{} would {} by {} points", name_of(model), "rise" if shift > 0 else "fall", f"{abs(shift):.1f}"
    )


def _the_lead_would(shown: Shown, audit: BoardAudit, change: bool) -> str:
    """The audit follows the ranked models alone, so its leader need not be the highest rated."""
    leader = _rated(shown, audit.top_two.leader)
    among = "" if leader is shown.board.models[0] or not leader.raw.rank else " among the ranked models"
    return format_html("{} would {} first place{}.", name_of(leader), "lose" if change else "keep", among)


def _one_voter(shown: Shown, audit: BoardAudit) -> Finding:
    question, voter = "Can one person move it?", audit.most_influential_voter
    if voter is None:
        return Finding(question, UNKNOWN, "The votes name fewer than two voters.", None)
    moved = _rated(shown, voter.model)
    detail = format_html(
        "The most influential voter cast {}. Without them, {}, and {}",
        counted(voter.votes, "vote"),
        _would_move(moved, voter.shift),
        _the_lead_would(shown, audit, voter.changes_leader),
    )
    if voter.changes_leader:
        return Finding(question, "Without one voter, the leader changes", detail, True)
    if _leaves_its_interval(moved, voter.shift):
        return Finding(question, "Further than the intervals allow", detail, True)
    if moved.provisional or moved.separated:
        return Finding(
            question,
            UNKNOWN,
            sentences(
                detail, format_html("The interval of {} is too wide to judge that by.", name_of(moved))
            ),
            None,
        )
    return Finding(question, "Only within the intervals", detail, False)


def _weights(shown: Shown, audit: BoardAudit, unweighted: Unweighted | None) -> Finding:
    manifest = shown.published.manifest
    if unweighted is None:
        return Finding(
            WEIGHTS, UNKNOWN, f"This snapshot is older than this check. {_left_out(manifest)}", None
        )
    detail = sentences(_with_equal_weights(shown, audit, unweighted), _left_out(manifest))
    shifts = {each.model: each.shift for each in unweighted.shifts}
    if unweighted.lighter_votes and unweighted.changes_leader:
        return Finding(WEIGHTS, "With equal weights, the leader changes", detail, True)
    if any(_leaves_its_interval(model, shifts[model.model]) for model in shown.board.models):
        return Finding(WEIGHTS, "They move a rating beyond its interval", detail, True)
    weightless = manifest.left_out.get(WEIGHTLESS, 0)
    if weightless > MANY_LEFT_OUT * (manifest.files[VOTES_FILE].rows or 0):
        return Finding(WEIGHTS, "Many votes got no weight, and are not published", detail, True)
    if weightless > MANY_LEFT_OUT * audit.votes:
        unknown = "The dump does not say which boards they were on, and they are many beside this one’s."
        return Finding(WEIGHTS, UNKNOWN, sentences(detail, unknown), None)
    answer = "Only within the intervals" if unweighted.lighter_votes else "Every published vote weighs 1"
    return Finding(WEIGHTS, answer, detail, False)


def _with_equal_weights(shown: Shown, audit: BoardAudit, unweighted: Unweighted) -> str:
    if not unweighted.lighter_votes:
        return "No published vote of this board weighs less than 1, so equal weights move no rating."
    furthest = unweighted.shifts[0]
    return format_html(
        "{} {} less than 1. If all weighed 1, {}, no rating would move more, and {}",
        counted(unweighted.lighter_votes, "published vote"),
        "weighs" if unweighted.lighter_votes == 1 else "weigh",
        _would_move(_rated(shown, furthest.model), furthest.shift),
        _the_lead_would(shown, audit, unweighted.changes_leader),
    )


def _left_out(manifest: Manifest) -> str:
    if not manifest.left_out:
        return "The dump leaves out no votes."
    votes, weightless = sum(manifest.left_out.values()), manifest.left_out.get(WEIGHTLESS, 0)
    return (
        f"The dump leaves out {counted(votes, 'vote')} over all its boards, "
        f"{weightless:,} of them for a weight of 0. What those would change cannot be checked."
    )


def _other_prompts(shown: Shown, audit: BoardAudit) -> Finding:
    finding = _other(shown, "prompt", audit.widening.by_prompt, audit.widening.prompts)
    if finding.caution is False and shown.margins and shown.margins.unnamed_prompts:
        detail = f"{counted(shown.margins.unnamed_prompts, 'battle')} of this board came without a prompt."
        return Finding(finding.question, UNKNOWN, detail, None)
    return finding


def _other(shown: Shown, unit: str, ratio: float | None, count: int) -> Finding:
    question = f"Would other {unit}s give the same result?"
    if ratio is None:
        needs = "several prompts" if unit == "prompt" else "votes that count singly and name several voters"
        return Finding(question, UNKNOWN, f"This takes {needs}.", None)
    basis = f"The board rests on {counted(count, unit)}."
    detail = (
        f"{basis} Allowing for the luck of which {unit}s these were, a "
        f"typical interval is {ratio:.2f} times as wide as when only the votes are left to chance."
    )
    allowed_for = shown.published.leaderboard.parameters.resample == unit
    if ratio >= MUCH_WIDER and not allowed_for:
        return Finding(question, "Less surely than the intervals say", detail, True)
    if count < ENOUGH_UNITS:
        return Finding(question, UNKNOWN, f"{basis} This check takes {ENOUGH_UNITS}.", None)
    if allowed_for:
        return Finding(question, "The intervals allow for that", detail, False)
    return Finding(question, "About as surely as the intervals say", detail, False)


def _sides(audit: BoardAudit) -> Finding:
    question, bias = "Does it matter which side an answer is on?", audit.left_bias
    if bias is None:
        return Finding(question, UNKNOWN, "The votes do not say which answer was on the left.", None)
    if bias.votes < ENOUGH_VOTES:
        detail = f"This check takes {ENOUGH_VOTES} votes whose sides are known, and there are {bias.votes}."
        return Finding(question, UNKNOWN, detail, None)
    worth = bias.points
    value, lower, upper = (signed(points(each)) for each in (worth.value, worth.lower, worth.upper))
    detail = f"Given the models' strengths, the left side is worth {value} points ({lower} to {upper})."
    if bias.share:
        detail = f"The left answer won {bias.share.value:.1%} of decided votes. {detail}"
    if worth.lower > 0 or worth.upper < 0:
        return Finding(question, f"Voters lean to the {'left' if worth.value > 0 else 'right'}", detail, True)
    if max(worth.upper, -worth.lower) > SMALL_LEAN_IN_POINTS:
        return Finding(question, UNKNOWN, f"{detail} That leaves room for no lean, and for a real one.", None)
    return Finding(question, "No lean was found", detail, False)


def _agreement(audit: BoardAudit) -> Finding:
    question, found = "Do voters agree with each other?", audit.agreement
    if found is None:
        return Finding(question, UNKNOWN, "No battle has had two voters.", None)
    detail = (
        f"In {counted(found.pairs, 'pair')} of votes on the same battle, both made the same choice "
        f"{found.observed:.0%} of the time. Chance would give {found.by_chance:.0%}."
    )
    if found.without_ties is not None:
        detail += f" When neither chose a tie, they agreed {found.without_ties:.0%} of the time."
    above_chance = found.observed - found.by_chance
    # Two standard errors at most. The pairs on one battle are not independent.
    luck = 1 / math.sqrt(found.battles)
    if above_chance >= max(luck, LITTLE_ABOVE_CHANCE):
        return Finding(question, "More than by chance", detail, False)
    if above_chance + luck < 2 * LITTLE_ABOVE_CHANCE:
        return Finding(question, "Hardly more than by chance", detail, True)
    return Finding(
        question, UNKNOWN, f"{detail} On {counted(found.battles, 'battle')}, that may be luck.", None
    )


def _fit(audit: BoardAudit) -> Finding:
    question = "Do the ratings match the results?"
    gaps = [
        abs(each.observed - each.predicted) for each in audit.win_rates if each.votes >= VOTES_TO_JUDGE_FIT
    ]
    if not gaps:
        return Finding(question, UNKNOWN, "There are too few votes to judge.", None)
    if audit.worst_pairs and all(abs(pair.observed - pair.predicted) < EXACT for pair in audit.worst_pairs):
        detail = "They match exactly, as they must with two models, or when all play only one baseline."
        return Finding(question, UNKNOWN, detail, None)
    detail = (
        f"In every band of odds with {VOTES_TO_JUDGE_FIT} votes or more, favourites scored within "
        f"{100 * max(gaps):.1f} percentage points of what the ratings say. These are the votes that were "
        "fitted, so it is no forecast."
    )
    return Finding(question, "Only roughly" if max(gaps) > MISFIT else "Closely", detail, max(gaps) > MISFIT)


def _exposure(audit: BoardAudit) -> Finding:
    question = "Did all models get a fair hearing?"
    busiest, quietest = audit.battle_shares[0], audit.battle_shares[-1]
    even = 2 / len(audit.battle_shares)
    detail = format_html(
        "<bdi>{}</bdi> is in {} of the battles, where an even share is {}. The least-played is in {}.",
        busiest.model,
        f"{busiest.share:.1%}",
        f"{even:.1%}",
        counted(quietest.battles, "battle"),
    )
    if cut_off := sum(map(len, audit.islands)):
        return Finding(question, f"{cut_off} models are cut off from the rest", detail, True)
    if audit.votes < ENOUGH_VOTES:
        return _too_few_votes(Finding(question, "", detail, False), audit)
    if busiest.share > MANY_TIMES_AN_EVEN_SHARE * even or quietest.share < even / MANY_TIMES_AN_EVEN_SHARE:
        return Finding(question, "Some played far more than others", detail, True)
    return Finding(question, "Battles link them all, and none dominates", detail, False)
