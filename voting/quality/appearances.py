"""Votes seen from each of their two models, grouped into one voter's record with one model."""

import numpy as np

from humaneval_ratings.arrays import Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import Groups, sum_by


class Appearances:
    """Two rows for each ordinary vote. A group is one voter and one target: a model within a scope."""

    def __init__(self, ballots: Ballots, scope: Integers) -> None:
        votes = np.flatnonzero(ballots.gold_task < 0)
        self._models, self._voters, self._votes = len(ballots.models), ballots.voters, len(ballots)
        model = np.column_stack([ballots.model_a[votes], ballots.model_b[votes]]).ravel()
        vote = votes.repeat(2)
        self.groups = Groups(self.key(scope[vote], model, ballots.voter[vote]))
        self.vote = vote[self.groups.order]
        self.sign = np.where(self.groups.order % 2, np.int8(-1), np.int8(1))  # 1 for model_a
        self.outcome = ballots.choice[self.vote] * self.sign  # 1 where the model won, -1 where it lost
        targets, self.voter = np.divmod(self.groups.keys, self._voters)
        targets, self.target = np.unique(targets, return_inverse=True)
        self.scope_of_target, self.model_of_target = np.divmod(targets, self._models)

    def key(self, scope: Integers, model: Integers, voter: Integers) -> Integers:
        return (scope.astype(np.int64) * self._models + model) * self._voters + voter

    def either(self, by_group: Floats) -> Floats:
        """For each vote, the chance that a thing holds for either of its groups."""
        logs = np.log1p(-np.minimum(by_group, 1 - 1e-12))
        return -np.expm1(sum_by(self.vote, self.groups.spread(logs), self._votes))
