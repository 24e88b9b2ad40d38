"""Each model's direct meetings, totalled by prompt: all that a breakdown of its results needs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from ..arrays import Integers, sums
from ..dataset import Dataset
from ..leaderboard import BoardKey
from ..observations import observe
from ..records import Labels

# One board, opponent and prompt. `won` is the part of `weight` that went to the model, with ties as halves.
CELL = np.dtype(
    [
        ("board", "<i4"),
        ("opponent", "<i2"),
        ("prompt", "<i4"),
        ("labels", "<i4"),
        ("weight", "<f4"),
        ("won", "<f4"),
    ]
)


class Classing(Struct, frozen=True, array_like=True):
    """The labels that some prompts share."""

    category: str | None
    tags: tuple[str, ...]


class ReasonCell(Struct, array_like=True, gc=False):
    """How many votes for the model, and how many against it, gave one reason."""

    board: int
    opponent: int
    name: str
    wins: int
    losses: int


@dataclass(frozen=True)
class Results:
    """One model's. Cells point into the lists, and `boards` has no pooled ones."""

    boards: list[BoardKey]
    opponents: list[str]
    labels: list[Classing]
    cells: NDArray[np.void]
    reasons: list[ReasonCell]


class _Packed(Struct, array_like=True):
    boards: list[BoardKey]
    opponents: list[str]
    labels: list[Classing]
    columns: list[bytes]
    reasons: list[ReasonCell]


def encode_results(results: Results) -> bytes:
    """Column by column, which compresses far better than cell by cell."""
    columns = [results.cells[name].tobytes() for name in CELL.names or ()]
    return msgpack.encode(
        _Packed(results.boards, results.opponents, results.labels, columns, results.reasons)
    )


def decode_results(data: bytes) -> Results:
    packed = msgpack.decode(data, type=_Packed)
    cells = np.empty(len(packed.columns[0]) // CELL[0].itemsize, CELL)
    for name, column in zip(CELL.names or (), packed.columns, strict=True):
        cells[name] = np.frombuffer(column, CELL[name])
    return Results(packed.boards, packed.opponents, packed.labels, cells, packed.reasons)


def model_results(
    dataset: Dataset, labels: Mapping[str | None, Labels], only: Collection[str] | None = None
) -> Iterator[tuple[str, Results]]:
    """For each model with a counted vote. The dataset needs its details."""
    battles, rows = dataset.battles, observe(dataset)
    classings, classing_of_prompt = classify(battles.prompts, labels)
    prompt = _prompt_numbers(dataset)
    reasons = _reason_cells(dataset)
    models = len(battles.models)
    as_a = _grouped(battles.model_a[rows.battle], models)
    as_b = _grouped(battles.model_b[rows.battle], models)
    for model, name in enumerate(battles.models):
        a, b = as_a[model], as_b[model]
        if not len(a) + len(b) or (only is not None and name not in only):
            continue
        own = np.concatenate([a, b])
        battle, weight = rows.battle[own], rows.weight[own]
        opponent = np.concatenate([battles.model_b[rows.battle[a]], battles.model_a[rows.battle[b]]])
        score = np.concatenate([rows.half_points[a], 2 - rows.half_points[b]]) / 2
        code = (battles.board[battle].astype(np.int64) * models + opponent) << 32 | prompt[battle]
        _, first, cell = np.unique(code, return_index=True, return_inverse=True)
        cells = np.empty(len(first), CELL)
        cells["board"], cells["opponent"] = battles.board[battle[first]], opponent[first]
        cells["prompt"] = np.unique(prompt[battle[first]], return_inverse=True)[1]
        used, cells["labels"] = np.unique(
            classing_of_prompt[battles.prompt[battle[first]]], return_inverse=True
        )
        cells["weight"], cells["won"] = sums(cell, weight), sums(cell, weight * score)
        yield (
            name,
            Results(
                battles.boards, battles.models, [classings[each] for each in used], cells, reasons[model]
            ),
        )


def classify(
    prompts: list[str | None], labels: Mapping[str | None, Labels]
) -> tuple[list[Classing], Integers]:
    """The distinct sets of labels, and which of them each prompt has."""
    numbers: dict[Classing, int] = {}
    chosen = []
    for prompt in prompts:
        found = labels.get(prompt)
        classing = (
            Classing(found.category, tuple(sorted(set(found.tags or ())))) if found else Classing(None, ())
        )
        chosen.append(numbers.setdefault(classing, len(numbers)))
    return list(numbers), np.array(chosen, np.int32)


def category_of(board: BoardKey, classing: Classing) -> str | None:
    """A dimension files prompts of several categories under one. Elsewhere the battle's own holds."""
    return (board.dimension and classing.category) or board.category


def _prompt_numbers(dataset: Dataset) -> Integers:
    """For each battle. One without a prompt_id counts as a prompt."""
    battles = dataset.battles
    if None not in battles.prompts:
        return battles.prompt
    own = len(battles.prompts) + np.arange(len(battles.prompt))
    return np.where(battles.prompt == battles.prompts.index(None), own, battles.prompt)


def _grouped(group: Integers, groups: int) -> list[Integers]:
    """For each group, the positions of its members."""
    ends = np.cumsum(np.bincount(group, minlength=groups))
    return list(np.split(np.argsort(group.astype(np.int16), kind="stable"), ends[:-1]))


def _reason_cells(dataset: Dataset) -> dict[int, list[ReasonCell]]:
    """By model. Ties have no winner, so their reasons are in no total."""
    battles, votes, given = dataset.battles, dataset.votes, dataset.votes.reasons
    decisive = (votes.weight[given.vote] > 0) & (votes.half_points[given.vote] != 1)
    vote = given.vote[decisive]
    battle, a_won = dataset.battle_of_vote[vote], votes.half_points[vote] == 2
    a, b = battles.model_a[battle], battles.model_b[battle]
    columns = battles.board[battle], np.where(a_won, a, b), np.where(a_won, b, a), given.reason[decisive]
    shape = len(battles.boards), len(battles.models), len(battles.models), len(given.names)
    cells: dict[int, list[ReasonCell]] = defaultdict(list)
    if len(vote):
        codes, counts = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
        for board, winner, loser, reason, count in np.array(
            [*np.unravel_index(codes, shape), counts]
        ).T.tolist():
            cells[winner].append(ReasonCell(board, loser, given.names[reason], count, 0))
            cells[loser].append(ReasonCell(board, winner, given.names[reason], 0, count))
    return cells
