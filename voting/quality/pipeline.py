"""The shipped pipelines. `ARENA_QUALITY_PIPELINE` names one of them, or a deployment's own."""

from functools import partial

import numpy as np

from humaneval_ratings.arrays import Floats, Integers
from voting.quality.appearances import Appearances
from voting.quality.ballots import Ballots, Finding, Verdict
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
    inquiry = _Inquiry(ballots, parameters)
    # Careless votes flatten the consensus, and beside a flat one honest voters seem to pull. They go first.
    inquiry.mute_the_careless()
    for _ in range(parameters.rounds - 1):
        inquiry.judge(last=False)
    findings = inquiry.judge(last=True)
    return Verdict(inquiry.weights, findings, doubtful_tasks(ballots, inquiry.weights, parameters).tolist())


class _Inquiry:
    """All that one round hands to the next is each vote's weight, and its say in the consensus."""

    def __init__(self, ballots: Ballots, parameters: Parameters) -> None:
        self._ballots = ballots
        self._parameters = parameters
        self._voters = Groups(ballots.voter)
        self._consensus = Consensus(ballots)
        self._pace = measure_pace(ballots, self._voters, parameters)
        self._by_question = Appearances(ballots, ballots.question)
        self._hunting = hunting_evidence(ballots, self._by_question)
        self._cohorts = Cohorts(ballots, self._by_question)
        self.weights = self._say = self._pace.ceiling

    def mute_the_careless(self) -> None:
        self._say = self._say_of_the_careful(self._reconsider()[1])

    def judge(self, *, last: bool) -> dict[int, Finding]:
        """Renew the weights and the say. Only the last round has findings."""
        ballots, pace, parameters = self._ballots, self._pace, self._parameters
        expected, carelessness = self._reconsider()
        judge = partial(
            judge_rigging, carelessness=carelessness, log_odds=expected.log_odds, parameters=parameters
        )
        riggings = [judge(self._by_question, doubt=expected.doubt, hunting=self._hunting)]
        # A pull in one category is diluted among a question's other boards, so each is also tested by itself.
        if last and _distinct(ballots.board) > _distinct(ballots.question):
            by_board = Appearances(ballots, ballots.board)
            riggings.append(judge(by_board, doubt=expected.board_doubt, hunting=np.zeros(1)))
        unrigged = _unrigged(ballots, riggings)
        few_votes = (np.bincount(ballots.voter) < parameters.votes_to_exclude)[ballots.voter]
        sound = np.minimum(
            np.maximum(_careful(self._voters, carelessness), few_votes * THRESHOLDS[0]), unrigged
        )
        self.weights = np.minimum(STEPS[np.searchsorted(THRESHOLDS, sound, side="right")], pace.ceiling)
        blocs = self._cohorts.blocs(expected.board_log_odds * carelessness.skill, self.weights, parameters)
        kept = ~self._cohorts.set_aside(blocs)
        self.weights *= kept
        if last:
            sound = np.minimum(sound, pace.ceiling) * kept
            return describe_voters(
                ballots, self._voters, sound, expected, pace, carelessness, riggings, blocs
            )
        # Only those caught lose their say. Muting everyone who leans one way would make more seem to lean.
        self._say = self._say_of_the_careful(carelessness) * (unrigged >= THRESHOLDS[0]) * kept
        return {}

    def _reconsider(self) -> tuple[Expectation, Carelessness]:
        expected = self._consensus.expect(self._say)
        return expected, judge_carelessness(
            self._ballots,
            self._voters,
            log_odds=expected.log_odds,
            pass_chance=pass_chances(self._ballots, self.weights, self._parameters),
            weights=self.weights,
            other_evidence=self._pace.evidence,
            parameters=self._parameters,
        )

    def _say_of_the_careful(self, carelessness: Carelessness) -> Floats:
        careful = _careful(self._voters, carelessness)
        say: Floats = self._pace.ceiling * careful * carelessness.skill.clip(LEAST_SAY, 1)
        return say


def _distinct(numbers: Integers) -> int:
    return int(np.count_nonzero(np.bincount(numbers)))


def _careful(voters: Groups, carelessness: Carelessness) -> Floats:
    share = voters.total(carelessness.careless[voters.order]) / voters.sizes
    caught = (carelessness.chance >= CAUGHT_CARELESS) & (share >= CARELESS_SHARE)
    return 1 - np.maximum(carelessness.careless, voters.restore(voters.spread(carelessness.chance * caught)))


def _unrigged(ballots: Ballots, riggings: list[Rigging]) -> Floats:
    rigged = np.zeros(len(ballots))
    for rigging in riggings:
        caught = sum_by(rigging.records.voter, rigging.chance >= CAUGHT_RIGGING, ballots.voters) > 0
        rigged = np.maximum(rigged, rigging.records.either(rigging.chance))
        rigged[caught[ballots.voter]] = 1
    return 1 - rigged
