"""A least-squares problem whose response and weights depend on the current estimates."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from linmod.arrays import Floats
from linmod.formula import Columns
from linmod.rows.partition import Partition

# From a block's span and its X·β, the working response and the working weights.
type Working = Callable[[slice, Floats | None], tuple[Floats, Floats]]


class Reweighted(Partition):
    """One iteration's problem. Each block of X is written once, for X·β and for the triangle."""

    def __init__(self, rows: Partition, coefficients: Floats | None, working: Working) -> None:
        vars(self).update(vars(rows), responses=1, small_matrix=rows.small_matrix)
        self.coefficients, self.working = coefficients, working
        if self.cells is not None and coefficients is not None:
            self.by_cell = self.cells.products(coefficients[:, None], None)[0]

    def write_response(self, span: slice, out: Floats) -> None:
        """Its place is left for `problem` to fill."""

    def problem(self, span: slice, terms: Sequence[Columns]) -> tuple[Floats, Floats]:
        block = self.block(span, terms, y=True)
        block[-1], weights = self.working(span, self._product(span, block[:-1]))
        return block, weights

    def _product(self, span: slice, x: Floats) -> Floats | None:
        if self.coefficients is None:
            return None
        if self.cells is None:
            return cast(Floats, self.coefficients.dot(x))
        product: Floats = self.by_cell.take(self.cells.of_rows(span))
        product += np.dot(self.coefficients[self.cells.varying_columns], x)
        return product
