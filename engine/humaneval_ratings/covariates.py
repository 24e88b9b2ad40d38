"""From style counts to the four numbers that style control holds constant."""

import numpy as np

from .arrays import Floats, Integers


def style_covariates(counts_a: Integers, counts_b: Integers) -> Floats:
    """(4, battles) counts of length, markdown, lists and headers to (4, battles) covariates in [-1, 1]."""
    a, b = _measures(counts_a), _measures(counts_b)
    return _ratio(a - b, a + b)


def _measures(counts: Integers) -> Floats:
    measures = counts.astype(np.float64)
    measures[1] = _ratio(measures[1], measures[0])
    return measures


def _ratio(top: Floats, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio
