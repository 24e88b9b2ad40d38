"""Whether voters favour the output on the left."""

import numpy as np
from scipy.special import expit, ndtri

from ..arrays import Flags, Floats
from ..fit import fit
from ..leaderboard import POINTS_PER_LOG_ODDS, RIDGE
from ..likelihood import Likelihood, Sample
from ..ranks import rounded
from .evidence import Evidence
from .findings import Interval, LeftBias

Z_95 = float(ndtri(0.975))


def left_bias(evidence: Evidence) -> LeftBias | None:
    ballots = evidence.ballots
    known = np.count_nonzero(ballots.left)
    if not known:
        return None
    lean = ballots.left * (ballots.half_points - 1)
    decided = lean != 0
    share = _weighted_share(lean[decided] > 0, ballots.weight[decided]) if decided.any() else None
    return LeftBias(int(known), share, _advantage(evidence))


def _weighted_share(left_won: Flags, weight: Floats) -> Interval:
    """Unequal weights count as fewer votes."""
    weight = weight / weight.max()
    return wilson(weight[left_won].sum() / weight.sum(), weight.sum() ** 2 / (weight**2).sum())


def wilson(share: float, votes: float, errors: float = Z_95) -> Interval:
    pull = errors**2 / votes
    centre = (share + pull / 2) / (1 + pull)
    margin = errors * np.sqrt(share * (1 - share) / votes + pull / (4 * votes)) / (1 + pull)
    return Interval(*(rounded(value, 4) for value in (share, centre - margin, centre + margin)))


def _advantage(evidence: Evidence) -> Interval:
    """Fit the side as a covariate, so that a strong model often shown on the left is not taken for bias."""
    ballots, pairs = evidence.ballots, evidence.observations.pairs
    pair, left, score = evidence.observations.pair[ballots.observation], ballots.left, ballots.half_points / 2
    likelihood = Likelihood(pairs, pair, left[None].astype(np.float64))
    optimum = fit(
        likelihood, Sample(ballots.weight[None], score), np.append(evidence.fit.optimum.parameters, 0)
    )
    strengths, advantage = optimum.parameters[:-1], optimum.parameters[-1]

    # The sandwich variance adds up, battle by battle, how far the votes pull the coefficient.
    response = optimum.inverse_curvature[-1]
    surprise = ballots.weight * (score - expit(pairs.differences(strengths)[pair] + advantage * left))
    pull = surprise * (pairs.differences(response[:-1])[pair] + response[-1] * left)
    variance = (np.bincount(ballots.battle, pull) ** 2).sum()
    # Where the votes cannot tell side from strength, only the ridge holds the coefficient. Count that too.
    margin = Z_95 * np.sqrt(variance + RIDGE * (response**2).sum())
    bounds = (advantage, advantage - margin, advantage + margin)
    return Interval(*(rounded(value * POINTS_PER_LOG_ODDS, 1) for value in bounds))
