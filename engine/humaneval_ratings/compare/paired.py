"""The paired test, as in the methodology: how far other prompts could move the difference of two ratings.

Matrices of (models, models) hold one value for each pair. Differences are in log-odds until the last step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import asdict
from scipy.sparse import csr_array
from scipy.special import expit, stdtrit

from ..arrays import Floats, Integers, ratio_or_zero, sums
from ..bootstrap import sample_of_totals
from ..fit import Optimum, fit
from ..leaderboard import POINTS_PER_LOG_ODDS, RIDGE
from ..likelihood import Likelihood, Sample
from ..observations import Observations
from .margins import FEWEST_PROMPTS, BoardMargins, Spread

# Prompts are dealt into this many heaps to count the degrees of freedom. More would move t by under 1.3%.
MOST_HEAPS = 100


@dataclass(frozen=True)
class _Fitted:
    """A raw or a style-controlled fit to the padded scores."""

    optimum: Optimum
    chance: Floats  # (observations,)
    covariates: Floats  # (features, observations)
    even_inverse: Floats  # what the inverse curvature would be if every chance were a half


def board_margins(observations: Observations, prompt: Integers, unnamed_prompts: int) -> BoardMargins:
    """`prompt` numbers each observation's prompt from 0, in the order of their ids."""
    test = _PairedTest(observations, prompt)
    controlled = None
    if observations.covariates is not None:
        controlled = test.controlled(observations.covariates)
    return BoardMargins(
        **asdict(observations.key),
        majority=observations.majority,
        prompts=test.prompts,
        unnamed_prompts=unnamed_prompts,
        models=observations.models,
        model_prompts=test.presence.count_nonzero(axis=0).tolist(),
        groups=test.groups.tolist(),
        raw=test.raw(),
        style_controlled=controlled,
    )


class _PairedTest:
    def __init__(self, observations: Observations, prompt: Integers) -> None:
        self._observations = observations
        self._pairs = observations.pairs
        self._prompt = prompt
        self._by_pair = Likelihood.of_pairs(self._pairs)
        self.prompts = int(prompt.max()) + 1
        self.groups = np.unique(self._pairs.groups(), return_inverse=True)[1]

    def raw(self) -> Spread:
        return self._spread(self._plain_fit, self._raw_fit)

    def controlled(self, covariates: Floats) -> Spread:
        observations = self._observations
        likelihood = Likelihood(self._pairs, observations.pair, covariates)
        guess = np.concatenate([self._raw_fit.optimum.parameters, np.zeros(len(covariates))])
        sample = Sample(observations.weight[None], self._padded_score)
        padded = fit(likelihood, sample, guess)
        plain = fit(likelihood, Sample(sample.weight, observations.score), padded.parameters)
        return self._spread(plain, self._fitted(likelihood, sample, padded, covariates))

    @cached_property
    def presence(self) -> "csr_array[np.float64]":
        """(prompts, models): the weight of each model's observations on each prompt."""
        weight = self._observations.weight
        return self._by_prompt(weight, weight)

    @cached_property
    def _one_prompt(self) -> Floats:
        """(models,): the share of a model's weight that its typical prompt has."""
        model, weight = self.presence.indices, self.presence.data
        share = weight / sums(model, weight)[model]
        return sums(model, share**2)

    @cached_property
    def _padded_score(self) -> Floats:
        """As if one more prompt had been tied. That keeps a model with only wins at a finite distance."""
        pairs = self._pairs
        padding = (self._one_prompt[pairs.first] + self._one_prompt[pairs.second]) / 2
        padding = padding[self._observations.pair]
        return (self._observations.score + padding / 2) / (1 + padding)

    @cached_property
    def _plain_fit(self) -> Optimum:
        return fit(self._by_pair, self._pair_sample(self._observations.score))

    @cached_property
    def _raw_fit(self) -> _Fitted:
        sample = self._pair_sample(self._padded_score)
        no_covariates = np.empty((0, len(self._prompt)))
        return self._fitted(self._by_pair, sample, fit(self._by_pair, sample), no_covariates)

    def _pair_sample(self, score: Floats) -> Sample:
        weight, by_pair = self._observations.weight[None], self._observations.by_pair
        return sample_of_totals(by_pair(weight), by_pair(weight * score))

    def _fitted(self, likelihood: Likelihood, sample: Sample, padded: Optimum, covariates: Floats) -> _Fitted:
        strengths, coefficients = np.split(padded.parameters, [self._pairs.models])
        log_odds = self._pairs.differences(strengths)[self._observations.pair] + coefficients @ covariates
        even = likelihood.curvature(np.zeros((1, likelihood.size)), sample)[0]
        return _Fitted(padded, expit(log_odds), covariates, np.asarray(np.linalg.inv(even), np.float64))

    def _spread(self, plain: Optimum, padded: _Fitted) -> Spread:
        models = self._pairs.models
        deciding, visible = self._evidence
        freedom = deciding * visible
        testable = (np.round(freedom, 6) >= FEWEST_PROMPTS - 1.5) & (self.groups[:, None] == self.groups)
        variance = ratio_or_zero(self._sandwich(padded), visible) + self._one_more_prompt(padded) ** 2
        errors = np.asarray(stdtrit(np.where(testable, freedom, 1), 0.975), np.float64)
        margins = _points(errors * np.sqrt(variance), digits=1)
        published = np.where(testable, margins, None)  # type: ignore[call-overload]
        return Spread(
            ratings=_points(plain.parameters[:models], digits=2).tolist(),
            centres=_points(padded.optimum.parameters[:models], digits=2).tolist(),
            margins=[row[:model].tolist() for model, row in enumerate(published)],
        )

    def _sandwich(self, fitted: _Fitted) -> Floats:
        """The variance of each difference, from how far each prompt pulls the two ratings apart."""
        surprise = self._observations.weight * (self._padded_score - fitted.chance)
        on_strengths = self._by_prompt(surprise, -surprise)
        on_coefficients = np.zeros((self.prompts, len(fitted.covariates)))
        for column, covariate in zip(on_coefficients.T, fitted.covariates, strict=True):
            column[:] = sums(self._prompt, surprise * covariate)
        across = on_strengths.T @ on_coefficients
        pulls = np.block(
            [
                [(on_strengths.T @ on_strengths).toarray(), across],
                [across.T, on_coefficients.T @ on_coefficients],
            ]
        )
        # Where the votes cannot tell style from strength, only the ridge holds the two apart. Count that too.
        pulls += RIDGE * np.eye(len(pulls))
        inverse = fitted.optimum.inverse_curvature
        return self._of_differences(inverse @ pulls @ inverse)

    def _one_more_prompt(self, fitted: _Fitted) -> Floats:
        """How far one more prompt, won outright, would move each difference. A few prompts may all agree."""
        at_even_odds = self._one_prompt[:, None] + self._one_prompt
        lopsidedness = ratio_or_zero(
            self._of_differences(fitted.optimum.inverse_curvature), self._of_differences(fitted.even_inverse)
        )
        return at_even_odds * lopsidedness

    @cached_property
    def _evidence(self) -> tuple[Floats, Floats]:
        """How many equal prompts each difference rests on, and the share of their spread that can be seen.

        The fit absorbs the rest. It absorbs all the luck of a prompt that alone links two models.
        """
        observations, pairs, fitted = self._observations, self._pairs, self._raw_fit
        inverse = fitted.optimum.inverse_curvature
        information = observations.weight * fitted.chance * (1 - fitted.chance)
        leverage = information * self._of_differences(inverse)[pairs.first, pairs.second][observations.pair]
        heap = self._heaps(sums(self._prompt, leverage))[self._prompt]
        total = np.zeros((pairs.models, pairs.models))
        squares = np.zeros_like(total)
        absorbed = np.zeros_like(total)
        for rows in np.split(np.argsort(heap, kind="stable"), np.cumsum(np.bincount(heap))[:-1]):
            by_pair = sums(observations.pair[rows], information[rows], len(pairs))
            curvature = np.diag(pairs.total_by_model(by_pair))
            curvature[pairs.first, pairs.second] = curvature[pairs.second, pairs.first] = -by_pair
            response = curvature @ self._centred_inverse
            covariance = self._centred_inverse @ response
            known = self._of_differences(covariance)
            absorbed += covariance @ response
            total += known
            squares += known**2
        visible = 1 - ratio_or_zero(self._of_differences(absorbed), total)
        return ratio_or_zero(total**2, squares), np.maximum(visible, 0)

    @cached_property
    def _centred_inverse(self) -> Floats:
        """Without the level of each group, which only the ridge sets and which would swamp the rest."""
        together = self.groups[:, None] == self.groups
        return np.asarray(self._raw_fit.optimum.inverse_curvature - together / together.sum(axis=1) / RIDGE)

    def _heaps(self, leverage: Floats) -> Integers:
        """(prompts,): dealt out from the most telling down, so that those that matter land apart."""
        heap = np.empty(self.prompts, np.uint8)
        # Rounding makes equals equal, so that the last bits of the fit do not choose between them.
        heap[np.argsort(-np.round(leverage, 7), kind="stable")] = np.arange(self.prompts) % MOST_HEAPS
        return heap

    def _by_prompt(self, for_first: Floats, for_second: Floats) -> "csr_array[np.float64]":
        """(observations,) values for each of the two models, summed to (prompts, models)."""
        pair, shape = self._observations.pair, (self.prompts, self._pairs.models)
        first = csr_array((for_first, (self._prompt, self._pairs.first[pair])), shape)
        second = csr_array((for_second, (self._prompt, self._pairs.second[pair])), shape)
        return csr_array(first + second)

    def _of_differences(self, covariance: Floats) -> Floats:
        """From the covariance of the parameters to the variance of each pair's difference."""
        of_strengths = covariance[: self._pairs.models, : self._pairs.models]
        own = of_strengths.diagonal()
        return np.maximum(own[:, None] + own - 2 * of_strengths, 0)


def _points(log_odds: Floats, digits: int) -> Floats:
    return np.round(log_odds * POINTS_PER_LOG_ODDS, digits) + 0.0
