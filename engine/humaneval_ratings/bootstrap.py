"""Fitting one board, and refitting it on resampled observations for its intervals."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from .arrays import Floats, ratio_or_zero
from .fit import Optimum, fit, refit
from .leaderboard import Parameters
from .likelihood import Likelihood, Sample
from .observations import Observations
from .resampling import Units, drawn_weights
from .scale import Scale
from .summary import PairSummary


@dataclass(frozen=True)
class Fit:
    """A raw or a style-controlled fit on all of a board's observations."""

    likelihood: Likelihood
    optimum: Optimum
    ratings: Floats
    summary: PairSummary | None = None  # only where there are covariates

    @property
    def coefficients(self) -> Floats:
        return self.optimum.parameters[len(self.ratings) :]

    def redraw(self, scale: Scale, by_pair: Sample, by_row: Sample | None = None) -> Floats:
        """(fits, models) points, NaN for a model with no weight. A fit with covariates needs `by_row`."""
        if self.summary and by_row:
            estimate = partial(self.summary.curvature, by_pair=by_pair)
            optima = refit(self.likelihood, by_row, self.optimum, estimate_curvature=estimate)
        else:
            optima = refit(self.likelihood, by_pair, self.optimum)
        strengths = optima[:, : len(self.ratings)]
        present = self.likelihood.pairs.total_by_model(by_pair.weight) > 0
        return np.array([scale.redrawn(*draw, self.ratings) for draw in zip(strengths, present, strict=True)])


def fit_raw(observations: Observations, scale: Scale) -> Fit:
    likelihood = Likelihood.of_pairs(observations.pairs)
    optimum = fit(likelihood, pair_sample(observations, observations.weight[None]))
    return Fit(likelihood, optimum, scale.ratings(optimum.parameters))


def fit_controlled(observations: Observations, scale: Scale, covariates: Floats, raw: Fit) -> Fit:
    likelihood = Likelihood(observations.pairs, observations.pair, covariates)
    guess = np.concatenate([raw.optimum.parameters, np.zeros(len(covariates))])
    sample = Sample(observations.weight[None], observations.score)
    optimum = fit(likelihood, sample, guess)
    likelihood.settle_near(optimum.parameters)
    summary = PairSummary(likelihood, sample, optimum.parameters, observations.by_pair(observations.weight))
    return Fit(likelihood, optimum, scale.ratings(optimum.parameters[: len(observations.models)]), summary)


def pair_sample(observations: Observations, weights: Floats) -> Sample:
    """(fits, observations) weights, summed to one row a pair."""
    won = np.array([observations.by_pair(weight * observations.score) for weight in weights])
    return sample_of_totals(observations.by_pair(weights), won)


def sample_of_totals(weight: Floats, won: Floats) -> Sample:
    return Sample(weight, ratio_or_zero(won, weight))


def draw_ratings(
    observations: Observations,
    scale: Scale,
    fits: list[Fit],
    units: Units,
    parameters: Parameters,
    pool: Executor,
    advance: Callable[[float], None] = lambda share: None,
) -> Floats:
    """(fits, draws, models) points. All fits see the same draws."""

    def redraw(draws: range) -> list[Floats]:
        weights = drawn_weights(observations, units, parameters.seed, draws)
        by_pair, by_row = pair_sample(observations, weights), Sample(weights, observations.score)
        return [fit.redraw(scale, by_pair, by_row) for fit in fits]

    size, draws = _batch_size(observations), range(parameters.bootstrap)
    batches = []
    for batch in pool.map(redraw, [draws[start : start + size] for start in draws[::size]]):
        batches.append(batch)
        advance(len(batch[0]) / len(draws))
    return np.concatenate(batches, axis=1)


def interval(draws: Floats, ratings: Floats) -> Floats:
    """(2, models): the 2.5% and 97.5% points of (draws, models). A model in no draw keeps its rating."""
    silent = np.isnan(draws).all(axis=0)
    bounds: Floats = np.nanquantile(
        np.where(silent, ratings, draws), [0.025, 0.975], axis=0, method="weibull"
    )
    return bounds


def _batch_size(observations: Observations) -> int:
    """Draws to refit together. It depends on the board alone, so that threads cannot touch the result."""
    cells = max(len(observations.score), len(observations.models) ** 2)
    return next((size for size in (50, 25, 10) if size * cells <= 1 << 17), 5)
