"""Careless voting: each vote's chance under a bad habit, against its chance from an honest voter.

The honest voter is learnt from the votes so far, within limits: they may be unskilled, lean to one side or
tie often. A battle on which the others are split says nothing either way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp

from humaneval_ratings.arrays import Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import Groups, sum_by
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
    order = voters.order
    choice, left, pass_chance = ballots.choice[order], ballots.left[order], pass_chance[order]
    ordinary, gold = ballots.gold_task[order] < 0, ~np.isnan(pass_chance)
    tie, decided = choice == 0, ordinary & (choice != 0)
    tie_chance = _tie_chances(ballots, voters, log_odds, weights, parameters)

    # Seen from the chosen output: its log-odds, and 1 if it was on the left.
    edge, side = log_odds[order] * choice * decided, (left * choice).astype(np.float64)
    surprise = expit(-edge) * decided
    variance = surprise * (1 - surprise)
    slope, curve = edge * surprise, edge**2 * variance
    skill = 1 + voters.before(slope) / (voters.before(curve) + SKILL_SPREAD**-2)
    lean = voters.before(side * surprise) / (voters.before(side**2 * variance) + LEAN_SPREAD**-2)
    skill, lean = np.clip(skill, parameters.least_skill, MOST_SKILL), np.clip(lean, -MOST_LEAN, MOST_LEAN)
    honest = np.where(tie, tie_chance, (1 - tie_chance) * with_lapses(expit(skill * edge + lean * side)))
    passed = choice == ballots.gold_answer[order]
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
    ratios = [np.log(chance / honest) * (ordinary | gold) for chance in chances]
    priors = [logit(parameters.careless_prior) + np.log(share) + other_evidence for share in HABITS.values()]
    odds = np.array([prior + voters.evidence(each) for prior, each in zip(priors, ratios, strict=True)])
    either_way = np.logaddexp(0, logsumexp(odds, axis=0))
    careless = np.zeros(len(choice))
    for prior, each, habit_odds in zip(priors, ratios, odds, strict=True):
        # Finding where a habit began is dear, and pointless where the habit itself is unlikely.
        suspects = habit_odds - either_way > np.log(UNLIKELY)
        if len(rows := np.flatnonzero(suspects.repeat(voters.sizes))):
            groups = Groups(ballots.voter[order[rows]])
            careless[rows] += np.exp(
                groups.evidence_by_row(each[rows]) + groups.spread((prior - either_way)[suspects])
            )
    overall_skill = np.clip(1 + voters.total(slope) / (voters.total(curve) + SKILL_SPREAD**-2), 0, MOST_SKILL)
    return Carelessness(
        careless=voters.restore(np.minimum(careless, 1)),
        tie_chance=voters.restore(tie_chance),
        skill=voters.restore(voters.spread(overall_skill)),
        chance=-np.expm1(-either_way),
        habit=odds.argmax(axis=0),
    )


def _tie_chances(
    ballots: Ballots, voters: Groups, log_odds: Floats, weights: Floats, parameters: Parameters
) -> Floats:
    """From how often people tie on the board, at such odds and on this battle, and the voter's own record."""
    tie, say, board = ballots.choice == 0, weights * ballots.counted, ballots.board
    usual = ((sum_by(board, say * tie) + 2) / (sum_by(board, say) + 10))[board].clip(0.02, 0.9)
    odds = (2 * np.abs(log_odds)).astype(np.intp).clip(max=6)
    expected = usual * ((sum_by(odds, say * tie) + 5) / (sum_by(odds, say * usual) + 5))[odds]
    expected = expected.clip(0.01, 0.9)
    surprise, variance = say * (tie - expected), say * expected * (1 - expected)
    others_surprise = sum_by(ballots.battle, surprise)[ballots.battle] - surprise
    others_variance = sum_by(ballots.battle, variance)[ballots.battle] - variance
    expected = expit(logit(expected) + others_surprise / (others_variance + BATTLE_TIE_SPREAD**-2))
    usual, expected, tie = usual[voters.order], expected[voters.order], tie[voters.order]
    own = (voters.before(tie) + TIE_PRIOR_VOTES * usual) / (
        voters.before(np.ones(len(tie))) + TIE_PRIOR_VOTES
    )
    own = np.clip(own, 0.01, np.maximum(parameters.most_ties, usual))
    chances: Floats = expit(logit(expected) + logit(own) - logit(usual)).clip(0.01, 0.95)
    return chances
