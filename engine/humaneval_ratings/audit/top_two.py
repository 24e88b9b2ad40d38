"""How few votes, if dropped, put the runner-up ahead of the leader."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ..arrays import Floats, Integers
from ..bootstrap import sample_of_totals
from ..fit import Optimum, fit
from ..leaderboard import POINTS_PER_LOG_ODDS
from ..ranks import rounded
from .evidence import Evidence
from .findings import TopTwo

MAX_ROUNDS = 40
# The runner-up must lead by enough to show in the printed ratings.
SWAPPED_GAP = -0.01 / POINTS_PER_LOG_ODDS


def top_two(evidence: Evidence) -> TopTwo:
    """A greedy search whose answer is confirmed by a refit. A smaller set may exist."""
    search = _Search(evidence)
    leader, runner_up = evidence.contenders[:2]
    names = evidence.observations.models
    gap = rounded(evidence.published[leader] - evidence.published[runner_up], 2)
    dropped = search.run()
    if dropped is None:
        return TopTwo(names[leader], names[runner_up], gap, None, None)
    gap_after = rounded(-search.gap(search.without(dropped)) * POINTS_PER_LOG_ODDS, 2)
    return TopTwo(
        names[leader], names[runner_up], gap, int(evidence.observations.votes[dropped].sum()), gap_after
    )


class _Search:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._observations = evidence.observations
        self._leader, self._runner_up = evidence.contenders[:2]
        self._latest = evidence.fit.optimum

    def run(self) -> Integers | None:
        """Drop the votes that help the leader most, half of the estimated need at a time, and look again."""
        dropped: Integers = np.empty(0, np.intp)
        for _ in range(MAX_ROUNDS):
            support = self._support(self._latest)
            support[dropped] = 0
            helpful = np.flatnonzero(support > 0)
            if not len(helpful):
                return None
            helpful = helpful[
                np.argsort(-support[helpful] / self._observations.votes[helpful], kind="stable")
            ]
            need = np.searchsorted(np.cumsum(support[helpful]), self.gap(self._latest) - SWAPPED_GAP) + 1
            too_few, dropped = len(dropped), np.concatenate([dropped, helpful[: (need + 1) // 2]])
            if self._swaps(dropped):
                dropped = self._shortest_prefix(dropped, too_few)
                return dropped if self._still_connected(dropped) else None
        return None

    def gap(self, optimum: Optimum) -> float:
        return float(optimum.parameters[self._leader] - optimum.parameters[self._runner_up])

    def without(self, dropped: Integers) -> Optimum:
        weight = self._remaining_weight(dropped)
        totals = self._observations.by_pair(np.array([weight, weight * self._observations.score]))
        sample = sample_of_totals(totals[:1], totals[1:])
        self._latest = fit(self._evidence.fit.likelihood, sample, self._latest.parameters)
        return self._latest

    def _swaps(self, dropped: Integers) -> bool:
        return self.gap(self.without(dropped)) <= SWAPPED_GAP

    def _shortest_prefix(self, dropped: Integers, too_few: int) -> Integers:
        enough = len(dropped)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if self._swaps(dropped[:middle]) else (middle, enough)
        return dropped[:enough]

    def _remaining_weight(self, dropped: Integers) -> Floats:
        weight = self._observations.weight.copy()
        weight[dropped] = 0
        return weight

    def _still_connected(self, dropped: Integers) -> bool:
        """Whether the remaining votes compare the two at all. If not, their order is the ridge's doing."""
        pairs = self._observations.pairs
        met = self._observations.by_pair(self._remaining_weight(dropped)) > 0
        graph = coo_array((np.ones(met.sum()), (pairs.first[met], pairs.second[met])), (pairs.models,) * 2)
        _, group = connected_components(graph, directed=False)
        return bool(group[self._leader] == group[self._runner_up])

    def _support(self, optimum: Optimum) -> Floats:
        """To first order, how much of the gap each observation accounts for."""
        observations, pairs = self._observations, self._observations.pairs
        response = optimum.inverse_curvature[self._leader] - optimum.inverse_curvature[self._runner_up]
        chance = expit(pairs.differences(optimum.parameters))[observations.pair]
        support = (
            observations.weight
            * (observations.score - chance)
            * pairs.differences(response)[observations.pair]
        )
        # Rounding makes equals equal, so that the last bits of the fit do not choose between them.
        return np.asarray(np.round(support, 10))
