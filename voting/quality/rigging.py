"""A steady pull for or against one model, by one voter or by several together.

Each voter's record with each model gives a likelihood ratio: rigging, against an honest taste for it. Then,
for each model and direction, the ratios of all voters say what share of them rig. Records that prove nothing
one by one become telling when too many point the same way, and a lone one must outweigh all the places we
looked.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from humaneval_ratings.arrays import Floats
from voting.quality.appearances import Appearances
from voting.quality.ballots import Ballots
from voting.quality.carelessness import Carelessness, with_lapses
from voting.quality.groups import Part, sum_by
from voting.quality.parameters import Parameters

# How often a rigger overrides their own judgment, and the share of riggers who do so.
ZEAL = {0.97: 0.8, 0.6: 0.2}
# The shares of a model's voters that might be rigging together.
SHARES = np.geomspace(2e-4, 0.15, 6)
# However many others rig, a voter is only half suspected until their own likelihood ratio reaches this.
OWN_EVIDENCE = 5
# With a variance above this, the others have said too little about two models to call any vote a pull.
MOST_DOUBT = 0.3
# Ratios are capped here, in nats: far past certainty, and short of overflow.
MOST_EVIDENCE = 200
# A voter who hunts for a model skips it this much less often than other battles.
HUNTER_SKIPS = 0.1


@dataclass(frozen=True)
class Rigging:
    """For each group of `records`, the chance that it is rigged in favour of its model, and against."""

    records: Appearances
    favours: Floats
    buries: Floats

    @cached_property
    def chance(self) -> Floats:
        return np.minimum(self.favours + self.buries, 1)


def judge_rigging(
    records: Appearances,
    carelessness: Carelessness,
    *,
    log_odds: Floats,
    doubt: Floats,
    hunting: Floats,
    parameters: Parameters,
) -> Rigging:
    evidence = np.empty((2, len(records.voter)))

    def weigh_records(part: Part) -> None:
        vote, outcome = records.vote[part.rows], records.outcome[part.rows]
        edge = log_odds[vote] * carelessness.skill[vote] * records.sign[part.rows]
        chance, decided = expit(edge), outcome != 0
        surprise, variance = ((outcome > 0) - chance) * decided, chance * (1 - chance) * decided
        taste = part.before(surprise) / (part.before(variance) + 1 / (parameters.taste**2 + doubt[vote]))
        honest = (1 - carelessness.tie_chance[vote]) * with_lapses(expit((edge + taste) * outcome))
        telling = (doubt[vote] < MOST_DOUBT) & (carelessness.careless[vote] < 0.5)
        for direction, of_groups in zip((1, -1), evidence, strict=True):
            gain = (outcome == direction) / honest
            ratios = [
                np.log(share) + part.evidence(np.log(zeal * gain + 1 - zeal) * telling)
                for zeal, share in ZEAL.items()
            ]
            of_groups[part.groups] = np.logaddexp(*ratios)

    records.groups.in_parts(weigh_records)
    return Rigging(records, *(_membership(records, each + hunting, parameters) for each in evidence))


def hunting_evidence(ballots: Ballots, records: Appearances) -> Floats:
    """For each group of records by question, the log likelihood ratio that it was found by skipping."""
    skips, groups = ballots.skips, records.groups
    skipped = np.zeros(len(groups.keys))
    # On a question without any vote, a key would run into the next voter's.
    voted_on = skips.question <= ballots.question.max()
    for model in (skips.model_a, skips.model_b):
        keys = records.key(skips.question, model, skips.voter)[voted_on]
        place = np.searchsorted(groups.keys, keys).clip(max=len(groups.keys) - 1)
        skipped += sum_by(place, groups.keys[place] == keys, len(skipped))
    all_skips = np.bincount(skips.voter, minlength=ballots.voters)[records.voter]
    all_votes = sum_by(ballots.voter, ballots.gold_task < 0, ballots.voters)[records.voter]
    other_skips = all_skips - skipped
    rate = other_skips / (other_skips + all_votes - groups.sizes + 2)
    ratio = groups.sizes * np.log((1 - HUNTER_SKIPS * rate) / (1 - rate)) + skipped * np.log(HUNTER_SKIPS)
    # Most riggers do not hunt, so not hunting clears nobody.
    evidence: Floats = np.logaddexp(np.log(0.7), np.log(0.3) + ratio)
    return evidence


def _membership(records: Appearances, evidence: Floats, parameters: Parameters) -> Floats:
    """For each group, the chance that its voter is among those who rig its target."""
    target, ratio = records.target, np.exp(np.minimum(evidence, MOST_EVIDENCE))
    attacked = parameters.rigging_prior / (2 * len(records.model_of_target))
    fits = [np.full(len(records.model_of_target), np.log1p(-attacked))]
    fits += [np.log(attacked / len(SHARES)) + sum_by(target, np.log1p(s * (ratio - 1))) for s in SHARES]
    member = np.zeros(len(ratio))
    for share, belief in zip(SHARES, softmax(fits, axis=0)[1:], strict=True):
        member += belief[target] * share * ratio / (1 + share * (ratio - 1))
    suspicion: Floats = member * ratio / (ratio + OWN_EVIDENCE)
    return suspicion
