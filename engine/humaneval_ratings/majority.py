"""Deciding a battle by the weighted majority of its votes."""

import numpy as np

from .arrays import Floats, Integers

# Weights are added as whole billionths, so that 0.1 + 0.2 ties with 0.3 whatever the order of the votes.
WEIGHT_UNITS = 1e9


def tally(battle: Integers, half_points: Integers, weight: Floats, battles: int) -> Floats:
    """(battles, 3): the weight behind model_b, a tie and model_a."""
    units = np.maximum(np.rint(weight * WEIGHT_UNITS), 1)
    sums = np.bincount(battle.astype(np.intp) * 3 + half_points, units, minlength=battles * 3)
    return sums.astype(np.float64).reshape(battles, 3)


def majority_half_points(tallies: Floats) -> Integers:
    """2, 1 or 0 half points to model_a. A shared lead is a tie."""
    for_b, tied, for_a = tallies.T
    half_points: Integers = np.select(
        [for_a > np.maximum(for_b, tied), for_b > np.maximum(for_a, tied)], [2, 0], 1
    )
    return half_points
