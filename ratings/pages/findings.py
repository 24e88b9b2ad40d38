"""A board's audit in plain words. A check that had too little to go on never passes."""

import math
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from django_stubs_ext import StrOrPromise

from humaneval_ratings.audit.findings import BoardAudit, Unweighted
from humaneval_ratings.leaderboard import RatedModel
from humaneval_ratings.manifest import Manifest
from humaneval_ratings.records import VOTES_FILE
from ratings.notation import decimal, percent, whole
from ratings.pages.addresses import Shown
from ratings.pages.headline import Headline, headline
from ratings.pages.wording import filled, name_of, sentences, set_apart, unnamed_prompts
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
UNKNOWN = gettext_lazy("Cannot be told")
WEIGHTS = gettext_lazy("Do the weights decide it?")


@dataclass(frozen=True)
class Finding:
    """`caution` is None where the votes cannot answer the question."""

    question: StrOrPromise
    answer: StrOrPromise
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
    detail = filled(
        _("This check takes %(needed)s votes, and the board has %(votes)s."),
        needed=ENOUGH_VOTES,
        votes=audit.votes,
    )
    if finding.question is WEIGHTS:
        detail = sentences(detail, finding.detail)
    return replace(finding, answer=UNKNOWN, detail=detail, caution=None)


def _of_another_leader(finding: Finding) -> Finding:
    if finding.caution is not False:
        return finding
    detail = sentences(finding.detail, _("That says nothing of the model that is now rated highest."))
    return replace(finding, answer=UNKNOWN, detail=detail, caution=None)


def _lead(top: Headline, audit: BoardAudit) -> Finding:
    question = _("How firm is first place?")
    who = filled(_("%(title)s: %(name)s."), title=top.title, name=name_of(top.leader))
    detail = sentences(who, top.about_those_above, top.reason)
    if not top.tested:
        return Finding(question, UNKNOWN, detail, None)
    swap = audit.top_two.votes_to_swap if audit.top_two.leader == top.leader.model else None
    if swap is not None:
        removing = ngettext(
            "Removing %(few)s well-chosen of the %(votes)s vote puts %(name)s ahead of it.",
            "Removing %(few)s well-chosen of the %(votes)s votes puts %(name)s ahead of it.",
            audit.votes,
        )
        ahead = filled(
            removing, few=whole(swap), votes=whole(audit.votes), name=set_apart(audit.top_two.runner_up or "")
        )
        detail = sentences(detail, ahead)
    if not top.clear:
        return Finding(question, top.answer, detail, True)
    if swap is not None and swap < FRAGILE_SHARE_OF_VOTES * audit.votes:
        answer = filled(
            _("A clear lead, but it rests on under %(share)s of the votes"),
            share=percent(FRAGILE_SHARE_OF_VOTES),
        )
        return Finding(question, answer, detail, True)
    if audit.votes < ENOUGH_VOTES or top.leader.provisional:
        return Finding(question, _("A clear lead, but from few votes"), detail, True)
    if unnamed := unnamed_prompts(top.shown):
        return Finding(
            question, _("A clear lead, unless prompts were shared"), sentences(detail, unnamed), None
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
        clause = _("%(name)s would stay where it is")
    elif shift > 0:
        clause = _("%(name)s would rise by %(points)s points")
    else:
        clause = _("%(name)s would fall by %(points)s points")
    return filled(clause, name=name_of(model), points=decimal(abs(shift)))


def _the_lead_would(shown: Shown, audit: BoardAudit, change: bool) -> str:
    """The audit follows the ranked models alone, so its leader need not be the highest rated."""
    leader = _rated(shown, audit.top_two.leader)
    if leader is shown.board.models[0] or not leader.raw.rank:
        clause = _("%(name)s would lose first place") if change else _("%(name)s would keep first place")
    elif change:
        clause = _("%(name)s would lose first place among the ranked models")
    else:
        clause = _("%(name)s would keep first place among the ranked models")
    return filled(clause, name=name_of(leader))


def _one_voter(shown: Shown, audit: BoardAudit) -> Finding:
    question, voter = _("Can one person move it?"), audit.most_influential_voter
    if voter is None:
        return Finding(question, UNKNOWN, _("The votes name fewer than two voters."), None)
    moved = _rated(shown, voter.model)
    message = ngettext(
        "The most influential voter cast %(votes)s vote. Without them, %(move)s, and %(lead)s.",
        "The most influential voter cast %(votes)s votes. Without them, %(move)s, and %(lead)s.",
        voter.votes,
    )
    detail = filled(
        message,
        votes=whole(voter.votes),
        move=_would_move(moved, voter.shift),
        lead=_the_lead_would(shown, audit, voter.changes_leader),
    )
    if voter.changes_leader:
        return Finding(question, _("Without one voter, the leader changes"), detail, True)
    if _leaves_its_interval(moved, voter.shift):
        return Finding(question, _("Further than the intervals allow"), detail, True)
    if moved.provisional or moved.separated:
        too_wide = filled(_("The interval of %(name)s is too wide to judge that by."), name=name_of(moved))
        return Finding(question, UNKNOWN, sentences(detail, too_wide), None)
    return Finding(question, _("Only within the intervals"), detail, False)


def _weights(shown: Shown, audit: BoardAudit, unweighted: Unweighted | None) -> Finding:
    manifest = shown.published.manifest
    if unweighted is None:
        return Finding(
            WEIGHTS,
            UNKNOWN,
            sentences(_("This snapshot is older than this check."), _left_out(manifest)),
            None,
        )
    detail = sentences(_with_equal_weights(shown, audit, unweighted), _left_out(manifest))
    shifts = {each.model: each.shift for each in unweighted.shifts}
    if unweighted.lighter_votes and unweighted.changes_leader:
        return Finding(WEIGHTS, _("With equal weights, the leader changes"), detail, True)
    if any(_leaves_its_interval(model, shifts[model.model]) for model in shown.board.models):
        return Finding(WEIGHTS, _("They move a rating beyond its interval"), detail, True)
    weightless = manifest.left_out.get(WEIGHTLESS, 0)
    if weightless > MANY_LEFT_OUT * (manifest.files[VOTES_FILE].rows or 0):
        return Finding(WEIGHTS, _("Many votes got no weight, and are not published"), detail, True)
    if weightless > MANY_LEFT_OUT * audit.votes:
        unknown = _("The dump does not say which boards they were on, and they are many beside this one’s.")
        return Finding(WEIGHTS, UNKNOWN, sentences(detail, unknown), None)
    answer = (
        _("Only within the intervals") if unweighted.lighter_votes else _("Every published vote weighs 1")
    )
    return Finding(WEIGHTS, answer, detail, False)


def _with_equal_weights(shown: Shown, audit: BoardAudit, unweighted: Unweighted) -> str:
    if not unweighted.lighter_votes:
        return _("No published vote of this board weighs less than 1, so equal weights move no rating.")
    furthest = unweighted.shifts[0]
    message = ngettext(
        "%(votes)s published vote weighs less than 1. "
        "If all weighed 1, %(move)s, no rating would move more, and %(lead)s.",
        "%(votes)s published votes weigh less than 1. "
        "If all weighed 1, %(move)s, no rating would move more, and %(lead)s.",
        unweighted.lighter_votes,
    )
    return filled(
        message,
        votes=whole(unweighted.lighter_votes),
        move=_would_move(_rated(shown, furthest.model), furthest.shift),
        lead=_the_lead_would(shown, audit, unweighted.changes_leader),
    )


def _left_out(manifest: Manifest) -> str:
    if not manifest.left_out:
        return _("The dump leaves out no votes.")
    votes, weightless = sum(manifest.left_out.values()), manifest.left_out.get(WEIGHTLESS, 0)
    message = ngettext(
        "The dump leaves out %(votes)s vote over all its boards, "
        "%(weightless)s of them for a weight of 0. What those would change cannot be checked.",
        "The dump leaves out %(votes)s votes over all its boards, "
        "%(weightless)s of them for a weight of 0. What those would change cannot be checked.",
        votes,
    )
    return filled(message, votes=whole(votes), weightless=whole(weightless))


def _other_prompts(shown: Shown, audit: BoardAudit) -> Finding:
    finding = _other(shown, "prompt", audit.widening.by_prompt, audit.widening.prompts)
    if finding.caution is False and shown.margins and shown.margins.unnamed_prompts:
        battles = shown.margins.unnamed_prompts
        message = ngettext(
            "%(battles)s battle of this board came without a prompt.",
            "%(battles)s battles of this board came without a prompt.",
            battles,
        )
        return Finding(finding.question, UNKNOWN, filled(message, battles=whole(battles)), None)
    return finding


def _other(shown: Shown, unit: str, ratio: float | None, count: int) -> Finding:
    if unit == "prompt":
        question = _("Would other prompts give the same result?")
        needs = _("This takes several prompts.")
        rests_on = ngettext(
            "The board rests on %(count)s prompt.", "The board rests on %(count)s prompts.", count
        )
        widening = _(
            "Allowing for the luck of which prompts these were, a typical interval is "
            "%(ratio)s times as wide as when only the votes are left to chance."
        )
    else:
        question = _("Would other voters give the same result?")
        needs = _("This takes votes that count singly and name several voters.")
        rests_on = ngettext(
            "The board rests on %(count)s voter.", "The board rests on %(count)s voters.", count
        )
        widening = _(
            "Allowing for the luck of which voters these were, a typical interval is "
            "%(ratio)s times as wide as when only the votes are left to chance."
        )
    if ratio is None:
        return Finding(question, UNKNOWN, needs, None)
    basis = filled(rests_on, count=whole(count))
    detail = sentences(basis, filled(widening, ratio=decimal(ratio, 2)))
    allowed_for = shown.published.leaderboard.parameters.resample == unit
    if ratio >= MUCH_WIDER and not allowed_for:
        return Finding(question, _("Less surely than the intervals say"), detail, True)
    if count < ENOUGH_UNITS:
        too_few = filled(_("This check takes %(needed)s."), needed=ENOUGH_UNITS)
        return Finding(question, UNKNOWN, sentences(basis, too_few), None)
    if allowed_for:
        return Finding(question, _("The intervals allow for that"), detail, False)
    return Finding(question, _("About as surely as the intervals say"), detail, False)


def _sides(audit: BoardAudit) -> Finding:
    question, bias = _("Does it matter which side an answer is on?"), audit.left_bias
    if bias is None:
        return Finding(question, UNKNOWN, _("The votes do not say which answer was on the left."), None)
    if bias.votes < ENOUGH_VOTES:
        message = _("This check takes %(needed)s votes whose sides are known, and there are %(votes)s.")
        return Finding(question, UNKNOWN, filled(message, needed=ENOUGH_VOTES, votes=bias.votes), None)
    worth = bias.points
    value, lower, upper = (signed(points(each)) for each in (worth.value, worth.lower, worth.upper))
    message = _(
        "Given the models' strengths, the left side is worth %(value)s points (%(lower)s to %(upper)s)."
    )
    detail = filled(message, value=value, lower=lower, upper=upper)
    if bias.share:
        won = filled(_("The left answer won %(share)s of decided votes."), share=percent(bias.share.value, 1))
        detail = sentences(won, detail)
    if worth.lower > 0 or worth.upper < 0:
        answer = _("Voters lean to the left") if worth.value > 0 else _("Voters lean to the right")
        return Finding(question, answer, detail, True)
    if max(worth.upper, -worth.lower) > SMALL_LEAN_IN_POINTS:
        detail = sentences(detail, _("That leaves room for no lean, and for a real one."))
        return Finding(question, UNKNOWN, detail, None)
    return Finding(question, _("No lean was found"), detail, False)


def _agreement(audit: BoardAudit) -> Finding:
    question, found = _("Do voters agree with each other?"), audit.agreement
    if found is None:
        return Finding(question, UNKNOWN, _("No battle has had two voters."), None)
    message = ngettext(
        "In %(pairs)s pair of votes on the same battle, both made the same choice "
        "%(observed)s of the time. Chance would give %(chance)s.",
        "In %(pairs)s pairs of votes on the same battle, both made the same choice "
        "%(observed)s of the time. Chance would give %(chance)s.",
        found.pairs,
    )
    detail = filled(
        message, pairs=whole(found.pairs), observed=percent(found.observed), chance=percent(found.by_chance)
    )
    if found.without_ties is not None:
        message = _("When neither chose a tie, they agreed %(share)s of the time.")
        detail = sentences(detail, filled(message, share=percent(found.without_ties)))
    above_chance = found.observed - found.by_chance
    # Two standard errors at most. The pairs on one battle are not independent.
    luck = 1 / math.sqrt(found.battles)
    if above_chance >= max(luck, LITTLE_ABOVE_CHANCE):
        return Finding(question, _("More than by chance"), detail, False)
    if above_chance + luck < 2 * LITTLE_ABOVE_CHANCE:
        return Finding(question, _("Hardly more than by chance"), detail, True)
    message = ngettext(
        "On %(battles)s battle, that may be luck.", "On %(battles)s battles, that may be luck.", found.battles
    )
    return Finding(question, UNKNOWN, sentences(detail, filled(message, battles=whole(found.battles))), None)


def _fit(audit: BoardAudit) -> Finding:
    question = _("Do the ratings match the results?")
    gaps = [
        abs(each.observed - each.predicted) for each in audit.win_rates if each.votes >= VOTES_TO_JUDGE_FIT
    ]
    if not gaps:
        return Finding(question, UNKNOWN, _("There are too few votes to judge."), None)
    if audit.worst_pairs and all(abs(pair.observed - pair.predicted) < EXACT for pair in audit.worst_pairs):
        detail = _("They match exactly, as they must with two models, or when all play only one baseline.")
        return Finding(question, UNKNOWN, detail, None)
    message = _(
        "In every band of odds with %(votes)s votes or more, favourites scored within "
        "%(gap)s percentage points of what the ratings say. These are the votes that were "
        "fitted, so it is no forecast."
    )
    detail = filled(message, votes=VOTES_TO_JUDGE_FIT, gap=decimal(100 * max(gaps)))
    return Finding(
        question, _("Only roughly") if max(gaps) > MISFIT else _("Closely"), detail, max(gaps) > MISFIT
    )


def _exposure(audit: BoardAudit) -> Finding:
    question = _("Did all models get a fair hearing?")
    busiest, quietest = audit.battle_shares[0], audit.battle_shares[-1]
    even = 2 / len(audit.battle_shares)
    message = ngettext(
        "%(name)s is in %(share)s of the battles, where an even share is %(even)s. "
        "The least-played is in %(battles)s battle.",
        "%(name)s is in %(share)s of the battles, where an even share is %(even)s. "
        "The least-played is in %(battles)s battles.",
        quietest.battles,
    )
    detail = filled(
        message,
        name=set_apart(busiest.model),
        share=percent(busiest.share, 1),
        even=percent(even, 1),
        battles=whole(quietest.battles),
    )
    if cut_off := sum(map(len, audit.islands)):
        answer = ngettext(
            "%(count)s model is cut off from the rest", "%(count)s models are cut off from the rest", cut_off
        )
        return Finding(question, filled(answer, count=cut_off), detail, True)
    if audit.votes < ENOUGH_VOTES:
        return _too_few_votes(Finding(question, "", detail, False), audit)
    if busiest.share > MANY_TIMES_AN_EVEN_SHARE * even or quietest.share < even / MANY_TIMES_AN_EVEN_SHARE:
        return Finding(question, _("Some played far more than others"), detail, True)
    return Finding(question, _("Battles link them all, and none dominates"), detail, False)
