"""One row for each battle that has a counted vote, in columns that a page can search in a moment."""

import zlib
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from humaneval_ratings.compare.results import Classing, category_of
from humaneval_ratings.leaderboard import BoardKey
from ratings.snapshots import OwnResults, Published

Column = NDArray[Any]


class State(IntEnum):
    """As it was when the index was made."""

    NO_TEXTS = 0  # imported, sealed, withheld, taken down or kept from voters
    IN_PLAY = 1
    READABLE = 2


# `filing` points into `Index.filings`. Bit n of `scored` says that the battle adds to the count of n half
# points for model a, and `outcome` is the half points of its weighted majority. `lead` is a's and `split`
# is the disagreement, both in ten-thousandths.
COLUMNS = {
    "battle": "<i4",
    "state": "u1",
    "filing": "<i4",
    "a": "<i2",
    "b": "<i2",
    "votes_b": "<u2",
    "votes_tie": "<u2",
    "votes_a": "<u2",
    "majority": "?",
    "scored": "u1",
    "outcome": "u1",
    "lead": "<i2",
    "split": "<i2",
}
# One entry for each reason of each vote, sorted by row.
REASON_COLUMNS = {"reason_row": "<i4", "reason_half_points": "u1", "reason": "<i4"}
VOTES_BY_HALF_POINTS = ("votes_b", "votes_tie", "votes_a")


class Filing(Struct, frozen=True, array_like=True):
    """What some battles share."""

    board: BoardKey
    labels: Classing

    @property
    def category(self) -> str | None:
        return category_of(self.board, self.labels)


class Index(Struct, dict=True):
    """`files` are the tokens of the prompts and outputs whose media may be served."""

    models: list[str]
    filings: list[Filing]
    reasons: list[str]
    files: set[str]
    columns: dict[str, bytes]

    def __getitem__(self, name: str) -> Column:
        return np.frombuffer(self.columns[name], (COLUMNS | REASON_COLUMNS)[name])

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        """What each filter can be set to, in order."""
        used = np.flatnonzero(
            np.bincount(self["a"], minlength=len(self.models))
            + np.bincount(self["b"], minlength=len(self.models))
        )
        names: dict[str, set[str | None]] = {
            "model": {self.models[each] for each in used},
            "round": {each.board.round for each in self.filings},
            "dimension": {each.board.dimension for each in self.filings},
            "category": {each.category for each in self.filings},
            "reason": {self.reasons[each] for each in np.unique(self["reason"])},
            "tag": {tag for each in self.filings for tag in each.labels.tags},
        }
        return {
            kind: sorted(filter(None, found), key=lambda name: (name.casefold(), name))
            for kind, found in names.items()
        }

    def reasons_of(self, row: int, half_points: int) -> list[str]:
        start, stop = np.searchsorted(self["reason_row"], np.array([row, row + 1], np.int32))
        chosen = self["reason"][start:stop][self["reason_half_points"][start:stop] == half_points]
        return [self.reasons[each] for each in chosen]


def pack_columns(columns: dict[str, Column]) -> dict[str, bytes]:
    return {name: columns[name].astype(kind).tobytes() for name, kind in (COLUMNS | REASON_COLUMNS).items()}


def pack_index(index: Index) -> bytes:
    return zlib.compress(msgpack.encode(index, order="deterministic"), 1)


def index_of(published: Published) -> Index | None:
    """None for any snapshot but the newest, and for that until it has caught up."""
    try:
        return _unpacked(published) if isinstance(published, OwnResults) else _kept(published)
    except LookupError:  # raised and not returned, so that the cache asks again
        return None


def _unpacked(published: Published) -> Index:
    if (packed := published.packed_index()) is None:
        raise LookupError
    return msgpack.decode(zlib.decompress(packed), type=Index)


_kept = lru_cache(maxsize=1)(_unpacked)
