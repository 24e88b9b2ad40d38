"""Votes seen from each of their two models, grouped into one voter's record with one model."""

import numpy as np

from humaneval_ratings.arrays import Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import Groups, number_in_order, sum_by


class Appearances:
    """Two rows for each ordinary vote. A group is one voter and one target: a model within a scope."""

    def __init__(self, ballots: Ballots, scope: Integers) -> None:
        votes = np.flatnonzero(ballots.gold_task < 0).astype(np.int32)
        self._models, self._votes = len(ballots.models), len(ballots)
        self._targets = (int(scope.max()) + 1) * self._models
        models = np.column_stack([ballots.model_a[votes], ballots.model_b[votes]])
        self.groups = Groups(self.key(scope[votes, None], models, ballots.voter[votes, None]).ravel())
        self.vote = votes[self.groups.order // 2]
        self.sign = np.where(self.groups.order % 2, np.int8(-1), np.int8(1))  # 1 for model_a
        self.outcome = ballots.choice.astype(np.int8)[self.vote] * self.sign  # 1 for a win, -1 for a loss
        self.voter = (self.groups.keys // self._targets).astype(np.int32)
        targets, self.target = number_in_order(self.groups.keys % self._targets)
        self.scope_of_target, self.model_of_target = np.divmod(targets, self._models)

    def key(self, scope: Integers, model: Integers, voter: Integers) -> Integers:
        """The voter comes first, so that neighbouring groups draw on neighbouring votes."""
        return voter.astype(np.int64) * self._targets + scope.astype(np.int64) * self._models + model

    def either(self, by_group: Floats) -> Floats:
        """For each vote, the chance that a thing holds for either of its groups."""
        logs = np.log1p(-np.minimum(by_group, 1 - 1e-12))
        return -np.expm1(sum_by(self.vote, self.groups.spread(logs), self._votes))
