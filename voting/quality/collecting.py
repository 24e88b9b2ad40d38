"""Joining the votes of several sources into one set of ballots."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from humaneval_ratings.arrays import Flags, Floats, Integers
from infra.columns import Column
from voting.quality.ballots import Ballots, Skips
from voting.quality.groups import number_in_order
from voting.quality.rows import SIDES, WINNERS

SIGNS = {"model_a": 1, "model_b": -1, "tie": 0, "both_bad": 0, "": 0}
_SIGN_OF_WINNER = np.array([SIGNS[winner] for winner in WINNERS], np.int32)
_SIGN_OF_SIDE = np.array([SIGNS[side] for side in SIDES], np.int32)


@dataclass(frozen=True, slots=True)
class Person:
    token: str
    joined_at: float
    voter_id: int | None = None
    source: str = ""


@dataclass(frozen=True)
class SourceBattles:
    """One entry a battle. Boards and models are places in the lists, and prompts are any numbers."""

    boards: Sequence[tuple[Hashable, str]]  # a question and a category
    models: Sequence[str]
    board: Integers
    prompt: Integers
    model_a: Integers
    model_b: Integers
    characters: Integers


@dataclass(frozen=True)
class SourceVotes:
    """One entry a vote, in the order they were cast. Voters are places in `people`."""

    people: list[Person]
    token: Column
    voter: Integers
    battle: Integers  # a place among the source's battles
    winner: Integers  # a place in WINNERS
    left: Integers  # a place in SIDES
    counted: Flags
    gold_task: Integers  # a place in the collector's `gold_tasks`, or -1
    gold_answer: Integers
    seconds: Floats
    cast_at: Floats


def numbering() -> defaultdict[Any, int]:
    """Gives each key the next number, the first time that it is asked for."""
    return defaultdict(itertools.count().__next__)


def number_as_met(keys: Column) -> tuple[Column, Integers]:
    """The distinct keys in the order of their first appearance, and each key's place among them."""
    distinct, place = number_in_order(keys)
    first = np.full(len(distinct), len(keys))
    np.minimum.at(first, place, np.arange(len(keys)))
    order = np.argsort(first)
    return distinct[order], np.argsort(order).astype(np.int32)[place]


class Collector:
    """Sources share their models, questions and boards, and no voter, prompt or battle."""

    def __init__(self) -> None:
        self.people: list[Person] = []
        self.gold_tasks: list[int] = []
        self._questions = numbering()
        self._boards = numbering()
        self._models = numbering()
        self._battles = 0
        self._prompts = 0
        self._order = np.empty(0, np.int32)
        self._tokens: list[Column] = []
        self._votes: defaultdict[str, list[Column]] = defaultdict(list)
        self._skips: defaultdict[str, list[Column]] = defaultdict(list)

    def add(
        self, battles: SourceBattles, votes: SourceVotes, skips: tuple[Integers, Integers] | None = None
    ) -> None:
        """`skips` are the voter and the battle of each."""
        of_battle = self._number(battles)
        columns = {name: column[votes.battle] for name, column in of_battle.items()}
        columns |= {
            "voter": votes.voter + np.int32(len(self.people)),
            "choice": _SIGN_OF_WINNER[votes.winner],
            "left": _SIGN_OF_SIDE[votes.left],
            "counted": votes.counted,
            "gold_task": votes.gold_task,
            "gold_answer": votes.gold_answer,
            "seconds": votes.seconds,
            "cast_at": votes.cast_at,
        }
        for name, column in columns.items():
            self._votes[name].append(column)
        skipper, skipped = skips or np.empty((2, 0), np.int32)
        self._skips["voter"].append(skipper + np.int32(len(self.people)))
        for name in ("question", "model_a", "model_b"):
            self._skips[name].append(of_battle[name][skipped])
        self._tokens.append(votes.token)
        self.people += votes.people

    def _number(self, battles: SourceBattles) -> dict[str, Column]:
        questions = np.array([self._questions[question] for question, _ in battles.boards], np.int32)
        boards = np.array([self._boards[board] for board in battles.boards], np.int32)
        models = np.array([self._models[model] for model in battles.models], np.int32)
        board = boards[battles.board]
        prompts, prompt = number_as_met(battles.prompt.astype(np.int64) * len(self._boards) + board)
        numbered = {
            "question": questions[battles.board],
            "board": board,
            "prompt": prompt + np.int32(self._prompts),
            "battle": np.arange(self._battles, self._battles + len(board), dtype=np.int32),
            "model_a": models[battles.model_a],
            "model_b": models[battles.model_b],
            "characters": battles.characters.astype(np.float64),
        }
        self._battles += len(board)
        self._prompts += len(prompts)
        return numbered

    def tokens_of(self, chosen: Flags) -> list[str]:
        """`chosen` has an entry for each ballot."""
        tokens: list[str] = _joined(self._tokens)[self._order[chosen]].astype(str).tolist()
        return tokens

    def ballots(self) -> Ballots:
        """Ends the collecting, and frees what only that needed."""
        # Most of a pipeline's work goes voter by voter, and is quicker with each one's votes side by side.
        self._order = np.argsort(_joined(self._votes["voter"]), kind="stable").astype(np.int32)
        return Ballots(
            **{name: _joined(self._votes.pop(name))[self._order] for name in list(self._votes)},
            skips=Skips(*(_joined(self._skips[field.name]) for field in fields(Skips))),
            joined_at=np.array([person.joined_at for person in self.people]),
            models=list(self._models),
        )


def _joined(parts: list[Column]) -> Column:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
