"""From style counts to the four numbers that style control holds constant."""

import numpy as np

from .arrays import Floats, Integers, ratio_or_zero


def style_covariates(counts_a: Integers, counts_b: Integers) -> Floats:
    """(4, battles) counts of length, markdown, lists and headers to (4, battles) covariates in [-1, 1]."""
    a, b = _measures(counts_a), _measures(counts_b)
    return ratio_or_zero(a - b, a + b)


def _measures(counts: Integers) -> Floats:
    measures = counts.astype(np.float64)
    measures[1] = ratio_or_zero(measures[1], measures[0])
    return measures
