"""Putting the evidence about each voter into words, for staff."""

from collections import defaultdict

import numpy as np
from scipy.special import expit

from humaneval_ratings.arrays import Flags, Floats
from voting.quality.ballots import Ballots, Finding
from voting.quality.carelessness import HABITS, Carelessness
from voting.quality.cohorts import Bloc
from voting.quality.consensus import Expectation
from voting.quality.groups import Groups, sum_by
from voting.quality.pace import Pace
from voting.quality.rigging import Rigging

WORTH_A_LINE = 0.15
WORTH_CONCERN = 0.4


def describe_voters(
    ballots: Ballots,
    voters: Groups,
    sound: Floats,
    expected: Expectation,
    pace: Pace,
    carelessness: Carelessness,
    riggings: list[Rigging],
    blocs: list[Bloc],
) -> dict[int, Finding]:
    """A voter's score is the mean, over their votes, of the chance that the vote is sound."""
    evidence = _tallies(ballots, expected, pace)
    suspicions: defaultdict[int, list[tuple[float, str, str]]] = defaultdict(list)
    for group in np.flatnonzero(carelessness.chance >= WORTH_A_LINE):
        chance = carelessness.chance[group]
        line = f"{chance:.0%} likely, for some or all of their votes"
        suspicions[voters.keys[group]].append((chance, list(HABITS)[carelessness.habit[group]], line))
    for rigging in riggings:
        records = rigging.records
        for group in np.flatnonzero(rigging.chance >= WORTH_A_LINE):
            outcomes = records.outcome[records.groups.starts[group] :][: records.groups.sizes[group]]
            won = np.count_nonzero(outcomes > 0)
            lost = np.count_nonzero(outcomes < 0)
            model = ballots.models[records.model_of_target[records.target[group]]]
            line = (
                f"{rigging.chance[group]:.0%} likely; it won {won:,} and lost {lost:,} "
                f"of their {records.groups.sizes[group]:,} battles with it"
            )
            favours, buries = rigging.favours[group], rigging.buries[group]
            # Hunting for a model speaks for both directions, and can leave only rounding between them.
            label = _rigging_label(
                model, bool(won > lost) if min(favours, buries) > 0.5 else favours > buries
            )
            suspicions[records.voter[group]].append((rigging.chance[group], label, line))
    for bloc in blocs:
        label = f"{bloc.cohort}: the cohort {_rigging_label(ballots.models[bloc.model], bloc.favours)}"
        for voter in riggings[0].records.voter[bloc.groups]:
            suspicions[voter].append((WORTH_CONCERN, label, "Its members' votes on that model are set aside"))

    findings, scores = {}, voters.total(sound[voters.order]) / voters.sizes
    for voter, score in zip(voters.keys.tolist(), scores.tolist(), strict=True):
        ranked = sorted(suspicions.get(voter, []), reverse=True)
        for _, label, line in ranked:
            evidence[voter].setdefault(label[0].upper() + label[1:], line)
        concern = ranked[0][1] if ranked and ranked[0][0] >= WORTH_CONCERN else ""
        findings[voter] = Finding(score, concern, evidence[voter])
    return findings


def _rigging_label(model: str, favours: bool) -> str:
    return f"pulls {'for' if favours else 'against'} {model}"


def _tallies(ballots: Ballots, expected: Expectation, pace: Pace) -> list[dict[str, str]]:
    """For each voter, plain counts. A signal that is missing has no line."""

    def count(values: Flags | Floats) -> list[int]:
        counts: list[int] = sum_by(ballots.voter, values, ballots.voters).round().astype(int).tolist()
        return counts

    gold, decided = ballots.gold_task >= 0, ballots.choice != 0
    clear = decided & ~gold & (np.abs(expected.log_odds) > 0.2)
    shares = {
        "Gold tasks passed": (ballots.choice == ballots.gold_answer, gold),
        "Chose the others' favourite": (expected.log_odds * ballots.choice > 0, clear),
        "A typical voter would have": (expit(np.abs(expected.log_odds)), clear),
        "Chose the left": (ballots.choice == ballots.left, decided & (ballots.left != 0)),
        "Ties": (~decided, ~gold),
        "Too fast to have read": (pace.hasty, ~np.isnan(ballots.seconds)),
        "In bursts": (pace.in_burst, ~np.isnan(ballots.cast_at)),
    }
    tallies: list[dict[str, str]] = [{} for _ in range(ballots.voters)]
    for label, (happened, among) in shares.items():
        for tally, part, whole in zip(tallies, count(happened * among), count(among), strict=True):
            if whole:
                tally[label] = f"{part:,} of {whole:,}"
    for voter, skips in zip(*np.unique(ballots.skips.voter, return_counts=True), strict=True):
        tallies[voter]["Skips"] = f"{skips:,}"
    return tallies
