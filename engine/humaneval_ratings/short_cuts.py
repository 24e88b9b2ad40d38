"""What makes the likelihood quick on a large board. Nothing here changes what it computes."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Integers, run_starts

# How far the coefficients may stray, in all, for `Nearby` to hold to 5e-10 on any row.
NEARBY = 0.05
_LARGEST_EXPONENT = 100


@dataclass(frozen=True)
class Chunk:
    """Some neighbouring rows, few enough that the arrays made from them stay in the processor's cache."""

    rows: slice
    pairs: slice
    starts: Integers  # where each pair begins within the chunk
    sizes: Integers

    def spread(self, by_pair: Floats) -> Floats:
        """(fits, rows): each row gets its pair's value."""
        values = by_pair[:, self.pairs]
        if self._one_row_a_pair:
            return values.copy()
        return values.repeat(self.sizes, axis=1)

    def add_up(self, by_row: Floats, by_pair: Floats) -> None:
        """Add each row's value to its pair's."""
        if self._one_row_a_pair:
            by_pair[:, self.pairs] += by_row
        else:
            by_pair[:, self.pairs] += np.add.reduceat(by_row, self.starts, axis=1)

    @property
    def _one_row_a_pair(self) -> bool:
        return bool(self.starts[-1] + self.sizes[-1] == len(self.starts))


def chunks_of(pair: Integers, most_rows: int) -> list[Chunk]:
    """`pair` gives each row's pair, and is sorted."""
    chunks = []
    for start in range(0, len(pair), most_rows):
        rows = slice(start, start + most_rows)
        part = pair[rows]
        starts = run_starts(part)
        sizes = np.diff(starts, append=len(part))
        chunks.append(Chunk(rows, slice(part[0], part[-1] + 1), starts, sizes))
    return chunks


class Nearby:
    """Chances near some coefficients, without the exponential for each row that is most of a refit's time.

    The odds against are pair_odds * row_odds * e^-t, where t = (the coefficients' drift) · x. For t this
    small, e^-t is (12 - 6t + t²) / (12 + 6t + t²), to within t⁵/720.
    """

    def __init__(self, coefficients: Floats, covariates: Floats) -> None:
        self._coefficients = coefficients
        self._covariates = covariates
        self._row_odds = np.exp(-coefficients @ covariates)

    def holds_for(self, gaps: Floats, coefficients: Floats) -> bool:
        """`gaps` is (fits, pairs): the second model's strength less the first's."""
        drift = coefficients - self._coefficients
        return bool(np.abs(drift).sum(axis=1).max() <= NEARBY and gaps.max() < _LARGEST_EXPONENT)

    def chances(self, chunk: Chunk, pair_odds: Floats, coefficients: Floats) -> Floats:
        """(fits, rows). `pair_odds` is e to the power of the gaps. Arrays are reused, to stay in cache."""
        odd = (coefficients - self._coefficients) @ self._covariates[:, chunk.rows]
        favour = odd * odd
        favour += 12
        odd *= 6
        against = favour - odd
        favour += odd
        against *= self._row_odds[chunk.rows]
        against *= chunk.spread(pair_odds)
        against += favour
        chances: Floats = np.divide(favour, against, out=favour)
        return chances
