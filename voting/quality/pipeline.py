"""The shipped pipelines. `ARENA_QUALITY_PIPELINE` names one of them, or a deployment's own."""

import numpy as np

from humaneval_ratings.arrays import Floats
from voting.quality.appearances import Appearances
from voting.quality.ballots import Ballots, Verdict
from voting.quality.carelessness import Carelessness, judge_carelessness
from voting.quality.cohorts import Cohorts
from voting.quality.consensus import Consensus, Expectation
from voting.quality.findings import describe_voters
from voting.quality.gold import doubtful_tasks, pass_chances
from voting.quality.groups import Groups, sum_by
from voting.quality.pace import measure_pace
from voting.quality.parameters import Parameters
from voting.quality.rigging import Rigging, hunting_evidence, judge_rigging

# A vote whose chance of being sound reaches THRESHOLDS[n] weighs STEPS[n + 1].
STEPS = np.array([0, 0.25, 0.5, 1])
THRESHOLDS = np.array([0.2, 0.4, 0.6])
# At these chances a voter loses their other votes too: for rigging, or for being careless in at least
# CARELESS_SHARE of their votes.
CAUGHT_RIGGING, CAUGHT_CARELESS = 0.97, 0.8
CARELESS_SHARE = 0.2
LEAST_SAY = 0.1


def leave_alone(ballots: Ballots, parameters: Parameters) -> Verdict:
    """Every vote counts in full."""
    return Verdict(np.ones(len(ballots)))


def weigh(ballots: Ballots, parameters: Parameters) -> Verdict:
    """Judge voters against the consensus, rebuild the consensus from the votes that held up, and repeat."""
    if not (ballots.gold_task < 0).any():
        return leave_alone(ballots, parameters)
    voters, consensus = Groups(ballots.voter), Consensus(ballots)
    pace = measure_pace(ballots, voters, parameters)
    by_question = Appearances(ballots, ballots.question)
    # A pull in one category is diluted among a question's other boards, so each is also tested by itself.
    split = len(np.unique(ballots.board)) > len(np.unique(ballots.question))
    by_board = Appearances(ballots, ballots.board) if split else None
    hunting, cohorts = hunting_evidence(ballots, by_question), Cohorts(ballots, by_question)
    few_votes = np.bincount(ballots.voter)[ballots.voter] < parameters.votes_to_exclude
    weights = say = pace.ceiling

    def reconsider() -> tuple[Expectation, Carelessness]:
        expected = consensus.expect(say)
        return expected, judge_carelessness(
            ballots,
            voters,
            log_odds=expected.log_odds,
            pass_chance=pass_chances(ballots, weights, parameters),
            weights=weights,
            other_evidence=pace.evidence,
            parameters=parameters,
        )

    # Careless votes flatten the consensus, and beside a flat one honest voters seem to pull. They go first.
    expected, carelessness = reconsider()
    say = pace.ceiling * _careful(voters, carelessness) * carelessness.skill.clip(LEAST_SAY, 1)
    for remaining in reversed(range(parameters.rounds)):
        expected, carelessness = reconsider()
        scopes = [(by_question, expected.doubt, hunting)]
        if by_board and not remaining:
            scopes.append((by_board, expected.board_doubt, np.zeros(1)))
        riggings = [
            judge_rigging(
                records,
                carelessness,
                log_odds=expected.log_odds,
                doubt=doubt,
                hunting=hunts,
                parameters=parameters,
            )
            for records, doubt, hunts in scopes
        ]
        careful, unrigged = _careful(voters, carelessness), _unrigged(ballots, riggings)
        sound = np.minimum(np.maximum(careful, few_votes * THRESHOLDS[0]), unrigged)
        weights = np.minimum(STEPS[np.searchsorted(THRESHOLDS, sound, side="right")], pace.ceiling)
        blocs = cohorts.blocs(expected.board_log_odds * carelessness.skill, weights, parameters)
        kept = 1 - cohorts.set_aside(blocs)
        weights = weights * kept
        # Only those caught lose their say. Muting everyone who leans one way would make more seem to lean.
        say = (
            pace.ceiling
            * careful
            * carelessness.skill.clip(LEAST_SAY, 1)
            * (unrigged >= THRESHOLDS[0])
            * kept
        )
    findings = describe_voters(
        ballots, voters, np.minimum(sound, pace.ceiling) * kept, expected, pace, carelessness, riggings, blocs
    )
    return Verdict(weights, findings, doubtful_tasks(ballots, weights, parameters).tolist())


def _careful(voters: Groups, carelessness: Carelessness) -> Floats:
    share = voters.total(carelessness.careless[voters.order]) / voters.sizes
    caught = (carelessness.chance >= CAUGHT_CARELESS) & (share >= CARELESS_SHARE)
    return 1 - np.maximum(carelessness.careless, voters.restore(voters.spread(carelessness.chance * caught)))


def _unrigged(ballots: Ballots, riggings: list[Rigging]) -> Floats:
    rigged = np.zeros(len(ballots))
    for rigging in riggings:
        caught = sum_by(rigging.records.voter, rigging.chance >= CAUGHT_RIGGING, ballots.voters) > 0
        rigged = np.maximum.reduce([rigged, rigging.records.either(rigging.chance), caught[ballots.voter]])
    return 1 - rigged
