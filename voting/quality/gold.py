"""What answers to gold tasks say about the tasks themselves."""

import numpy as np
from scipy.special import bdtr

from humaneval_ratings.arrays import Flags, Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import sum_by
from voting.quality.parameters import Parameters

# A task's pass rate starts as if this many voters had answered it at the usual rate.
PRIOR_ANSWERS = 10
FALSE_ALARM = 0.01


def doubtful_tasks(ballots: Ballots, weights: Floats, parameters: Parameters) -> Integers:
    """The tasks that voters in good standing pass too rarely for it to be chance."""
    rows = np.flatnonzero(_witnesses(ballots, weights))
    task = ballots.gold_task[rows]
    passed = sum_by(task, ballots.choice[rows] == ballots.gold_answer[rows])
    return np.flatnonzero(bdtr(passed, np.bincount(task), parameters.gold_flag_rate) < FALSE_ALARM)


def pass_chances(ballots: Ballots, weights: Floats, parameters: Parameters) -> Floats:
    """For each vote, how often the other voters pass its gold task. NaN without a sound task."""
    rows = np.flatnonzero(ballots.gold_task >= 0)
    task, seen = ballots.gold_task[rows], _witnesses(ballots, weights)[rows]
    passed = seen & (ballots.choice[rows] == ballots.gold_answer[rows])
    passes = sum_by(task, passed)[task] - passed + PRIOR_ANSWERS * parameters.gold_pass_rate
    rate = passes / (sum_by(task, seen)[task] - seen + PRIOR_ANSWERS)
    chances = np.full(len(ballots), np.nan)
    doubtful = np.isin(task, doubtful_tasks(ballots, weights, parameters))
    chances[rows] = np.where(doubtful, np.nan, np.minimum(rate, parameters.gold_pass_rate))
    return chances


def _witnesses(ballots: Ballots, weights: Floats) -> Flags:
    """Gold answers by voters whose votes count, so that throwaway accounts cannot discredit a task."""
    counts = sum_by(ballots.voter, ballots.counted & (weights == 1), ballots.voters) > 0
    witnesses: Flags = (ballots.gold_task >= 0) & (weights == 1) & counts[ballots.voter]
    return witnesses
