"""Which factors of a model are worth reducing to cells, and the cell of each row."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.data import Factor
from linmod.formula import Columns, Design, Frame, write
from linmod.linalg import SlicedBlock, in_parallel, one_blas_thread, running_total, spans


@dataclass(frozen=True, eq=False)
class Cells:
    """The combinations of some factors' levels. The `fixed` terms use only those factors."""

    frame: Frame
    levels: dict[int, int]
    fixed: list[Columns]
    varying: list[Columns]

    @property
    def count(self) -> int:
        return prod(self.levels.values())

    @cached_property
    def fixed_columns(self) -> list[int]:
        return _columns(self.fixed)

    @cached_property
    def varying_columns(self) -> list[int]:
        return _columns(self.varying)

    @cached_property
    def steps(self) -> range:
        """The columns of a term so wide that it has one for most cells, if there is such a term."""
        widest = max(self.fixed, key=lambda term: term.width, default=None)
        if widest is None or widest.width < max(_WIDE, self.count / 2):
            return range(0)
        return range(widest.start, widest.stop)

    def of_rows(self, span: slice) -> Integers:
        rows = span if self.frame.rows is None else self.frame.rows[span]
        first, *others = self.levels
        cell: Integers = self.frame.factor(first).codes[rows].astype(np.intp)
        for at in others:
            cell = cell * self.levels[at] + self.frame.factor(at).codes[rows]
        return cell

    def block(self, cells: Integers) -> Floats:
        """The fixed terms' columns, with one row of the model matrix for each of some cells."""
        codes = np.unravel_index(cells, tuple(self.levels.values()))
        values = {at: Factor(code, ()) for at, code in zip(self.levels, codes, strict=True)}
        block = np.empty((len(self.fixed_columns), len(cells)))
        write(self.fixed, values, slice(None), block)
        return block

    def products(self, matrix: Floats, centre: Floats | None) -> Floats:
        """The fixed terms' share of (X − centre) @ matrix, transposed, for every cell."""
        factors = matrix[self.fixed_columns].T
        shift = 0.0 if centre is None else centre[self.fixed_columns, None]

        def product(cells: Integers) -> Floats:
            block = self.block(cells)
            block -= shift
            products: Floats = factors @ block
            return products

        return np.hstack(in_parallel(product, self._batches(max(len(factors), 32))))

    def exact_combination(self, multipliers: Floats) -> Floats:
        """A combination of the fixed columns in every cell, with its rounding error beneath."""
        return np.hstack(
            in_parallel(
                lambda cells: np.array(SlicedBlock(self.block(cells)).combination(multipliers)),
                self._batches(32),
            )
        )

    def exact_products(self, high: Floats, low: Floats) -> Floats:
        """Terms that sum to each fixed column's product with a value and its error in each cell."""

        def pieces(cells: Integers) -> Floats:
            sliced = SlicedBlock(self.block(cells))
            return sliced.products(sliced.cut(high[cells], low[cells]))

        with one_blas_thread():
            return running_total(map(pieces, self._batches(32)))

    def _batches(self, at_least: int) -> list[Integers]:
        every = np.arange(self.count)
        return [every[span] for span in spans(self.count, len(self.fixed_columns), at_least)]


def find_cells(design: Design, frame: Frame) -> Cells | None:
    """The quickest way to reduce the rows, or None if it is to take them as they are."""
    size, width = frame.size, len(design.names) + 1
    best, least = None, size * _row_cost(width)
    # In an analysis of variance, long sums of equal numbers cost the QR its last digits.
    if size > _LONG and all(shape.is_factor for shape in design.shapes.values()):
        least += _SET_UP
    if least < _SET_UP:
        return None
    sizes = {at: len(shape.names) for at, shape in design.shapes.items() if shape.is_factor}
    levels: dict[int, int] = {}
    for at in sorted(sizes, key=lambda at: -sizes[at]):
        count = prod(levels.values()) * sizes[at]
        # Cells must hold several rows each, unless they may make a staircase.
        if count > (size if _WIDE < count < 2 * width else size / 4):
            continue
        levels = levels | {at: sizes[at]}
        is_fixed = [all(part.variable in levels for part in term.parts) for term in design.blocks]
        fixed = [term for term, yes in zip(design.blocks, is_fixed, strict=True) if yes]
        varying = [term for term, yes in zip(design.blocks, is_fixed, strict=True) if not yes]
        left = width - sum(term.width for term in fixed)
        cells = Cells(frame, levels, fixed, varying)
        # Climbing the steps costs what a few dense rows would, for each column ahead of them.
        dense = count - len(cells.steps) + (4 * cells.steps.start + 32 if cells.steps else 0)
        cost = _SET_UP + size * (_row_cost(left) + _SWEEP * (left + 2)) + dense * _row_cost(width)
        if cost < least:
            best, least = cells, cost
    return best


# Rough costs in nanoseconds: of the reduction's overhead, and of one column's means in one row.
_SET_UP = 250_000
_SWEEP = 4
_LONG = 1000
# The fewest columns of a term that are worth factoring as a staircase.
_WIDE = 128


def _row_cost(width: int) -> float:
    return 0.16 * width**2 + 3 * width


def _columns(terms: list[Columns]) -> list[int]:
    return [column for term in terms for column in range(term.start, term.stop)]
