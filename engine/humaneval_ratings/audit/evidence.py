"""One board with its raw fit and its single votes: what every check starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..arrays import Floats, Integers
from ..bootstrap import Fit
from ..observations import Observations
from ..scale import Scale


@dataclass(frozen=True)
class BoardVotes:
    """The votes that entered a board, each seen from the model whose name sorts first."""

    observation: Integers
    battle: Integers  # numbered from 0 within the board
    half_points: Integers
    weight: Floats
    left: Integers  # 1, -1, or 0 where unknown
    voter: Integers  # a place among the sorted names, or -1


@dataclass(frozen=True)
class Evidence:
    observations: Observations
    ballots: BoardVotes
    scale: Scale
    fit: Fit

    @cached_property
    def chance(self) -> Floats:
        """(pairs,) the fitted probability that the first model wins."""
        return np.asarray(expit(self.observations.pairs.differences(self.fit.optimum.parameters)))

    @cached_property
    def totals(self) -> Floats:
        """(2, pairs): the weight of each pair's observations, and how much of it the first model won."""
        observations = self.observations
        return observations.by_pair(np.array([observations.weight, observations.weight * observations.score]))

    @cached_property
    def published(self) -> Floats:
        """The ratings as printed. Choices made on these cannot turn on a fit's last bits."""
        return np.array([round(rating, 2) for rating in self.fit.ratings.tolist()])

    @cached_property
    def contenders(self) -> Integers:
        """The ranked models, best first, or those of the largest group while fewer than two are ranked."""
        models = np.flatnonzero(self.scale.ranked if self.scale.ranked.sum() > 1 else self.scale.connected)
        return models[np.argsort(-self.published[models], kind="stable")]
