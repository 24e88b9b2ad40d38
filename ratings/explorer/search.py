"""Finding the rows of an index that fit a reader's filters."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext_lazy

from humaneval_ratings.arrays import Flags, Integers
from ratings.explorer.index import VOTES_BY_HALF_POINTS, Filing, Index, State

# In an address, a blank means any round or dimension. These mean none.
OPEN_ARENA, OVERALL = "(open arena)", "(overall)"
HALF_POINTS = {"win": 2, "tie": 1, "loss": 0}
SORTS = {
    "losses": gettext_lazy("Clearest losses"),
    "wins": gettext_lazy("Clearest wins"),
    "disagreement": gettext_lazy("Most disagreement"),
}


@dataclass(frozen=True)
class Filters:
    """Blank where anything will do. `opponent` and `outcome` are from the side of `model`."""

    model: str = ""
    opponent: str = ""
    outcome: str = ""
    round: str = ""
    dimension: str = ""
    category: str = ""
    tag: str = ""
    modality: str = ""
    reason: str = ""

    def admit(self, filing: Filing) -> bool:
        board = filing.board
        return (
            self.round in ("", board.round or OPEN_ARENA)
            and self.dimension in ("", board.dimension or OVERALL)
            and self.category in ("", filing.category)
            and self.modality in ("", board.modality)
            and self.tag in ("", *filing.labels.tags)
        )


@dataclass(frozen=True)
class Found:
    """`rows` can be read, and are in no order. `scored` is the count that all the matches add up to."""

    index: Index
    rows: Integers
    model: int | None
    in_play: int
    without_texts: int
    scored: int | None

    @property
    def matches(self) -> int:
        return len(self.rows) + self.in_play + self.without_texts

    def in_order(self, sort: str, start: int, stop: int) -> list[int]:
        rows = self.rows
        if sort == "disagreement":
            key = -self.index["split"].take(rows)
        elif self.model is None:
            key = -np.abs(self.index["lead"].take(rows))
        else:
            key = (
                np.where((self.index["a"][rows] == self.model) == (sort == "losses"), 1, -1)
                * self.index["lead"][rows]
            )
        if stop < len(key):  # only the first need sorting
            last = np.partition(key, stop)[stop]
            first = np.concatenate([np.flatnonzero(key < last), np.flatnonzero(key == last)[:stop]])
            rows, key = rows[first], key[first]
        return list(rows[np.lexsort([rows, key])][start:stop].tolist())


def search(index: Index, filters: Filters, *, in_play_too: bool) -> Found:
    model = _number(index, filters.model) if filters.model else None
    fits = np.ones(len(index["a"]), bool)
    for name in filter(None, (filters.model, filters.opponent)):
        fits &= (index["a"] == _number(index, name)) | (index["b"] == _number(index, name))
    rows: Integers = np.flatnonzero(fits)
    admitted: Flags = np.array([filters.admit(each) for each in index.filings], bool)
    if not admitted.all():
        rows = rows.compress(admitted.take(index["filing"].take(rows)))
    scored = None
    if filters.reason:
        rows, scored = _with_reason(index, rows, filters, model)
    elif filters.outcome:
        wanted = HALF_POINTS[filters.outcome]
        half_points = np.where(index["a"][rows] == model, wanted, 2 - wanted)
        adds = (index["scored"][rows] >> half_points & 1).astype(bool)
        rows, half_points = rows[adds], half_points[adds]
        votes = np.choose(half_points, [index[name][rows] for name in VOTES_BY_HALF_POINTS])
        scored = int(np.where(index["majority"][rows], 1, votes).sum())
    state = index["state"].take(rows)
    shown = state >= (State.IN_PLAY if in_play_too else State.READABLE).value
    without_texts = len(state) - int(np.count_nonzero(state))
    in_play = len(state) - int(np.count_nonzero(shown)) - without_texts
    return Found(index, rows if shown.all() else rows.compress(shown), model, in_play, without_texts, scored)


def _with_reason(index: Index, rows: Integers, filters: Filters, model: int | None) -> tuple[Integers, int]:
    """The rows in which some vote gave the reason and had the outcome, and how many such votes there are."""
    number = index.reasons.index(filters.reason) if filters.reason in index.reasons else -1
    given = np.flatnonzero(index["reason"] == number)
    row = index["reason_row"][given]
    fits = np.isin(row, rows)
    if filters.outcome:
        wanted = HALF_POINTS[filters.outcome]
        fits &= index["reason_half_points"][given] == np.where(index["a"][row] == model, wanted, 2 - wanted)
    return np.unique(row[fits]), int(fits.sum())


def _number(index: Index, model: str) -> int:
    return index.models.index(model) if model in index.models else -1
