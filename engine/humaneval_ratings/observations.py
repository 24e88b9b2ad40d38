"""From votes to boards, and to the observations that each board is fitted on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Integers
from .dataset import Dataset
from .leaderboard import BoardKey
from .majority import majority_half_points, tally
from .pairs import Pairs


@dataclass(frozen=True)
class Observations:
    """One board's observations in canonical order, each seen from the model whose name sorts first."""

    key: BoardKey
    models: list[str]
    pairs: Pairs
    pair: Integers
    score: Floats
    weight: Floats
    covariates: Floats | None  # (4, observations)
    votes: Integers  # how many votes entered each
    battle: Integers  # position in the battles file
    vote: Integers  # position in the votes file, or -1 for a majority

    @property
    def majority(self) -> bool:
        return bool((self.vote < 0).any())

    @cached_property
    def pair_starts(self) -> Integers:
        return np.searchsorted(self.pair, np.arange(len(self.pairs)))

    def by_pair(self, values: Floats | Integers) -> Floats:
        """Sum (..., observations) to (..., pairs)."""
        return np.add.reduceat(values, self.pair_starts, axis=-1, dtype=np.float64)

    @cached_property
    def model_votes(self) -> Integers:
        return self.pairs.total_by_model(self.by_pair(self.votes)).astype(np.int64)


@dataclass(frozen=True)
class Rows:
    """Observations of the whole file, as seen from model_a."""

    battle: Integers
    vote: Integers
    votes: Integers
    half_points: Integers
    weight: Floats


def board_observations(dataset: Dataset) -> Iterator[tuple[BoardKey, Observations | None]]:
    """Each board in published order, with None where no vote counts yet."""
    if dataset.kept_boards:
        yield from dataset.kept_boards
        return
    rows = observe(dataset)
    board_of_row = dataset.battles.board[rows.battle]
    by_board = np.argsort(board_of_row, kind="stable")
    sizes = np.bincount(board_of_row, minlength=len(dataset.battles.boards))
    members = np.split(by_board, np.cumsum(sizes))
    for key, parts in _boards(dataset.battles.boards):
        chosen = np.concatenate([members[part] for part in parts])
        yield key, _arrange(key, dataset, rows, chosen) if len(chosen) else None


def keep_boards(dataset: Dataset) -> None:
    """Arrange them once, for a caller that will go through them several times and has the memory."""
    dataset.kept_boards.extend(list(board_observations(dataset)))


def count_boards(dataset: Dataset) -> int:
    return len(_boards(dataset.battles.boards))


def board_totals(dataset: Dataset, chosen: Flags) -> dict[BoardKey, int]:
    """How many of the chosen votes are on each board's battles, whether they count or not."""
    keys = dataset.battles.boards
    totals = np.bincount(dataset.battles.board[dataset.battle_of_vote[chosen]], minlength=len(keys))
    return {key: int(totals[parts].sum()) for key, parts in _boards(keys)}


def _boards(keys: list[BoardKey]) -> list[tuple[BoardKey, list[int]]]:
    """Every board, pooled ones included, with the positions in `keys` of what it is made of."""
    pools = defaultdict(list)
    for position, key in enumerate(keys):
        if key.dimension is None:
            pools[BoardKey(key.round, None, None, key.modality)].append(position)
    boards = [(key, [position]) for position, key in enumerate(keys)]
    boards += [(key, parts) for key, parts in pools.items() if len(parts) > 1]
    return sorted(boards, key=lambda board: _board_order(board[0]))


def _board_order(key: BoardKey) -> tuple[str, ...]:
    return key.round or "", key.category or "", key.dimension or "", key.modality


def observe(dataset: Dataset) -> Rows:
    votes, battle = dataset.votes, dataset.battle_of_vote
    needed = dataset.battles.majority_of
    counted, pooled = votes.weight > 0, needed[battle] > 0
    single = np.flatnonzero(counted & ~pooled)
    grouped = np.flatnonzero(counted & pooled)
    battles, slot, sizes = np.unique(battle[grouped], return_inverse=True, return_counts=True)
    outcome = majority_half_points(
        tally(slot, votes.half_points[grouped], votes.weight[grouped], len(battles))
    )
    full = sizes >= needed[battles]
    majorities = np.count_nonzero(full)
    return Rows(
        battle=np.concatenate([battle[single], battles[full]]),
        vote=np.concatenate([single, np.full(majorities, -1)], dtype=np.int32),
        votes=np.concatenate([np.ones(len(single), np.int32), sizes[full]], dtype=np.int32),
        half_points=np.concatenate([votes.half_points[single], outcome[full]], dtype=np.int8),
        weight=np.concatenate([votes.weight[single], np.ones(majorities)]),
    )


def _arrange(key: BoardKey, dataset: Dataset, rows: Rows, chosen: Integers) -> Observations:
    battles = dataset.battles
    battle = rows.battle[chosen]
    models, a, b = _number_by_name(battles.models, battles.model_a[battle], battles.model_b[battle])
    side = np.where(a < b, np.int8(1), np.int8(-1))
    pair_code = np.minimum(a, b) * len(models) + np.maximum(a, b)
    half_points = 1 + side * (rows.half_points[chosen] - 1)
    weight = rows.weight[chosen]
    covariates = None
    if battles.styled[battle].any():
        covariates = np.multiply(battles.covariates.take(battle, axis=0).T, side, order="C")

    order = _canonical_order(pair_code, [*(() if covariates is None else covariates), half_points, weight])
    if covariates is not None:
        for covariate in covariates:
            covariate[:] = covariate[order]
    chosen, pair_code = chosen[order], pair_code[order]
    new_pair = np.concatenate([[True], pair_code[1:] != pair_code[:-1]])
    return Observations(
        key=key,
        models=models,
        pairs=Pairs(len(models), *np.divmod(pair_code[new_pair].astype(np.intp), len(models))),
        pair=np.cumsum(new_pair) - 1,
        score=half_points[order] / np.float64(2),
        weight=weight[order],
        covariates=covariates,
        votes=rows.votes[chosen],
        battle=battle[order],
        vote=rows.vote[chosen],
    )


def _number_by_name(names: list[str], a: Integers, b: Integers) -> tuple[list[str], Integers, Integers]:
    present = np.zeros(len(names), bool)
    present[a] = present[b] = True
    ordered = sorted(np.flatnonzero(present).tolist(), key=names.__getitem__)
    number = np.zeros(len(names), np.int32)
    number[ordered] = np.arange(len(ordered))
    return [names[model] for model in ordered], number[a], number[b]


def _canonical_order(pair_code: Integers, keys: Sequence[Floats | Integers]) -> Integers:
    """Sort by pair and then by each key, so that only an observation's content decides its place."""
    # The first key spans less than 4, so one quick sort places nearly every row. The slow sort gets the rest.
    rough = pair_code * 4.0 + keys[0]
    order = np.argsort(rough)
    rough = rough[order]
    equal = rough[1:] == rough[:-1]
    tied = np.concatenate([equal, [False]]) | np.concatenate([[False], equal])
    rest = order[tied]
    order[tied] = rest[np.lexsort([key[rest] for key in (*reversed(keys), pair_code)])]
    return order
