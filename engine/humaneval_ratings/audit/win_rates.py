"""Whether the published ratings predict the scores that were observed."""

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from ..leaderboard import POINTS_PER_LOG_ODDS
from ..ranks import rounded
from .evidence import Evidence
from .findings import PairMisfit, WinRate

BAND_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
WORST_PAIRS = 5
MIN_PAIR_VOTES = 10


def win_rates(evidence: Evidence) -> list[WinRate]:
    predicted, observed = _favourites_scores(evidence)
    weight, votes = evidence.totals[0], evidence.observations.by_pair(evidence.observations.votes)
    band_of_pair = np.searchsorted(BAND_EDGES[1:-1], predicted, side="right")
    rates = []
    for band in np.unique(band_of_pair):
        inside = band_of_pair == band
        means = (
            rounded(np.average(scores[inside], weights=weight[inside]), 4) for scores in (predicted, observed)
        )
        rates.append(WinRate(BAND_EDGES[band], BAND_EDGES[band + 1], int(votes[inside].sum()), *means))
    return rates


def worst_pairs(evidence: Evidence) -> list[PairMisfit]:
    """The pairs furthest from their prediction. Ties make scores steadier than `z` assumes."""
    observations, pairs = evidence.observations, evidence.observations.pairs
    predicted, observed = _favourites_scores(evidence)
    votes = observations.by_pair(observations.votes)
    variance = predicted * (1 - predicted) * observations.by_pair(observations.weight**2)
    usable = np.flatnonzero((votes >= MIN_PAIR_VOTES) & (variance > 0))
    z = np.round(((observed - predicted) * evidence.totals[0])[usable] / np.sqrt(variance[usable]), 2)
    misfits = []
    for place in np.argsort(-np.abs(z), kind="stable")[:WORST_PAIRS]:
        pair = usable[place]
        models = sorted((pairs.first[pair], pairs.second[pair]), key=lambda model: -evidence.published[model])
        misfits.append(
            PairMisfit(
                favourite=observations.models[models[0]],
                opponent=observations.models[models[1]],
                votes=int(votes[pair]),
                predicted=rounded(predicted[pair], 4),
                observed=rounded(observed[pair], 4),
                z=rounded(z[place], 2),
            )
        )
    return misfits


def _favourites_scores(evidence: Evidence) -> tuple[Floats, Floats]:
    """(pairs,) twice: the higher-rated model's predicted and observed score."""
    lead = evidence.observations.pairs.differences(evidence.published)
    weight, won = evidence.totals
    return expit(np.abs(lead) / POINTS_PER_LOG_ODDS), np.where(lead >= 0, won, weight - won) / weight
