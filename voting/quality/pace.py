"""Votes that came faster than anyone could judge. An unknown time is never too fast."""

from dataclasses import dataclass

import numpy as np

from humaneval_ratings.arrays import Flags, Floats
from voting.quality.ballots import Ballots
from voting.quality.groups import Groups, Part
from voting.quality.parameters import Parameters

# The share of hurried votes from an honest voter who skims, and from one who clicks through.
SKIMMING, CLICKING = 0.15, 0.7
# Pace alone never excludes anyone: it makes other evidence easier to believe, by this many nats at most.
MOST_EVIDENCE = 2.5


@dataclass(frozen=True)
class Pace:
    hasty: Flags  # one entry a vote
    in_burst: Flags
    evidence: Floats  # one entry a group of `voters`: a log likelihood ratio for carelessness

    @property
    def ceiling(self) -> Floats:
        """The most that each vote can weigh."""
        return np.where(self.hasty, 0.5, 1.0) * np.where(self.in_burst, 0.5, 1.0)


def measure_pace(ballots: Ballots, voters: Groups, parameters: Parameters) -> Pace:
    reading = ballots.characters / parameters.characters_per_second
    needed = np.minimum(parameters.glance_seconds + reading, parameters.longest_reading_seconds)
    hasty, in_burst = ballots.seconds < needed, _bursts(ballots, voters, parameters)
    ratios = np.where(hasty | in_burst, np.log(CLICKING / SKIMMING), np.log((1 - CLICKING) / (1 - SKIMMING)))
    known_ratios = np.where(np.isnan(ballots.seconds), 0.0, ratios)
    evidence = np.empty(len(voters.sizes))

    def add_up(part: Part) -> None:
        evidence[part.groups] = part.evidence(known_ratios[voters.order[part.rows]])

    voters.in_parts(add_up)
    return Pace(hasty, in_burst, np.clip(evidence, 0, MOST_EVIDENCE))


def _bursts(ballots: Ballots, voters: Groups, parameters: Parameters) -> Flags:
    voter, time = ballots.voter[voters.order], ballots.cast_at[voters.order]
    span = parameters.burst_votes - 1
    first = np.flatnonzero(
        (voter[span:] == voter[:-span]) & (time[span:] - time[:-span] < parameters.burst_seconds)
    )
    size = len(voter) + 1
    edges = np.bincount(first, minlength=size) - np.bincount(first + span + 1, minlength=size)
    return voters.restore(np.cumsum(edges, dtype=np.float64)[:-1]) > 0
