"""Finding in a dump the contests of rounds that stop early, and deciding them again."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from ..dataset import Dataset
from ..leaderboard import BoardKey
from ..records import DEFAULT_MODALITY, Battle, Stopping
from .margins import EarlyStop
from .sequential import Step, decide


class _Contest(NamedTuple):
    round: str | None
    extension: str | None
    dimension: str | None
    modality: str
    challenger: str
    rule: Stopping
    majority: bool


def early_stops(dataset: Dataset) -> dict[BoardKey, list[EarlyStop]]:
    """Each contest is on the boards that hold all of its battles."""
    votes = _votes_by_battle(dataset)
    steps: dict[_Contest, list[Step]] = defaultdict(list)
    categories: dict[_Contest, set[str]] = defaultdict(set)
    for place, battle in dataset.battles.watched.items():
        if not (battle.position and (contest := _contest_of(battle))):
            continue
        cast = votes[place]
        if contest.challenger == battle.model_b:
            cast = [(2 - half_points, weight) for half_points, weight in cast]
        steps[contest].append(Step(battle.position, bool(battle.passed_over), sorted(cast)))
        if cast:
            categories[contest].add(battle.category)
    found: dict[BoardKey, list[EarlyStop]] = defaultdict(list)
    for contest in sorted(steps, key=lambda each: (each.challenger, each.extension or "")):
        decision = decide(steps[contest], contest.rule, majority=contest.majority)
        stop = EarlyStop(
            **asdict(decision),
            model=contest.challenger,
            baseline=contest.rule.baseline,
            margin=contest.rule.margin,
            extension=contest.extension,
        )
        for category in (None, *categories[contest]) if len(categories[contest]) == 1 else (None,):
            found[BoardKey(contest.round, category, contest.dimension, contest.modality)].append(stop)
    return found


def _contest_of(battle: Battle) -> _Contest | None:
    rule = battle.stopping
    if rule is None or rule.baseline not in (battle.model_a, battle.model_b):
        return None
    challenger = battle.model_b if battle.model_a == rule.baseline else battle.model_a
    modality = battle.modality or DEFAULT_MODALITY
    return _Contest(
        battle.round, battle.extension, battle.dimension, modality, challenger, rule, bool(battle.majority_of)
    )


def _votes_by_battle(dataset: Dataset) -> dict[int, list[tuple[int, float]]]:
    """Of the watched battles, as half points for model_a and a weight."""
    votes, battle = dataset.votes, dataset.battle_of_vote
    chosen = np.isin(battle, list(dataset.battles.watched)) & (votes.weight > 0)
    found = defaultdict(list)
    for place, half_points, weight in zip(
        battle[chosen].tolist(),
        votes.half_points[chosen].tolist(),
        votes.weight[chosen].tolist(),
        strict=True,
    ):
        found[place].append((half_points, weight))
    return found
