"""Maximising the likelihood by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .errors import ConvergenceError
from .likelihood import Likelihood, Sample

MAX_STEPS = 500
# An old curvature serves for as long as each step is at most this share of the one before.
CONTRACTION = 0.05
# In log-odds. A printed hundredth of a point is 5.8e-5.
TOLERANCE = 2e-8
# A full Newton step this short leaves an error near its square.
LAST_NEWTON_STEP = 1e-6


@dataclass(frozen=True)
class Optimum:
    """The fit on all the data, from which every refit sets out."""

    parameters: Floats  # (size,)
    inverse_curvature: Floats  # (size, size)


def fit(likelihood: Likelihood, sample: Sample, guess: Floats | None = None) -> Optimum:
    """Fit a sample of one."""
    start = np.zeros(likelihood.size) if guess is None else guess
    parameters = refit(likelihood, sample, _expand_at(start, likelihood, sample), tolerance=TOLERANCE / 1000)
    return _expand_at(parameters[0], likelihood, sample)


def refit(
    likelihood: Likelihood,
    sample: Sample,
    start: Optimum,
    *,
    estimate_curvature: Callable[[Floats], Floats] | None = None,
    tolerance: float = TOLERANCE,
) -> Floats:
    """(fits, size): the optimum of each fit in the sample.

    The steps use the curvature of `start`, or the estimate near where the first step lands, for as long as
    they shrink quickly. After that they use the exact curvature.
    """
    optima = np.empty((len(sample.weight), likelihood.size))
    running = np.arange(len(optima))
    parameters = start.parameters[None]
    inverse = start.inverse_curvature[None]
    previous = None
    for _ in range(MAX_STEPS):
        gradient = likelihood.gradient(parameters, sample)
        step, length = _newton_step(inverse, gradient)
        if previous is None:
            if estimate_curvature:
                inverse = _inverse(estimate_curvature(parameters + _damped(likelihood, step)))
                step, length = _newton_step(inverse, gradient)
            done = length == 0
        elif (length <= CONTRACTION * previous).all():
            # Steps shrink geometrically, so about length * (length / previous) is left after this one.
            done = length * length <= tolerance * previous
        else:
            inverse = _inverse(likelihood.curvature(parameters, sample))
            step, length = _newton_step(inverse, gradient)
            done = length <= LAST_NEWTON_STEP
        parameters = parameters + _damped(likelihood, step)
        previous = length
        optima[running] = parameters
        if done.all():
            return optima
        # Dropping finished fits copies the sample, which pays only if many go.
        if done.mean() >= 0.5 or (length == 0).any():
            going = np.flatnonzero(~done)
            running, parameters, previous = running[going], parameters[going], previous[going]
            sample, inverse = sample.only(going), inverse if len(inverse) == 1 else inverse[going]
    raise ConvergenceError(f"the fit did not converge in {MAX_STEPS} steps")


def _expand_at(parameters: Floats, likelihood: Likelihood, sample: Sample) -> Optimum:
    return Optimum(parameters, _inverse(likelihood.curvature(parameters[None], sample))[0])


def _inverse(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrices), np.float64)


def _newton_step(inverse: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    step = gradient @ inverse[0].T if len(inverse) == 1 else (inverse @ gradient[:, :, None])[:, :, 0]
    return step, np.abs(step).max(axis=1)


def _damped(likelihood: Likelihood, step: Floats) -> Floats:
    """As much of a Newton step as is sure to raise the likelihood, which spares a line search.

    Moving a row's log-odds by t changes its curvature by a factor of at most e^t. From that bound, a
    step of reach m > 1 gains when it is cut to a reach of 1 + ln m.
    """
    reach = np.maximum(likelihood.reach(step), 1)[:, None]
    damped: Floats = step * ((1 + np.log(reach)) / reach)
    return damped
