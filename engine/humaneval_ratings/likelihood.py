"""The gradient and curvature of the penalised Bradley-Terry log-likelihood, for a batch of fits at once.

A row of parameters holds the models' strengths in log-odds, then one coefficient for each covariate.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Integers, run_starts
from .leaderboard import RIDGE
from .pairs import Pairs

# Rows are taken this many at a time, so that the arrays in between stay in the processor's cache.
CHUNK_ROWS = 1 << 14
# How far the coefficients may stray, in all, for the short cut of `settle_near` to hold to 5e-10 on any row.
NEARBY = 0.05
_LARGEST_EXPONENT = 100


@dataclass(frozen=True)
class Sample:
    """What a batch of fits sees. `weight` is (fits, rows); `score` is the same, or (rows,) when shared."""

    weight: Floats
    score: Floats

    def only(self, fits: Integers) -> "Sample":
        return Sample(self.weight[fits], self.score if self.score.ndim == 1 else self.score[fits])


@dataclass(frozen=True)
class _Chunk:
    rows: slice
    pairs: slice
    starts: Integers  # where each pair begins within the chunk
    sizes: Integers

    def spread(self, by_pair: Floats) -> Floats:
        values = by_pair[:, self.pairs]
        return values.copy() if self._one_row_a_pair else values.repeat(self.sizes, axis=1)

    def add_up(self, by_row: Floats, by_pair: Floats) -> None:
        by_pair[:, self.pairs] += (
            by_row if self._one_row_a_pair else np.add.reduceat(by_row, self.starts, axis=1)
        )

    @property
    def _one_row_a_pair(self) -> bool:
        return bool(self.starts[-1] + self.sizes[-1] == len(self.starts))


class Likelihood:
    """Rows sorted by `pair`, with (features, rows) covariates from -1 to 1. Every pair has a row."""

    def __init__(self, pairs: Pairs, pair: Integers, covariates: Floats) -> None:
        self.pairs = pairs
        self.covariates = covariates
        self.size = pairs.models + len(covariates)
        self._settled: tuple[Floats, Floats] | None = None
        self._chunks = []
        for start in range(0, len(pair), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            part = pair[rows]
            starts = run_starts(part)
            sizes = np.diff(starts, append=len(part))
            self._chunks.append(_Chunk(rows, slice(part[0], part[-1] + 1), starts, sizes))

    @classmethod
    def of_pairs(cls, pairs: Pairs) -> "Likelihood":
        """Without covariates, one row for each pair says all there is to say."""
        return cls(pairs, np.arange(len(pairs)), np.empty((0, len(pairs))))

    def settle_near(self, parameters: Floats) -> None:
        """Speed up later calls near these (size,) parameters, where a large board's draws all end up."""
        coefficients = parameters[self.pairs.models :]
        self._settled = coefficients, np.exp(-coefficients @ self.covariates)

    def gradient(self, parameters: Floats, sample: Sample) -> Floats:
        """(fits, size). One row of `parameters` may stand for every fit."""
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

    def _chances(self, parameters: Floats) -> Iterator[tuple[_Chunk, Floats]]:
        """The probability that the first model wins, (fits, rows), a chunk at a time."""
        gaps = self.pairs.differences(-parameters[:, : self.pairs.models])
        coefficients = parameters[:, self.pairs.models :]
        if self._settled:
            drift = coefficients - self._settled[0]
            if np.abs(drift).sum(axis=1).max() <= NEARBY and gaps.max() < _LARGEST_EXPONENT:
                yield from self._nearby_chances(np.exp(gaps), drift, self._settled[1])
                return
        for chunk in self._chunks:
            values = chunk.spread(gaps)
            if len(self.covariates):
                values -= coefficients @ self.covariates[:, chunk.rows]
            with np.errstate(over="ignore"):  # Infinite odds against give the right chance, 0.
                np.exp(values, out=values)
            values += 1
            yield chunk, np.reciprocal(values, out=values)

    def _nearby_chances(
        self, pair_odds: Floats, drift: Floats, row_odds: Floats
    ) -> Iterator[tuple[_Chunk, Floats]]:
        """The same without an exponential for each row, which would be most of a refit's time.

        The odds against are pair_odds * row_odds * e^-t, with t = drift · x. For t this small, e^-t is
        (12 - 6t + t²) / (12 + 6t + t²), to within t⁵/720.
        """
        for chunk in self._chunks:
            odd = drift @ self.covariates[:, chunk.rows]
            favour = odd * odd
            favour += 12
            odd *= 6
            against = favour - odd
            favour += odd
            against *= row_odds[chunk.rows]
            against *= chunk.spread(pair_odds)
            against += favour
            yield chunk, np.divide(favour, against, out=favour)
