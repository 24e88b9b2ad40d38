"""The solver's short cuts, on a board large enough to take them all."""

import numpy as np
import pytest

from humaneval_ratings.fit import fit, refit
from humaneval_ratings.likelihood import Likelihood, Sample
from humaneval_ratings.pairs import Pairs
from humaneval_ratings.short_cuts import NEARBY
from humaneval_ratings.summary import PairSummary

MODELS, ROWS = 6, 200_000


@pytest.fixture(scope="module")
def board():
    random = np.random.default_rng(1)
    pairs = Pairs(MODELS, *np.triu_indices(MODELS, 1))
    pair, covariates = np.sort(random.integers(len(pairs), size=ROWS)), random.uniform(-1, 1, (4, ROWS))
    design = np.hstack([np.eye(MODELS)[pairs.first[pair]] - np.eye(MODELS)[pairs.second[pair]], covariates.T])
    score = (random.logistic(size=ROWS) < design @ random.normal(0, 0.5, MODELS + 4)).astype(float)
    return Likelihood(pairs, pair, covariates), pair, design, score


def test_gradient_and_curvature_are_the_objectives_derivatives(board):
    likelihood, _, design, score = board
    sample, at = Sample(np.full((1, ROWS), 0.5), score), np.linspace(-1, 1, likelihood.size)[None]

    def objective(values):
        return (
            0.5 * (score * (design @ values) - np.logaddexp(0, design @ values)).sum()
            - 0.0005 * values @ values
        )

    assert likelihood.objective(at, sample)[0] == pytest.approx(objective(at[0]), rel=1e-12)
    for step in np.eye(likelihood.size)[::3] * 1e-5:
        slope = (objective(at[0] + step) - objective(at[0] - step)) / 2
        bend = (likelihood.gradient(at - step, sample) - likelihood.gradient(at + step, sample)) / 2
        assert likelihood.gradient(at, sample)[0] @ step == pytest.approx(slope, rel=1e-6)
        assert likelihood.curvature(at, sample)[0] @ step == pytest.approx(bend[0], abs=1e-8)


def test_a_draw_is_converged_far_beyond_the_printed_digits(board):
    likelihood, pair, design, score = board
    whole = Sample(np.ones((1, ROWS)), score)
    start = fit(likelihood, whole)
    likelihood.settle_near(start.parameters)
    summary = PairSummary(likelihood, whole, start.parameters, np.bincount(pair))
    weights = np.random.default_rng(2).poisson(1, (5, ROWS)).astype(float)
    by_pair = Sample(np.array([np.bincount(pair, weight) for weight in weights]), score)
    optima = refit(
        likelihood,
        Sample(weights, score),
        start,
        estimate_curvature=lambda at: summary.curvature(at, by_pair),
    )
    assert np.abs(optima - start.parameters)[:, MODELS:].sum(axis=1).max() < NEARBY
    for optimum, weight in zip(optima, weights, strict=True):
        chance = 1 / (1 + np.exp(-design @ optimum))
        curvature = design.T * (weight * chance * (1 - chance)) @ design + 0.001 * np.eye(len(optimum))
        still_to_go = np.linalg.solve(curvature, design.T @ (weight * (score - chance)) - 0.001 * optimum)
        assert np.abs(still_to_go).max() * 400 / np.log(10) < 2e-5
