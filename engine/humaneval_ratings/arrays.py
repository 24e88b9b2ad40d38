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
