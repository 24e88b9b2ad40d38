"""Putting a judge's votes on the people's battles."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Integers
from ..dataset import Dataset, load_folder
from ..errors import InputError, quoted
from ..spellings import plain_form


@dataclass(frozen=True)
class Matched:
    """Two datasets on the people's battles. Votes count singly, and weigh 0 unless both judged the battle.

    The judge's `left` is the side that it was given first.
    """

    human: Dataset
    judge: Dataset
    both: Flags  # (battles,)
    human_only: int
    judge_only: int


def match_folders(human_folder: Path, judge_folder: Path) -> Matched:
    human, judge = load_folder(human_folder), load_folder(judge_folder)
    place, turned = _places(human, judge, judge_folder)
    by_people, by_judge = _has_votes(human), _has_votes(judge)
    both = np.zeros_like(by_people)
    both[place[by_judge & (place >= 0)]] = True
    both &= by_people
    if not both.any():
        raise InputError(
            f"{judge_folder}: none of its battles has the id of one with votes in {human_folder}; "
            "convert the judge's table with --keep-ids"
        )
    singly = replace(human.battles, majority_of=np.zeros_like(human.battles.majority_of))
    battle, side = place[judge.battle_of_vote], turned[judge.battle_of_vote]
    judged = replace(
        judge.votes,
        half_points=1 + side * (judge.votes.half_points - 1),
        weight=judge.votes.weight * (both[battle] & (battle >= 0)),
        left=side * np.where(judge.votes.left == 0, 1, judge.votes.left),
    )
    voted = replace(human.votes, weight=human.votes.weight * both[human.battle_of_vote])
    return Matched(
        human=replace(human, battles=singly, votes=voted),
        judge=replace(human, battles=singly, votes=judged, battle_of_vote=np.maximum(battle, 0)),
        both=both,
        human_only=int(by_people.sum() - both.sum()),
        judge_only=int(by_judge.sum() - both.sum()),
    )


def _has_votes(dataset: Dataset) -> Flags:
    judged = dataset.battle_of_vote[dataset.votes.weight > 0]
    return np.bincount(judged, minlength=len(dataset.battles.board)) > 0


def _places(human: Dataset, judge: Dataset, judge_folder: Path) -> tuple[Integers, Integers]:
    """For each of the judge's battles: its place among the people's, or -1; and -1 where it is turned."""
    known = {battle_id: place for place, battle_id in enumerate(human.battles.ids)}
    ids = list(judge.battles.ids)
    place = np.array([known.get(battle_id, -1) for battle_id in ids], np.intp)
    found = np.flatnonzero(place >= 0)
    theirs, its = _models(human)[:, place[found]], _models(judge)[:, found]
    same, swapped = (theirs == its).all(axis=0), (theirs == its[::-1]).all(axis=0)
    if len(others := found[~same & ~swapped]):
        raise InputError(
            f"{judge_folder}: the battle {quoted(ids[others[0]])} has other models than the people's"
        )
    turned = np.ones(len(ids), np.int8)
    turned[found[~same]] = -1
    return place, turned


def _models(dataset: Dataset) -> NDArray[np.object_]:
    """(2, battles) names, as `convert` compares them."""
    battles = dataset.battles
    names = np.array([plain_form(name) for name in battles.models], object)
    return names.take([battles.model_a, battles.model_b])
