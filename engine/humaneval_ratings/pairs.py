"""The graph of which models have met."""

import numpy as np

from .arrays import Floats, Integers, run_starts


class Pairs:
    """Distinct pairs of model numbers, sorted, each with first < second."""

    def __init__(self, models: int, first: Integers, second: Integers) -> None:
        self.models = models
        self.first = first
        self.second = second
        self._first_starts = run_starts(first)
        self._by_second = np.argsort(second, kind="stable")
        self._second_starts = run_starts(second[self._by_second])

    def __len__(self) -> int:
        return len(self.first)

    def differences(self, values: Floats) -> Floats:
        """(..., models) to (..., pairs): the first model's value less the second's."""
        return values.take(self.first, axis=-1) - values.take(self.second, axis=-1)

    def net_by_model(self, values: Floats) -> Floats:
        """(..., pairs) to (..., models): each value goes to the first model and is taken from the second."""
        return self._as_first(values) - self._as_second(values)

    def total_by_model(self, values: Floats, for_second: Floats | None = None) -> Floats:
        """(..., pairs) to (..., models): each value goes to both models, unless the second has its own."""
        return self._as_first(values) + self._as_second(values if for_second is None else for_second)

    def groups(self) -> Integers:
        """For each model, the lowest-numbered model that a chain of battles leads to."""
        met = np.zeros((self.models, self.models), bool)
        met[self.first, self.second] = met[self.second, self.first] = True
        group = np.full(self.models, -1)
        for model in range(self.models):
            reached = np.array([model]) if group[model] < 0 else ()
            while len(reached):
                group[reached] = model
                reached = np.flatnonzero(met[reached].any(axis=0) & (group < 0))
        return group

    def _as_first(self, values: Floats) -> Floats:
        return self._spread(values, self._first_starts, self.first[self._first_starts])

    def _as_second(self, values: Floats) -> Floats:
        models = self.second[self._by_second[self._second_starts]]
        return self._spread(values.take(self._by_second, axis=-1), self._second_starts, models)

    def _spread(self, values: Floats, starts: Integers, models: Integers) -> Floats:
        sums = np.zeros((*values.shape[:-1], self.models))
        sums[..., models] = np.add.reduceat(values, starts, axis=-1)
        return sums
