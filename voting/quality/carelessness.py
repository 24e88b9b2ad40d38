"""Careless voting: each vote's chance under a bad habit, against its chance from an honest voter.

The honest voter is learnt from the votes so far, within limits: they may be unskilled, lean to one side or
tie often. A battle on which the others are split says nothing either way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from humaneval_ratings.arrays import Flags, Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import Groups, Part, Sequences, sum_by
from voting.quality.parameters import Parameters

# Each habit's share of the careless voters, before any evidence.
HABITS = {
    "clicks at random": 0.6,
    "always left": 0.15,
    "always right": 0.1,
    "always a tie": 0.1,
    "picks the worse": 0.05,
}
HABIT_KEPT = 0.95
UNLIKELY = 0.02
LAPSE = 0.02  # anyone's chance of a slip, which bounds what one vote can prove
SKILL_SPREAD, MOST_SKILL = 0.3, 2.0
LEAN_SPREAD, MOST_LEAN = 0.25, 0.7
TIE_PRIOR_VOTES, BATTLE_TIE_SPREAD = 5, 1.0


@dataclass(frozen=True)
class Carelessness:
    careless: Floats  # for each vote, the chance that it was cast carelessly
    tie_chance: Floats  # for each vote, from its voter if they are honest
    skill: Floats  # for each vote, how its voter scales the others' log-odds
    chance: Floats  # for each group of `voters`, that they were ever careless
    habit: Integers  # for each group, the likeliest of HABITS


@dataclass(frozen=True)
class _Votes:
    """Those of some voters, each voter's together and in order."""

    choice: Integers
    left: Integers
    ordinary: Flags
    gold_answer: Integers
    pass_chance: Floats
    log_odds: Floats
    tie_chance: Floats


def with_lapses(chance: Floats) -> Floats:
    return LAPSE + (1 - 2 * LAPSE) * chance


def judge_carelessness(
    ballots: Ballots,
    voters: Groups,
    *,
    log_odds: Floats,
    pass_chance: Floats,
    weights: Floats,
    other_evidence: Floats,
    parameters: Parameters,
) -> Carelessness:
    usual_ties, expected_ties = _ties_among_others(ballots, log_odds, weights)
    careless, tie_chance, skill = (np.empty(len(ballots)) for _ in range(3))
    chance = np.empty(len(voters.sizes))
    habit = np.empty(len(voters.sizes), np.intp)

    def judge(part: Part) -> None:
        rows = voters.order[part.rows]
        votes = _Votes(
            choice=ballots.choice[rows],
            left=ballots.left[rows],
            ordinary=ballots.gold_task[rows] < 0,
            gold_answer=ballots.gold_answer[rows],
            pass_chance=pass_chance[rows],
            log_odds=log_odds[rows],
            tie_chance=_tie_chances(
                part, ballots.choice[rows] == 0, usual_ties[rows], expected_ties[rows], parameters
            ),
        )
        ratios, own_skill = _habit_ratios(part, votes, parameters)
        careless[rows], chance[part.groups], habit[part.groups] = _likely_habits(
            part, ratios, other_evidence[part.groups], parameters
        )
        tie_chance[rows] = votes.tie_chance
        skill[rows] = part.spread(own_skill)

    voters.in_parts(judge)
    return Carelessness(careless, tie_chance, skill, chance, habit)


def _habit_ratios(voters: Sequences, votes: _Votes, parameters: Parameters) -> tuple[list[Floats], Floats]:
    """For each of HABITS, each vote's log likelihood ratio against honesty. And each voter's skill."""
    choice, left, tie_chance, pass_chance = votes.choice, votes.left, votes.tie_chance, votes.pass_chance
    gold = ~np.isnan(pass_chance)
    tie = choice == 0
    decided = votes.ordinary & ~tie

    # Seen from the chosen output: its log-odds, and 1 if it was on the left.
    edge, side = votes.log_odds * choice * decided, (left * choice).astype(np.float64)
    surprise = expit(-edge) * decided
    variance = surprise * (1 - surprise)
    slope, curve = edge * surprise, edge**2 * variance
    skill = 1 + voters.before(slope) / (voters.before(curve) + SKILL_SPREAD**-2)
    lean = voters.before(side * surprise) / (voters.before(side**2 * variance) + LEAN_SPREAD**-2)
    skill, lean = np.clip(skill, parameters.least_skill, MOST_SKILL), np.clip(lean, -MOST_LEAN, MOST_LEAN)
    honest = np.where(tie, tie_chance, (1 - tie_chance) * with_lapses(expit(skill * edge + lean * side)))
    passed = choice == votes.gold_answer
    honest[gold] = np.where(passed, pass_chance, (1 - pass_chance) / 2)[gold]

    at_random = np.where(tie, tie_chance, (1 - tie_chance) / 2)
    worse = np.where(gold, np.where(passed, LAPSE, 1 - LAPSE), with_lapses(expit(-edge)))
    slip = (1 - HABIT_KEPT) * honest
    chances = (
        at_random,
        np.where(left == 0, honest, HABIT_KEPT * (side > 0) + slip),
        np.where(left == 0, honest, HABIT_KEPT * (side < 0) + slip),
        HABIT_KEPT * tie + slip,
        np.where(tie, tie_chance, (1 - tie_chance) * worse),
    )
    ratios = [np.log(chance / honest) * (votes.ordinary | gold) for chance in chances]
    overall_skill = 1 + voters.total(slope) / (voters.total(curve) + SKILL_SPREAD**-2)
    return ratios, np.clip(overall_skill, 0, MOST_SKILL)


def _likely_habits(
    voters: Sequences, ratios: list[Floats], other_evidence: Floats, parameters: Parameters
) -> tuple[Floats, Floats, Integers]:
    """`careless`, `chance` and `habit`, as in `Carelessness`."""
    priors = [logit(parameters.careless_prior) + np.log(share) + other_evidence for share in HABITS.values()]
    odds = np.array([prior + voters.evidence(each) for prior, each in zip(priors, ratios, strict=True)])
    either_way = np.logaddexp(0, np.logaddexp.reduce(odds))
    careless = np.zeros(len(ratios[0]))
    for prior, each, habit_odds in zip(priors, ratios, odds, strict=True):
        # Finding where a habit began is dear, and pointless where the habit itself is unlikely.
        suspects = habit_odds - either_way > np.log(UNLIKELY)
        if len(rows := np.flatnonzero(suspects.repeat(voters.sizes))):
            groups = Sequences(voters.sizes[suspects])
            careless[rows] += np.exp(
                groups.evidence_by_row(each[rows]) + groups.spread((prior - either_way)[suspects])
            )
    return np.minimum(careless, 1), -np.expm1(-either_way), odds.argmax(axis=0)


def _ties_among_others(ballots: Ballots, log_odds: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each vote, how often people tie on its board, and the log-odds at such odds and on its battle."""
    tie, say, board = ballots.choice == 0, weights * ballots.counted, ballots.board
    usual = ((sum_by(board, say * tie) + 2) / (sum_by(board, say) + 10))[board].clip(0.02, 0.9)
    odds = (2 * np.abs(log_odds)).astype(np.intp).clip(max=6)
    expected = usual * ((sum_by(odds, say * tie) + 5) / (sum_by(odds, say * usual) + 5))[odds]
    expected = expected.clip(0.01, 0.9)
    others_surprise = _of_the_others(ballots.battle, say * (tie - expected))
    others_variance = _of_the_others(ballots.battle, say * expected * (1 - expected))
    return usual, logit(expected) + others_surprise / (others_variance + BATTLE_TIE_SPREAD**-2)


def _of_the_others(battle: Integers, values: Floats) -> Floats:
    return sum_by(battle, values)[battle] - values


def _tie_chances(
    voters: Sequences, tie: Flags, usual: Floats, expected: Floats, parameters: Parameters
) -> Floats:
    """The others' ties, moved by the voter's own record."""
    own = (voters.before(tie) + TIE_PRIOR_VOTES * usual) / (
        voters.before(np.ones(len(tie))) + TIE_PRIOR_VOTES
    )
    own = np.clip(own, 0.01, np.maximum(parameters.most_ties, usual))
    chances: Floats = expit(expected + logit(own) - logit(usual)).clip(0.01, 0.95)
    return chances
