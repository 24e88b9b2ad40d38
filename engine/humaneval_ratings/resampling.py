"""Which observations each bootstrap draw holds. Part of method 1: any change here moves the intervals."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Integers
from .dataset import Dataset
from .leaderboard import BoardKey, Resample
from .observations import Observations

_PICKS_AT_ONCE = 1 << 16
# Past this many units the counts outgrow the cache, and it pays to visit them in order, in larger batches.
_UNITS_IN_CACHE, _SORTED_PICKS_AT_ONCE = 1 << 21, 1 << 19


@dataclass(frozen=True)
class Units:
    """What is drawn with replacement. `of_observation` is None where each observation is a unit."""

    count: int
    of_observation: Integers | None = None


class UnitFinder:
    """Numbers battles, prompts and voters in the order of their ids, which no order of lines can change."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def units(self, observations: Observations, resample: Resample) -> Units | None:
        """None if the board cannot be resampled this way: by voter, with majorities or unnamed voters."""
        if resample == "vote":
            return Units(len(observations.score))
        if resample == "voter":
            if observations.majority or ((places := self.voter_places[observations.vote]) < 0).any():
                return None
        else:
            places = (self._battle_places if resample == "battle" else self.prompt_places)[
                observations.battle
            ]
        distinct, unit = np.unique(places, return_inverse=True)
        return Units(len(distinct), unit)

    def prompts(self, observations: Observations) -> Integers:
        """Each observation's prompt, numbered from 0 within the board."""
        return np.unique(self.prompt_places[observations.battle], return_inverse=True)[1]

    @cached_property
    def voter_places(self) -> Integers:
        """For each vote, its voter's place among the sorted names, or -1."""
        return _places(self._dataset.votes.voters)[self._dataset.votes.voter]

    @cached_property
    def _battle_places(self) -> Integers:
        return _places(list(self._dataset.battles.ids))

    @cached_property
    def prompt_places(self) -> Integers:
        """For each battle, its prompt's place among the sorted ids."""
        battles = self._dataset.battles
        places = _places(battles.prompts)[battles.prompt]
        if None not in battles.prompts:
            return places
        return np.where(places < 0, len(battles.prompts) + self._battle_places, places)


def drawn_weights(observations: Observations, units: Units, seed: int, draws: range) -> Floats:
    """(draws, observations): each weight times the number of times that its unit is drawn."""
    weights = np.empty((len(draws), len(observations.weight)))
    generator = np.random.SFC64(0)
    for row, draw in zip(weights, draws, strict=True):
        generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": _starting_state(seed, observations.key, draw)},
            "has_uint32": 0,
            "uinteger": 0,
        }
        counts = _draw_counts(generator, units.count)
        np.multiply(
            counts if units.of_observation is None else counts[units.of_observation],
            observations.weight,
            out=row,
        )
    return weights


def _starting_state(seed: int, key: BoardKey, draw: int) -> NDArray[np.uint64]:
    parts = (str(seed), key.round or "", key.category or "", key.dimension or "", key.modality, str(draw))
    return np.frombuffer(hashlib.sha256("\0".join(parts).encode()).digest(), "<u8").astype(np.uint64)


def _draw_counts(generator: np.random.SFC64, units: int) -> Integers:
    """Only the raw bit stream is used, because NumPy lets its samplers change between releases."""
    # A byte a unit keeps the counts in cache. Overflow would take 256 hits on one unit: odds of 1 in 256!.
    counts = np.zeros(units, np.uint8)
    in_order = units > _UNITS_IN_CACHE
    at_once = _SORTED_PICKS_AT_ONCE if in_order else _PICKS_AT_ONCE
    for start in range(0, units, at_once):
        size = min(at_once, units - start)
        halves = generator.random_raw((size + 1) // 2).astype("<u8", copy=False).view("<u4")[:size]
        if in_order:
            halves.sort()
        picks = halves.astype(np.int64)
        picks *= units
        picks >>= 32
        np.add.at(counts, picks, np.uint8(1))
    return counts


def _places(names: list[str | None]) -> Integers:
    keys = [name or "" for name in names]
    places = np.empty(len(keys), np.int64)
    places[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys))
    if None in names:
        places[names.index(None)] = -1
    return places
