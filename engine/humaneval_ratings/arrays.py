"""The array types that the arithmetic passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def run_starts(values: Integers) -> Integers:
    """The positions at which a sorted, non-empty array takes a new value."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


def ratio_or_zero(top: Floats, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio


def sums(group: Integers, values: Floats, groups: int = 0) -> Floats:
    """The values added up by group."""
    return np.asarray(np.bincount(group, values, minlength=groups), np.float64)
