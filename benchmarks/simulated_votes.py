"""Simulated battles and votes with known strengths, for the engine's benchmarks."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from humaneval_ratings.records import (
    BATTLES_FILE,
    VOTES_FILE,
    Battle,
    Side,
    Style,
    Vote,
    Winner,
    write_records,
)

BLOCK = 100_000
STYLE_EFFECTS = np.array([0.8, 0.1, 0.1, 0.05])
TIE_SHARE = 0.2
WINNERS: list[Winner] = ["model_a", "model_b", "tie", "both_bad"]
SIDES: list[Side] = ["model_a", "model_b"]


@dataclass(frozen=True)
class Shape:
    """One vote a battle. Each round is a board of its own."""

    votes: int
    models: int
    rounds: int = 1

    @property
    def label(self) -> str:
        return f"{self.votes}-votes-{self.models}-models-{self.rounds}-boards"


def write_simulated_dump(folder: Path, shape: Shape, seed: int = 1) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_records(folder / BATTLES_FILE, (battle for battle, _ in _simulate(shape, seed)))
    write_records(folder / VOTES_FILE, (vote for _, vote in _simulate(shape, seed)))


def style_covariates(style_a: NDArray[np.int64], style_b: NDArray[np.int64]) -> NDArray[np.float64]:
    """(battles, 4) counts on each side, with lengths above 0, to (battles, 4) covariates."""
    a, b = style_a.astype(float), style_b.astype(float)
    a[:, 1] /= a[:, 0]
    b[:, 1] /= b[:, 0]
    return (a - b) / np.where(a + b > 0, a + b, 1)


def draw_outcomes(random: np.random.Generator, log_odds: NDArray[np.float64]) -> NDArray[np.int64]:
    """Indices into WINNERS. Ties take equally from both sides, so the expected score is the logistic."""
    chance = 1 / (1 + np.exp(-log_odds))
    tie = TIE_SHARE * 4 * chance * (1 - chance)
    roll = random.random(len(chance))
    decided = np.where(roll < tie / 2 + chance, 0, 1)
    return np.where(roll < tie, random.integers(2, 4, len(chance)), decided)


def _simulate(shape: Shape, seed: int) -> Iterator[tuple[Battle, Vote]]:
    random = np.random.default_rng(seed)
    strength = random.normal(0, 0.6, shape.models)
    wordiness = random.normal(6.8, 0.4, shape.models)
    for start in range(0, shape.votes, BLOCK):
        size = min(BLOCK, shape.votes - start)
        a = random.integers(shape.models, size=size)
        b = (a + random.integers(1, shape.models, size=size)) % shape.models
        style_a, style_b = _styles(random, wordiness[a]), _styles(random, wordiness[b])
        log_odds = strength[a] - strength[b] + style_covariates(style_a, style_b) @ STYLE_EFFECTS
        columns = (
            a,
            b,
            style_a,
            style_b,
            draw_outcomes(random, log_odds),
            random.choice([0.25, 0.5, 1.0], size, p=[0.1, 0.2, 0.7]),
            random.integers(2**63, size=(size, 2)),
            random.integers([5000, 20_000, shape.rounds, 2, 28], size=(size, 5)),
        )
        for first, second, counts_a, counts_b, outcome, weight, ids, picks in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            prompt, voter, round_number, left, day = picks
            battle = Battle(
                battle_id=f"{ids[0]:016x}",
                category="general",
                prompt_id=f"p{prompt}",
                model_a=f"model-{first:04}",
                model_b=f"model-{second:04}",
                style_a=Style(*counts_a),
                style_b=Style(*counts_b),
                round=f"round-{round_number:03}" if shape.rounds > 1 else None,
            )
            vote = Vote(
                vote_id=f"{ids[1]:016x}",
                battle_id=battle.battle_id,
                voter=f"t{voter:05}",
                winner=WINNERS[outcome],
                weight=weight,
                left=SIDES[left],
                date=datetime.date(2026, 1, 1 + day),
            )
            yield battle, vote


def _styles(random: np.random.Generator, wordiness: NDArray[np.float64]) -> NDArray[np.int64]:
    length = 1 + random.lognormal(wordiness, 0.6).astype(np.int64)
    return np.column_stack([length, *(random.poisson(length / every) for every in (150, 300, 1200))])
