"""The test that may stop a round early."""

import math
from statistics import median

import pytest

from benchmarks.early_stopping import decided, simulated_votes
from humaneval_ratings.compare.sequential import Step, decide
from humaneval_ratings.records import Stopping


def steps(*battles):
    return [Step(position, votes is None, votes or []) for position, votes in enumerate(battles, start=1)]


def rule(contests=1, votes=1):
    return Stopping("baseline", 0.1, contests, votes)


WIN, LOSS = [(2, 1.0)], [(0, 1.0)]


def test_it_crosses_when_the_bettors_of_the_methodology_have_forty_times_their_capital():
    def capital(wins):
        bettors = zip((0.05, 0.1, 0.2, 0.4, 0.8), (0.1, 0.2, 0.4, 0.2, 0.1), strict=True)
        return math.fsum(start * (1 + stake) ** wins for stake, start in bettors)

    for contests in (1, 6):
        needed = next(wins for wins in range(100) if capital(wins) >= 40 * contests)
        for votes, verdict in ((WIN, "better"), (LOSS, "worse")):
            found = decide(steps(*[votes] * needed, *[LOSS] * 50), rule(contests), majority=False)
            assert (found.verdict, found.votes) == (verdict, needed)
            assert not found.win_rate.lower <= 0.5 <= found.win_rate.upper
        assert decide(steps(*[WIN] * (needed - 1)), rule(contests), majority=False).verdict == "unclear"


def test_it_stops_at_a_gap_or_a_short_battle_and_steps_over_one_that_was_passed_over():
    assert decide(steps(WIN, [], *[WIN] * 30), rule(), majority=False).votes == 1
    assert decide(steps(*[WIN] * 30)[1:], rule(), majority=False).votes == 0
    assert decide(steps(WIN, None, *[WIN] * 30), rule(), majority=False).verdict == "better"


def test_a_battle_is_one_observation_however_many_votes_it_has():
    battles = steps(*[WIN * 2 + LOSS] * 6)
    singly, by_majority = (decide(battles, rule(votes=3), majority=flag) for flag in (False, True))
    assert (singly.battles, singly.votes, singly.verdict) == (6, 18, "unclear")
    assert (singly.win_rate.value, by_majority.win_rate.value) == (pytest.approx(2 / 3, abs=1e-4), 1)


def test_it_is_thrifty_and_seldom_wrong():
    better, equal = ([decided(simulated_votes(rate, 0, seed)) for seed in range(60)] for rate in (0.6, 0.5))
    assert median(each.votes for each in better) <= 250
    assert sum(each.verdict == "equal" for each in equal) >= 54
