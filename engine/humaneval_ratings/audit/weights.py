"""What the ratings owe to the votes' weights, which are the one input that a reader cannot recompute."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec.structs import asdict

from ..arrays import Floats
from ..bootstrap import fit_raw
from ..dataset import Dataset
from ..leaderboard import BoardKey
from ..observations import Observations, board_observations, board_totals
from ..ranks import rounded
from ..scale import Scale
from .evidence import Evidence
from .findings import ModelShift, Unweighted


class EqualWeights:
    """Every board, fitted as if each vote in the file weighed 1."""

    def __init__(self, dataset: Dataset) -> None:
        weight = dataset.votes.weight
        self._lighter = board_totals(dataset, weight < 1)
        self._ignored = board_totals(dataset, weight == 0)
        self._dataset = dataset

    @cached_property
    def _observed_anew(self) -> dict[BoardKey, dict[str, float]]:
        votes = self._dataset.votes
        equal = replace(self._dataset, votes=replace(votes, weight=np.ones(len(votes.weight))))
        return {key: _strengths(found) for key, found in board_observations(equal) if found}

    def effect_on(self, evidence: Evidence) -> Unweighted:
        key, models = evidence.observations.key, evidence.observations.models
        ratings = self._ratings(evidence) if self._lighter[key] else evidence.fit.ratings
        shifts = [
            ModelShift(model, rounded(shift, 2))
            for model, shift in zip(models, ratings - evidence.fit.ratings, strict=True)
        ]
        return Unweighted(
            **asdict(key),
            lighter_votes=self._lighter[key],
            ignored_votes=self._ignored[key],
            changes_leader=bool(np.round(ratings[evidence.contenders], 2).argmax() != 0),
            shifts=sorted(shifts, key=lambda each: (-abs(each.shift), each.model)),
        )

    def _ratings(self, evidence: Evidence) -> Floats:
        """On the published scale: the same anchors keep the same average."""
        observations = evidence.observations
        if observations.majority or self._ignored[observations.key]:
            by_name = self._observed_anew[observations.key]
        else:  # the same observations, and sums of halves are exact in any order
            by_name = _strengths(replace(observations, weight=np.ones(len(observations.weight))))
        strengths = np.array([by_name[model] for model in observations.models])
        return evidence.scale.ratings(strengths)


def _strengths(observations: Observations) -> dict[str, float]:
    fitted = fit_raw(observations, Scale(observations, min_votes=0))
    return dict(zip(observations.models, fitted.optimum.parameters.tolist(), strict=True))
