"""From strengths in log-odds to points, with each group of connected models anchored by itself."""

import numpy as np

from .arrays import Flags, Floats
from .leaderboard import CENTRE, POINTS_PER_LOG_ODDS
from .observations import Observations


class Scale:
    def __init__(self, observations: Observations, min_votes: int) -> None:
        votes = observations.model_votes
        self.established: Flags = votes >= min_votes
        _, self.group = np.unique(observations.pairs.groups(), return_inverse=True)
        sizes, group_votes = np.bincount(self.group), np.bincount(self.group, votes)
        largest = max(range(len(sizes)), key=lambda group: (sizes[group], group_votes[group]))
        self.connected: Flags = self.group == largest
        self.ranked: Flags = self.established & self.connected
        self._anchors = self.established | (np.bincount(self.group, self.established) == 0)[self.group]

    def ratings(self, strengths: Floats) -> Floats:
        """(models,) points, with each group's anchors averaging 1000."""
        everyone = np.ones(len(strengths), bool)
        return self.redrawn(strengths, everyone, np.full(len(strengths), float(CENTRE)))

    def redrawn(self, strengths: Floats, present: Flags, ratings: Floats) -> Floats:
        """(models,) points from a refit, and NaN for a model on which it is silent.

        The anchors that are present keep the average that they have in `ratings`. Holding them at 1000
        would move every model whenever a strong or a weak anchor is missing.
        """
        points = strengths * POINTS_PER_LOG_ODDS
        anchors = self._anchors & present
        with np.errstate(invalid="ignore"):
            shift = np.bincount(self.group, (ratings - points) * anchors) / np.bincount(self.group, anchors)
        return np.where(present, points + shift[self.group], np.nan)
