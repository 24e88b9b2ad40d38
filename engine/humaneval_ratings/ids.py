"""Millions of ids, kept compactly and compared by their hashes.

A dict of that many strings is several times slower and larger, because it outgrows the processor's cache.
"""

from collections.abc import Iterator

import numpy as np

from .arrays import Integers

_SEPARATOR = "\0"  # which no id may hold


class Ids:
    def __init__(self) -> None:
        self._blocks: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from block.split(_SEPARATOR)

    def extend(self, ids: list[str]) -> None:
        if ids:
            self._blocks.append(_SEPARATOR.join(ids))

    def hashes(self) -> Integers:
        """64 bits an id. Python keys them afresh in each process, so they must not leave it."""
        blocks = (block.split(_SEPARATOR) for block in self._blocks)
        parts = [np.fromiter(map(hash, ids), np.int64, len(ids)) for ids in blocks]
        return np.concatenate([np.empty(0, np.int64), *parts])


class IdIndex:
    """Finds ids by hash, or by a dict in the rare case that two hashes are equal."""

    def __init__(self, ids: Ids) -> None:
        hashes = ids.hashes()
        self._order = np.argsort(hashes)
        self._sorted = hashes[self._order]
        clash = bool((self._sorted[1:] == self._sorted[:-1]).any())
        self._exact = {name: position for position, name in enumerate(ids)} if clash else None

    @property
    def has_repeats(self) -> bool:
        return self._exact is not None and len(self._exact) < len(self._order)

    def positions(self, ids: Ids) -> Integers | None:
        """Where each of `ids` stands in the index, or None if any is not there."""
        if self._exact is not None:
            positions = np.array([self._exact.get(name, -1) for name in ids], np.int32)
            return None if (positions < 0).any() else positions
        hashes = ids.hashes()
        order = np.argsort(hashes)
        hashes = hashes[order]
        found = np.searchsorted(self._sorted, hashes)
        if (found == len(self._sorted)).any() or (self._sorted[found] != hashes).any():
            return None
        positions = np.empty(len(order), np.int32)
        positions[order] = self._order[found]
        return positions
