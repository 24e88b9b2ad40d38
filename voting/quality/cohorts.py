"""Accounts too small to judge one by one, judged together with those that look like them.

A cohort is the accounts that joined on one day, or in one week, or that are of one size. When it rates a
model far from everyone else, all its votes on that model are set aside, whichever way they went.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from humaneval_ratings.arrays import Flags, Floats, Integers
from voting.quality.appearances import Appearances
from voting.quality.ballots import Ballots
from voting.quality.carelessness import with_lapses
from voting.quality.groups import number_in_order, sum_by
from voting.quality.parameters import Parameters

DAY = 86_400
SIZES = np.array([4, 16, 64])
# Less information than about a dozen even votes is too little for a normal approximation.
LEAST_INFORMATION = 3
MOST_PASSES = 12


@dataclass(frozen=True)
class Bloc:
    """A cohort that pulls."""

    cohort: str
    model: int
    favours: bool
    groups: Integers  # its members' records with that model


class _Partition:
    """Voters sorted into cohorts. A higher number is newer or smaller, and -1 is none."""

    def __init__(self, records: Appearances, cohort: Integers, names: list[str]) -> None:
        self.names = names
        keys = records.target.astype(np.int64) * (len(names) + 1) + cohort[records.voter] + 1
        keys, self.cell = number_in_order(keys)
        self.target, self.cohort = keys // (len(names) + 1), keys % (len(names) + 1) - 1

    def scores(self, surprise: Floats, information: Floats, cohort_taste: float) -> Floats:
        """For each cohort and target, how many standard errors it stands from the other voters."""
        inside, known = sum_by(self.cell, surprise), sum_by(self.cell, information)
        outside = sum_by(self.target, inside)[self.target] - inside
        known_outside = sum_by(self.target, known)[self.target] - known
        testable = (np.minimum(known, known_outside) >= LEAST_INFORMATION) & (self.cohort >= 0)
        known, known_outside = known.clip(LEAST_INFORMATION), known_outside.clip(LEAST_INFORMATION)
        gap = inside / known - outside / known_outside
        scores: Floats = testable * gap / np.sqrt(1 / known + 1 / known_outside + cohort_taste**2)
        return scores


class Cohorts:
    def __init__(self, ballots: Ballots, records: Appearances) -> None:
        self._records = records
        self._decisive = ballots.counted & (ballots.choice != 0)
        self._won = ballots.choice > 0
        size = len(SIZES) - np.searchsorted(SIZES, sum_by(ballots.voter, ballots.counted, ballots.voters))
        bounds = zip([0, *SIZES], SIZES, strict=False)
        sizes = [f"accounts of {low + 1} to {high} votes" for low, high in bounds]
        self._partitions = [
            _Partition(records, *_periods(ballots.joined_at, DAY, "joined on")),
            _Partition(records, *_periods(ballots.joined_at, 7 * DAY, "joined in the 7 days from")),
            # The largest accounts are no cohort: the tests of single voters can see them.
            _Partition(records, size - 1, sizes[::-1]),
        ]

    def blocs(self, log_odds: Floats, weights: Floats, parameters: Parameters) -> list[Bloc]:
        records, groups = self._records, self._records.groups
        chance = with_lapses(expit(log_odds))
        say, found = weights * self._decisive, list[Bloc]()
        # One bloc makes everyone else look odd too, so the plainest goes first and the rest is tested again.
        for _ in range(MOST_PASSES):
            information = groups.total((chance * (1 - chance) * say)[records.vote])
            # However often a voter votes, their own taste limits what they tell about their cohort.
            discount = 1 / (1 + parameters.taste**2 * information)
            pull = groups.total(((self._won - chance) * say)[records.vote] * records.sign)
            plainest = self._plainest(pull * discount, information * discount, parameters)
            if not plainest:
                break
            found += plainest
            say = say * ~self.set_aside(plainest)
        return found

    def set_aside(self, blocs: list[Bloc]) -> Flags:
        """For each vote, whether it belongs to a bloc."""
        records = self._records
        member = np.zeros(len(records.voter), bool)
        for bloc in blocs:
            member[bloc.groups] = True
        aside = np.zeros(len(self._won), bool)
        aside[records.vote[member.repeat(records.groups.sizes)]] = True
        return aside

    def _plainest(self, surprise: Floats, information: Floats, parameters: Parameters) -> list[Bloc]:
        """The one plainest bloc of each question."""
        scores = [part.scores(surprise, information, parameters.cohort_taste) for part in self._partitions]
        tests = max(sum(np.count_nonzero(score) for score in scores), 1)
        bar = -ndtri(parameters.cohort_false_alarm / (2 * tests))
        # Of two cohorts that differ only from each other, the newer or smaller accounts give way.
        suspects = [
            (abs(score[cell]) * (1 + 0.05 * part.cohort[cell] / len(part.names)), part, cell, score[cell])
            for part, score in zip(self._partitions, scores, strict=True)
            for cell in np.flatnonzero(np.abs(score) > bar)
        ]
        plainest: dict[int, Bloc] = {}
        for _, part, cell, score in sorted(suspects, key=lambda suspect: -suspect[0]):
            target = part.target[cell]
            if (question := int(self._records.scope_of_target[target])) not in plainest:
                name, model = part.names[part.cohort[cell]], int(self._records.model_of_target[target])
                plainest[question] = Bloc(name, model, bool(score > 0), np.flatnonzero(part.cell == cell))
        return list(plainest.values())


def _periods(times: Floats, length: int, words: str) -> tuple[Integers, list[str]]:
    known, cohort = ~np.isnan(times), np.full(len(times), -1)
    periods, cohort[known] = np.unique(times[known] // length, return_inverse=True)
    return cohort, [
        f"{words} {np.datetime64(int(period * length), 's').astype('M8[D]')}" for period in periods
    ]
