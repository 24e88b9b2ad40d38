"""The contests of a round that stops early: each challenger against the baseline, in each dimension."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from battles.models import Round
from humaneval_ratings.compare.sequential import Step, decide
from rounds.progress import counted_votes
from rounds.protocol import ContestVerdict, closing_of, protocol_of, stopping_rule
from voting.models import Winner

WeightOf = Callable[[str], float]
HALF_POINTS_TO_A: dict[str, int] = {Winner.A: 2, Winner.B: 0, Winner.TIE: 1, Winner.BOTH_BAD: 1}


@dataclass(frozen=True)
class Contest:
    result: ContestVerdict
    battle_ids: list[int]
    stopped: bool  # its battles are no longer served

    @property
    def decided(self) -> bool:
        return self.result.verdict != "unclear"


def contests_of(round_: Round, weight_of: WeightOf = lambda vote_token: 1.0) -> list[Contest]:
    """As the engine will decide them from the dump, if these are the weights. Only an early stop has any."""
    rule = stopping_rule(protocol_of(round_)) if round_.opened_at else None
    if rule is None:
        return []
    votes: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for battle, token, winner in counted_votes(round_).values_list("showing__battle", "token", "winner"):
        if (weight := weight_of(token)) > 0:
            votes[battle].append((HALF_POINTS_TO_A[winner], weight))
    steps: dict[tuple[str, str], dict[int, Step]] = defaultdict(dict)
    stopped = set()
    authors = ("output_a__contestant__name", "output_b__contestant__name")
    for pk, position, passed_over, not_needed, dimension, a, b in round_.battles.values_list(
        "pk", "position", "passed_over", "not_needed", "dimension__name", *authors
    ):
        cast = votes[pk]
        if a == rule.baseline:
            cast = [(2 - half_points, weight) for half_points, weight in cast]
        key = (b if a == rule.baseline else a, dimension or "")
        steps[key][pk] = Step(position, passed_over, sorted(cast))
        if not_needed:
            stopped.add(key)
    contests = []
    for (model, dimension), its in sorted(steps.items()):
        found = decide(its.values(), rule, majority=round_.counting == Round.Counting.MAJORITY)
        passed = sorted(step.position for step in its.values() if step.passed_over)
        result = ContestVerdict(model, dimension or None, found.verdict, found.win_rate, found.votes, passed)
        contests.append(Contest(result, list(its), (model, dimension) in stopped))
    return contests


def verdicts_of(round_: Round) -> list[ContestVerdict]:
    """Those on the record or, while it runs, what the votes say before they are weighed."""
    closing = closing_of(round_)
    return closing.verdicts if closing else [contest.result for contest in contests_of(round_)]
