"""A cheap estimate of a draw's curvature, from its weight on each pair of models alone.

It only steers the steps of a refit. Where they end is decided by the exact gradient.
"""

import numpy as np

from .arrays import Floats
from .likelihood import Likelihood, Sample

_TINY = 1e-12


class PairSummary:
    """The full fit with each pair's rows merged into one, at their mean covariates."""

    def __init__(self, likelihood: Likelihood, sample: Sample, optimum: Floats, pair_weight: Floats) -> None:
        pairs = likelihood.pairs
        by_pair, across, among = (moment[0] for moment in likelihood.moments(optimum[None], sample))
        means = across / np.maximum(by_pair, _TINY)
        self._merged = Likelihood(pairs, np.arange(len(pairs)), means)
        self._within_pairs = among - across @ means.T
        unit = self._merged.moments(optimum[None], Sample(np.ones((1, len(pairs))), sample.score))[0][0]
        self._correction = by_pair / np.maximum(unit * pair_weight, _TINY)

    def curvature(self, parameters: Floats, by_pair: Sample) -> Floats:
        """(fits, size, size), equal to the exact curvature at the full fit and with the full weights."""
        matrix = self._merged.curvature(parameters, Sample(by_pair.weight * self._correction, by_pair.score))
        models = self._merged.pairs.models
        matrix[:, models:, models:] += self._within_pairs
        return matrix
