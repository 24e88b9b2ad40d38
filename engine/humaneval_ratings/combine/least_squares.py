"""Least squares with no negative coefficient, by Lawson and Hanson's active set method, in plain Python."""

from collections.abc import Sequence
from math import fsum

from ..errors import ConvergenceError

Vector = list[float]
Matrix = list[Vector]

# As a share of the mean diagonal. It splits the weight of two identical columns, and moves nothing else.
RIDGE = 1e-9
TOLERANCE = 1e-12


def dot(one: Sequence[float], other: Sequence[float]) -> float:
    return fsum(a * b for a, b in zip(one, other, strict=True))


def non_negative(gram: Matrix, moments: Vector, start: Vector | None = None) -> Vector:
    """The w ≥ 0 that minimises |Xw − y|², given X'X and X'y. A `start` near it saves steps."""
    size = len(moments)
    scale = fsum(gram[n][n] for n in range(size)) / size
    if scale <= 0:
        return [0.0] * size
    gram = [[cell + RIDGE * scale * (n == m) for m, cell in enumerate(row)] for n, row in enumerate(gram)]
    weights = start or [0.0] * size
    free = [n for n in range(size) if weights[n] > 0]
    for _ in range(10 * size + 10):
        goal = _solve(gram, moments, free)
        if blocked := [(weights[n] / (weights[n] - goal[n]), n) for n in free if goal[n] < 0]:
            step, stopped = min(blocked)
            weights = [max(now + step * (then - now), 0) for now, then in zip(weights, goal, strict=True)]
            free.remove(stopped)
            continue
        weights = goal
        pulls = [(moments[n] - dot(gram[n], weights), n) for n in range(size) if n not in free]
        pull, strongest = max(pulls, default=(0.0, 0))
        if pull <= TOLERANCE * scale:
            return weights
        free.append(strongest)
    raise ConvergenceError("the weights for overall preference did not converge")


def _solve(gram: Matrix, moments: Vector, free: list[int]) -> Vector:
    """The unconstrained optimum over `free`, with 0 elsewhere. A positive definite matrix needs no pivots."""
    rows = [[*(gram[n][m] for m in free), moments[n]] for n in free]
    for n in range(len(rows)):
        pivot = [cell / rows[n][n] for cell in rows[n]]
        rows = [[cell - row[n] * above for cell, above in zip(row, pivot, strict=True)] for row in rows]
        rows[n] = pivot
    solved = {n: row[-1] for n, row in zip(free, rows, strict=True)}
    return [solved.get(n, 0.0) for n in range(len(moments))]
