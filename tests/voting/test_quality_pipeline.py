"""The shipped pipeline on simulated voters. benchmarks/quality_drill.py has the full drill."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from benchmarks.quality_trials import attack, mean_weights, peace, weights_of
from benchmarks.quality_voters import DAY, LAUNCH, World, honest_voters, hunting, rigging, timed, together
from voting.quality.appearances import Appearances
from voting.quality.consensus import Consensus
from voting.quality.groups import FROM_THE_START, TO_THE_END, Groups
from voting.quality.parameters import Parameters, read_parameters
from voting.quality.pipeline import weigh
from voting.quality.rigging import hunting_evidence


@pytest.fixture
def world():
    return World.draw(np.random.default_rng(0), models=8)


def people(world, count, votes, seed=1):
    return honest_voters(np.random.default_rng(seed), world, np.full(count, votes))


def newcomers_weights(world, newcomers):
    everyone = together(people(world, 60, 100, seed=0), newcomers)
    return mean_weights(everyone, weights_of(everyone))[60:]


def test_the_evidence_is_the_average_over_every_stretch():
    random = np.random.default_rng(0)
    keys, ratios = random.integers(5, size=40), random.normal(0, 30, 40)
    runs = Groups(keys)
    evidence = runs.evidence(ratios[runs.order])
    by_row = runs.restore(runs.evidence_by_row(ratios[runs.order]))
    for key in range(5):
        own = ratios[keys == key]
        size = len(own)
        stretches = {
            (first, last): own[first : last + 1].sum()
            + np.log(FROM_THE_START * (first == 0) + (1 - FROM_THE_START) / size)
            + np.log(TO_THE_END * (last == size - 1) + (1 - TO_THE_END) / size)
            for first in range(size)
            for last in range(first, size)
        }
        holding = [logsumexp([v for (s, e), v in stretches.items() if s <= row <= e]) for row in range(size)]
        assert evidence[key] == pytest.approx(logsumexp(list(stretches.values())))
        assert by_row[keys == key] == pytest.approx(holding)


def test_a_voter_cannot_change_what_is_expected_of_them(world):
    ballots = people(world, 12, 50)
    own, weights = ballots.voter == 3, np.ones(len(ballots))
    flipped = replace(ballots, choice=np.where(own, -ballots.choice, ballots.choice))
    before, after = (Consensus(each).expect(weights).board_log_odds for each in (ballots, flipped))
    assert (before[own] == after[own]).all() and (before[~own] != after[~own]).any()


@pytest.mark.parametrize("name", ["boost", "bury", "boost after a full record"])
def test_attackers_stop_moving_the_board(name):
    outcome = attack(name, seed=1, models=8)
    assert outcome.weighted < outcome.unweighted / 4 and outcome.honest_weight > 0.9


def test_honest_voters_are_left_alone():
    weight, move = peace(1, 8, np.full(100, 200))
    assert weight > 0.9 and move < 0.25


@pytest.mark.parametrize(
    "habit", [lambda b: b.left, lambda b: -b.left, lambda b: 0 * b.left, lambda b: -b.choice]
)
def test_a_habit_costs_nothing_at_first_and_everything_when_kept_up(world, habit):
    brief, long = (replace(b, choice=habit(b)) for b in (people(world, 3, 2), people(world, 3, 150)))
    assert newcomers_weights(world, together(brief, long)).tolist() == [1, 1, 1, 0, 0, 0]


def test_a_lone_voter_has_nobody_to_disagree_with(world):
    ballots = rigging(people(world, 1, 300), model=0, direction=1)
    assert weights_of(timed(ballots, np.full(300, 30.0))).min() == 1


def test_speed_lowers_a_vote_but_an_unknown_time_does_not(world):
    ballots = people(world, 1, 100)
    hurried = [timed(ballots, np.full(100, seconds)) for seconds in (0.5, np.nan)]
    assert newcomers_weights(world, together(*hurried)).tolist() == [0.25, 1]


def test_the_opposite_ranking_under_another_question_is_no_offence(world):
    other = people(replace(world, quality=-world.quality), 15, 100)
    ones = np.ones(len(other), int)
    apart = replace(other, question=ones, board=ones, prompt=other.prompt + 300, battle=other.battle + 10**6)
    assert newcomers_weights(world, apart).mean() > 0.95
    assert newcomers_weights(world, other).mean() < 0.75


def test_a_pull_in_one_category_of_many_is_found():
    world = World.draw(np.random.default_rng(0), models=4, boards=6)
    voter = people(world, 1, 600)
    rigged = rigging(voter, world.model_at(1), 1)
    assert (
        newcomers_weights(
            world, replace(voter, choice=np.where(voter.board == 0, rigged.choice, voter.choice))
        )
        == 0
    )


def test_tiny_accounts_that_joined_together_are_judged_together(world):
    target = world.model_at(0.7)
    crowd = hunting(rigging(people(world, 150, 8), target, 1), target)
    crowd = replace(crowd, joined_at=np.full(150, LAUNCH + 90.5 * DAY))
    honest = people(world, 60, 100, seed=0)
    weights = weights_of(together(honest, crowd))
    assert weights[len(honest) :][crowd.counted].mean() < 0.1 and weights[: len(honest)].mean() > 0.95


def test_skipping_is_evidence_only_when_it_finds_one_model(world):
    hunter = hunting(people(world, 1, 60), model=2)
    records = Appearances(hunter, hunter.question)
    evidence, model = hunting_evidence(hunter, records), records.model_of_target[records.target]
    assert evidence[model == 2] > 10 and evidence[model != 2].max() < 1
    no_skips = people(world, 1, 60)
    assert hunting_evidence(no_skips, Appearances(no_skips, no_skips.question)) == pytest.approx(0)


@pytest.mark.parametrize(("direction", "word"), [(1, "for"), (-1, "against")])
def test_hunters_are_said_to_pull_the_way_that_they_voted(world, direction, word):
    hunters = hunting(rigging(people(world, 4, 600), 2, direction), model=2)
    findings = weigh(together(hunters, people(world, 20, 60, seed=0)), Parameters()).findings
    assert {findings[voter].concern for voter in range(4)} == {f"pulls {word} model-002"}


def test_a_gold_task_with_the_wrong_answer_is_doubted_and_blames_nobody(world):
    ballots = people(world, 100, 200)
    wrong = replace(ballots, gold_answer=np.where(ballots.gold_task == 7, -1, 1) * ballots.gold_answer)
    verdict = weigh(wrong, Parameters())
    assert verdict.doubtful_gold == [7] and verdict.weights.mean() > 0.98


@pytest.mark.parametrize("given", [{"tast": 1}, {"taste": "much"}, {"taste": -1}, {"taste": float("nan")}])
def test_a_bad_parameter_is_named(given):
    with pytest.raises(ValueError, match="`tast"):
        read_parameters(given)


def test_working_in_parts_changes_no_weight_and_no_finding(world, monkeypatch):
    crowd = people(world, 30, 80)
    fans = (crowd.voter < 3) & ((crowd.model_a == 2) | (crowd.model_b == 2))
    choice = np.where(fans, np.where(crowd.model_a == 2, 1, -1), crowd.choice)
    ballots = replace(crowd, choice=np.where(crowd.voter == 29, crowd.left, choice))
    whole = weigh(ballots, Parameters())
    monkeypatch.setattr("voting.quality.groups.PART_ROWS", 300)
    in_parts = weigh(ballots, Parameters())
    assert 0 < whole.weights.mean() < 1 and (whole.weights == in_parts.weights).all()
    assert [each.evidence for each in whole.findings.values()] == [
        each.evidence for each in in_parts.findings.values()
    ]


def test_skips_on_a_question_without_votes_are_not_put_down_to_the_next_voter(world):
    hunter = hunting(people(world, 1, 60), model=2)
    skips = replace(hunter.skips, question=hunter.skips.question + 1)
    pair = replace(together(people(world, 1, 60), people(world, 1, 60, seed=2)), skips=skips)
    records = Appearances(pair, pair.question)
    assert hunting_evidence(pair, records)[records.voter == 1] == pytest.approx(0)
