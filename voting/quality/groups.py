"""Running sums and likelihood ratios over many sequences at once."""

import numpy as np

from humaneval_ratings.arrays import Flags, Floats, Integers, run_starts

# Where a stretch of bad votes is expected to begin and end. The rest of each chance is spread evenly.
FROM_THE_START = 0.5
TO_THE_END = 0.85
# A term this many nats below a sum does not show in it.
NEGLIGIBLE = 50


class Groups:
    """Rows grouped by key, each group keeping its order. Methods take and give rows arranged by `order`."""

    def __init__(self, keys: Integers) -> None:
        self.order = np.argsort(keys, kind="stable")
        arranged = keys[self.order]
        self.starts = run_starts(arranged)
        self.keys = arranged[self.starts]
        self.sizes = np.diff(self.starts, append=len(keys))
        self._begins = self.spread(np.log((1 - FROM_THE_START) / self.sizes))
        self._begins[self.starts] = np.logaddexp(self._begins[self.starts], np.log(FROM_THE_START))
        last = self.starts + self.sizes - 1
        self._ends = self.spread(np.log((1 - TO_THE_END) / self.sizes))
        self._ends[last] = np.logaddexp(self._ends[last], np.log(TO_THE_END))

    def spread(self, by_group: Floats) -> Floats:
        return by_group.repeat(self.sizes)

    def restore(self, values: Floats) -> Floats:
        """Back to the order in which the keys were given."""
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored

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

    def _halves(self, log_ratios: Floats) -> tuple[Floats, Floats]:
        earlier = self.before(log_ratios)
        return self._log_running_sum(self._begins - earlier, 1), self._ends + earlier + log_ratios

    def _log_running_sum(self, logs: Floats, direction: int) -> Floats:
        # Each group is lifted far above the one before it, so that one pass over all rows keeps them apart.
        high, low = np.maximum.reduceat(logs, self.starts), np.minimum.reduceat(logs, self.starts)
        lift = self.spread(np.cumsum((high - low + NEGLIGIBLE)[::direction])[::direction] - high)
        sums: Floats = np.logaddexp.accumulate((logs + lift)[::direction])[::direction] - lift
        return sums


def sum_by(group: Integers, values: Floats | Flags, size: int = 0) -> Floats:
    return np.bincount(group, values, size).astype(np.float64, copy=False)
