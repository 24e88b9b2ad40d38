"""Least squares with no negative coefficient, from sums of products, so that a row is cheap to leave out."""

from collections.abc import Sequence
from math import fsum

import numpy as np
import scipy

from ..errors import ConvergenceError

Vector = list[float]
Matrix = list[Vector]

# As a share of the mean diagonal. It splits the weight of two identical columns, and moves nothing else.
RIDGE = 1e-9
# A smaller weight is rounding error, and counts as 0.
TOLERANCE = 1e-12


def dot(one: Sequence[float], other: Sequence[float]) -> float:
    return fsum(a * b for a, b in zip(one, other, strict=True))


def non_negative(gram: Matrix, moments: Vector, start: Vector | None = None) -> Vector:
    """The w ≥ 0 that minimises |Xw − y|², given X'X and X'y. `start` is not needed, and has no effect."""
    scale = np.trace(gram) / len(moments)
    if scale <= 0:
        return [0.0] * len(moments)
    # Any R and t with R'R = X'X and R't = X'y have the same solution as X and y.
    values, vectors = np.linalg.eigh(gram)
    roots = np.sqrt(values.clip(min=0) + RIDGE * scale)
    try:
        weights, _ = scipy.optimize.nnls(roots[:, None] * vectors.T, vectors.T @ moments / roots)
    except RuntimeError as error:
        raise ConvergenceError("the weights for overall preference did not converge") from error
    return [float(weight) if weight > TOLERANCE else 0.0 for weight in weights]
