"""Gathering streamed rows into ballots, without keeping an object for each vote."""

import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from voting.quality.ballots import Ballots, Skips

SIGNS = {"model_a": 1, "model_b": -1, "tie": 0, "both_bad": 0, "": 0}


@dataclass(frozen=True, slots=True)
class Person:
    token: str
    joined_at: float
    voter_id: int | None = None
    source: str = ""


def _numbering() -> defaultdict[Any, int]:
    return defaultdict(itertools.count().__next__)


class Collector:
    """Add battles first, then votes in the order they were cast, then skips."""

    def __init__(self) -> None:
        self.people: list[Person] = []
        self.gold_tasks, self._voters = _numbering(), dict[str, int]()
        self._questions, self._boards, self._prompts, self._models = (_numbering() for _ in range(4))
        self._battle_numbers: dict[int, int] = {}
        self._battles, self._votes, self._skips = array("i"), array("i"), array("i")
        self._times, self._tokens = array("d"), bytearray()

    def add_battle(
        self, key: int, question: Hashable, category: str, prompt: Hashable, a: str, b: str, characters: int
    ) -> None:
        self._battle_numbers[key] = len(self._battle_numbers)
        asked = self._questions[question]
        board = self._boards[asked, category]
        # Where the prompt is unknown, the battle's own key stands in for it.
        known_prompt = key if prompt is None else (board, prompt)
        self._battles.extend(
            (asked, board, self._prompts[known_prompt], self._models[a], self._models[b], characters)
        )

    def knows(self, voter_token: str) -> bool:
        return voter_token in self._voters

    def add_person(self, person: Person) -> None:
        self._voters[person.token] = len(self.people)
        self.people.append(person)

    def add_vote(
        self,
        token: str,
        voter_token: str,
        battle: int,
        winner: str,
        left: str,
        *,
        eligible: bool = True,
        gold: tuple[int, str] | None = None,
        seconds: float = math.nan,
        cast_at: float = math.nan,
    ) -> None:
        """`gold` is a task's id and its answer."""
        task, answer = (self.gold_tasks[gold[0]], SIGNS[gold[1]]) if gold else (-1, 0)
        voter, number = self._voters[voter_token], self._battle_numbers[battle]
        self._votes.extend((voter, number, SIGNS[winner], SIGNS[left], eligible, task, answer))
        self._times.extend((seconds, cast_at))
        self._tokens += f"{token}\n".encode()

    def add_skip(self, voter_token: str, battle: int) -> None:
        if self.knows(voter_token):
            self._skips.extend((self._voters[voter_token], self._battle_numbers[battle]))

    def vote_tokens(self) -> list[str]:
        return self._tokens.decode().splitlines()

    def ballots(self) -> Ballots:
        """Ends the collecting, and frees what only that needed."""
        self._battle_numbers.clear()
        battles = _drain(self._battles, 6)
        voter, battle, choice, left, eligible, gold_task, gold_answer = _drain(self._votes, 7)
        question, board, prompt, model_a, model_b, characters = battles[:, battle].copy()
        (seconds, cast_at), (skipper, skipped) = _drain(self._times, 2), _drain(self._skips, 2)
        return Ballots(
            voter=voter,
            question=question,
            board=board,
            prompt=prompt,
            battle=battle,
            model_a=model_a,
            model_b=model_b,
            choice=choice,
            left=left,
            counted=eligible > 0,
            gold_task=gold_task,
            gold_answer=gold_answer,
            seconds=seconds,
            characters=characters.astype(np.float64),
            cast_at=cast_at,
            skips=Skips(skipper, battles[0, skipped], battles[3, skipped], battles[4, skipped]),
            joined_at=np.array([person.joined_at for person in self.people]),
            models=list(self._models),
        )


def _drain(rows: "array[Any]", width: int) -> Any:
    columns = np.frombuffer(rows, rows.typecode).reshape(-1, width).T.copy()
    del rows[:]
    return columns
