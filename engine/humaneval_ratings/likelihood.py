"""The penalised Bradley-Terry log-likelihood, as in the methodology, for a batch of fits at once.

    p = σ(θa − θb + β·x)
    objective = Σ weight · (y · ln p + (1 − y) · ln(1 − p))  −  (RIDGE / 2) · Σ parameter²

A row of parameters holds the models' strengths θ in log-odds, then the coefficients β of the covariates x.
The fit needs only the objective's gradient and curvature. `short_cuts` has what makes those quick.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Integers
from .leaderboard import RIDGE
from .pairs import Pairs
from .short_cuts import Chunk, Nearby, chunks_of

# Rows are taken this many at a time, so that the arrays in between stay in the processor's cache.
CHUNK_ROWS = 1 << 14


@dataclass(frozen=True)
class Sample:
    """What a batch of fits sees. `weight` is (fits, rows); `score` is the same, or (rows,) when shared."""

    weight: Floats
    score: Floats

    def only(self, fits: Integers) -> "Sample":
        return Sample(self.weight[fits], self.score if self.score.ndim == 1 else self.score[fits])


class Likelihood:
    """Rows sorted by `pair`, with (features, rows) covariates from -1 to 1. Every pair has a row."""

    def __init__(self, pairs: Pairs, pair: Integers, covariates: Floats) -> None:
        self.pairs = pairs
        self.covariates = covariates
        self.size = pairs.models + len(covariates)
        self._pair = pair
        self._chunks = chunks_of(pair, CHUNK_ROWS)
        self._nearby: Nearby | None = None

    @classmethod
    def of_pairs(cls, pairs: Pairs) -> "Likelihood":
        """Without covariates, one row for each pair says all there is to say."""
        return cls(pairs, np.arange(len(pairs)), np.empty((0, len(pairs))))

    def objective(self, parameters: Floats, sample: Sample) -> Floats:
        """(fits,): what is maximised, written plainly. The tests hold the derivatives below to it."""
        strengths, coefficients = np.hsplit(parameters, [self.pairs.models])
        log_odds = self.pairs.differences(strengths)[:, self._pair] + coefficients @ self.covariates
        log_win = -np.logaddexp(0, -log_odds)
        log_loss = -np.logaddexp(0, log_odds)
        by_row = sample.weight * (sample.score * log_win + (1 - sample.score) * log_loss)
        objective: Floats = by_row.sum(axis=1) - RIDGE / 2 * (parameters**2).sum(axis=1)
        return objective

    def gradient(self, parameters: Floats, sample: Sample) -> Floats:
        """(fits, size): from each row's weight · (y − p). One row of `parameters` may stand for every fit."""
        fits = len(sample.weight)
        by_pair = np.zeros((fits, len(self.pairs)))
        by_feature = np.zeros((fits, len(self.covariates)))
        for chunk, chance in self._chances(parameters):
            # Reusing `chance` keeps the work in cache, but one row shared by all the fits is too small.
            spare = chance if len(chance) == fits else None
            surprise = np.subtract(sample.score[..., chunk.rows], chance, out=spare)
            surprise = np.multiply(surprise, sample.weight[:, chunk.rows], out=spare)
            chunk.add_up(surprise, by_pair)
            by_feature += surprise @ self.covariates[:, chunk.rows].T
        gradient: Floats = np.hstack([self.pairs.net_by_model(by_pair), by_feature])
        return gradient - RIDGE * parameters

    def curvature(self, parameters: Floats, sample: Sample) -> Floats:
        """(fits, size, size): minus the Hessian, which the ridge keeps positive definite."""
        pairs, models = self.pairs, self.pairs.models
        by_pair, across, among = self.moments(parameters, sample)
        matrix = np.zeros((len(by_pair), self.size, self.size))
        matrix[:, pairs.first, pairs.second] = matrix[:, pairs.second, pairs.first] = -by_pair
        matrix[:, models:, :models] = pairs.net_by_model(across)
        matrix[:, :models, models:] = matrix[:, models:, :models].transpose(0, 2, 1)
        matrix[:, models:, models:] = among
        diagonal = np.arange(self.size)
        matrix[:, diagonal[:models], diagonal[:models]] = pairs.total_by_model(by_pair)
        matrix[:, diagonal, diagonal] += RIDGE
        return matrix

    def moments(self, parameters: Floats, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """Sums of v = weight * p * (1 - p): v by pair, v * x by pair, and v * x * x' over all rows."""
        fits, features = len(sample.weight), len(self.covariates)
        by_pair = np.zeros((fits, len(self.pairs)))
        across = np.zeros((fits, features, len(self.pairs)))
        among = np.zeros((fits, features, features))
        for chunk, chance in self._chances(parameters):
            variance = chance * (1 - chance) * sample.weight[:, chunk.rows]
            chunk.add_up(variance, by_pair)
            covariates = self.covariates[:, chunk.rows]
            for feature, covariate in enumerate(covariates):
                scaled = variance * covariate
                chunk.add_up(scaled, across[:, feature])
                among[:, feature] += scaled @ covariates.T
        return by_pair, across, among

    def reach(self, step: Floats) -> Floats:
        """(fits,): a bound on how far the step moves any row's log-odds."""
        models = self.pairs.models
        widest = np.abs(self.pairs.differences(step[:, :models])).max(axis=1)
        reach: Floats = widest + np.abs(step[:, models:]).sum(axis=1)
        return reach

    def settle_near(self, parameters: Floats) -> None:
        """Speed up later calls near these (size,) parameters, where a large board's draws all end up."""
        self._nearby = Nearby(parameters[self.pairs.models :], self.covariates)

    def _chances(self, parameters: Floats) -> Iterator[tuple[Chunk, Floats]]:
        """p, the probability that the first model wins, (fits, rows), a chunk at a time."""
        gaps = self.pairs.differences(-parameters[:, : self.pairs.models])
        coefficients = parameters[:, self.pairs.models :]
        if self._nearby and self._nearby.holds_for(gaps, coefficients):
            pair_odds = np.exp(gaps)
            for chunk in self._chunks:
                yield chunk, self._nearby.chances(chunk, pair_odds, coefficients)
            return
        for chunk in self._chunks:
            values = chunk.spread(gaps)
            if len(self.covariates):
                values -= coefficients @ self.covariates[:, chunk.rows]
            with np.errstate(over="ignore"):  # Infinite odds against give the right chance, 0.
                np.exp(values, out=values)
            values += 1
            yield chunk, np.reciprocal(values, out=values)
