"""DᵀWD, where D holds the indicators of some factors: all that absorbing needs of the rows."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Sparse = csr_array


class Crossings(NamedTuple):
    """The weight of each level, and for factors i < j the table of each pair of levels' weight.

    A table may hold a pair more than once, since adding up the repeats would cost a sort.
    """

    weights: list[Floats]
    tables: dict[tuple[int, int], Sparse]

    @classmethod
    def of(
        cls, codes: Sequence[Integers], sizes: Sequence[int], weights: Floats | None
    ) -> Crossings:
        totals = [
            np.bincount(x, weights, n).astype(float) for x, n in zip(codes, sizes, strict=True)
        ]
        tables = {
            (i, j): _table(codes[i], codes[j], (sizes[i], sizes[j]), weights)
            for i, j in combinations(range(len(codes)), 2)
        }
        return cls(totals, tables)

    @classmethod
    def total(cls, parts: Sequence[Crossings]) -> Crossings:
        first, *others = parts
        weights = [np.sum(each, axis=0) for each in zip(*(x.weights for x in parts), strict=True)]
        tables = {at: sum((x.tables[at] for x in others), own) for at, own in first.tables.items()}
        return cls(weights, tables)

    def sum_of_squares(self, effects: Sequence[Floats]) -> float:
        """The weighted sum, over the rows, of the square of the sum of each row's effects."""
        own = sum(weights @ x**2 for weights, x in zip(self.weights, effects, strict=True))
        shared = sum(effects[i] @ (table @ effects[j]) for (i, j), table in self.tables.items())
        return max(float(own + 2 * shared), 0.0)


def _table(
    rows: Integers, columns: Integers, shape: tuple[int, int], weights: Floats | None
) -> Sparse:
    size = len(rows)
    index = np.int32 if size < 2**31 else np.int64
    # Transposing the rows' indicators is a counting sort.
    each: Integers = np.arange(size + 1, dtype=index)
    listed: tuple[Integers, Integers, Integers] = columns.astype(index), rows.astype(index), each
    ordered = scipy.sparse.csr_array(listed, (size, shape[0])).tocsc()
    values = np.ones(size) if weights is None else weights[ordered.indices]
    return scipy.sparse.csr_array((values, ordered.data, ordered.indptr), shape)
