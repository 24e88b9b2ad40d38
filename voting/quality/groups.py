"""Running sums and likelihood ratios over many sequences at once."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from humaneval_ratings.arrays import Flags, Floats, Integers, run_starts
from humaneval_ratings.workers import thread_count

# Where a stretch of bad votes is expected to begin and end. The rest of each chance is spread evenly.
FROM_THE_START = 0.5
TO_THE_END = 0.85
# A term this many nats below a sum does not show in it.
NEGLIGIBLE = 50
# So that the arrays in between stay in the processor's cache, and take no more memory with more votes.
PART_ROWS = 1 << 15


class Sequences:
    """Rows that stand in groups of these sizes, one after another."""

    def __init__(self, sizes: Integers) -> None:
        self.sizes = sizes
        self.starts = np.cumsum(sizes, dtype=np.int32) - sizes

    def spread(self, by_group: Floats) -> Floats:
        return by_group.repeat(self.sizes)

    def total(self, values: Floats | Flags) -> Floats:
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def before(self, values: Floats | Flags) -> Floats:
        """For each row, the sum of the earlier rows of its group."""
        sums = np.cumsum(values, dtype=np.float64) - values
        return sums - self.spread(sums[self.starts])

    def evidence(self, log_ratios: Floats) -> Floats:
        """For each group, the log likelihood ratio that some unbroken stretch of it follows the alternative.

        It averages over all stretches, so looking at many costs what it should, and a good record before
        or after a stretch does not hide it.
        """
        opened, closing = self._halves(log_ratios)
        terms = opened + closing
        top = np.maximum.reduceat(terms, self.starts)
        evidence: Floats = top + np.log(self.total(np.exp(terms - self.spread(top))))
        return evidence

    def evidence_by_row(self, log_ratios: Floats) -> Floats:
        """For each row, the part of its group's `evidence` that comes from the stretches that hold it."""
        opened, closing = self._halves(log_ratios)
        return opened + self._log_running_sum(closing, -1)

    @cached_property
    def _begins(self) -> Floats:
        return self._log_chances(FROM_THE_START, self.starts)

    @cached_property
    def _ends(self) -> Floats:
        return self._log_chances(TO_THE_END, self.starts + self.sizes - 1)

    def _log_chances(self, at_the_edge: float, edges: Integers) -> Floats:
        even = (1 - at_the_edge) / self.sizes
        logs = self.spread(np.log(even))
        logs[edges] = np.log(even + at_the_edge)
        return logs

    def _halves(self, log_ratios: Floats) -> tuple[Floats, Floats]:
        earlier = self.before(log_ratios)
        return self._log_running_sum(self._begins - earlier, 1), self._ends + earlier + log_ratios

    def _log_running_sum(self, logs: Floats, direction: int) -> Floats:
        # Each group is lifted far above the one before it, so that one pass over all rows keeps them apart.
        high, low = np.maximum.reduceat(logs, self.starts), np.minimum.reduceat(logs, self.starts)
        lift = self.spread(np.cumsum((high - low + NEGLIGIBLE)[::direction])[::direction] - high)
        sums: Floats = np.logaddexp.accumulate((logs + lift)[::direction])[::direction] - lift
        return sums


class Part(Sequences):
    """Some whole groups, and where they and their rows stand among all."""

    def __init__(self, whole: Sequences, groups: slice) -> None:
        super().__init__(whole.sizes[groups])
        self.groups = groups
        first = int(whole.starts[groups.start])
        self.rows = slice(first, first + int(self.sizes.sum()))


class Groups(Sequences):
    """Rows grouped by key, each group keeping its order. Methods take and give rows arranged by `order`."""

    def __init__(self, keys: Integers) -> None:
        self.order = np.argsort(keys, kind="stable").astype(np.int32)
        arranged = keys[self.order]
        starts = run_starts(arranged)
        self.keys = arranged[starts]
        super().__init__(np.diff(starts, append=len(keys)).astype(np.int32))

    def restore(self, values: Floats) -> Floats:
        """Back to the order in which the keys were given."""
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored

    def in_parts(self, work: Callable[[Part], None]) -> None:
        """Call `work` for each part, on several cores. The parts depend on the groups alone."""
        firsts = run_starts(self.starts // PART_ROWS).tolist()
        slices = [slice(*bounds) for bounds in pairwise([*firsts, len(self.sizes)])]
        with ThreadPoolExecutor(thread_count(None)) as threads:
            list(threads.map(lambda groups: work(Part(self, groups)), slices))


def sum_by(group: Integers, values: Floats | Flags, size: int = 0) -> Floats:
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def number_in_order(keys: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The distinct keys, sorted, and each key's place among them."""
    if keys.dtype.kind != "i" or keys.min(initial=0) < 0 or keys.max(initial=0) > len(keys):
        distinct, place = np.unique(keys, return_inverse=True)
        return distinct, place.astype(np.int32)
    present = np.bincount(keys) > 0  # far quicker and smaller than sorting
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[keys]
