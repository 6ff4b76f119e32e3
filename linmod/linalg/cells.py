"""Rows that share their factor levels, reduced to one row a cell before the QR.

Within a cell, the columns that depend only on those factors are constant. An orthogonal
transformation turns its rows into one row of means, weighted by the cell's size, and
deviations that are zero in those columns. So the triangle is the same.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats, Integers
from linmod.linalg.staircase import with_rows
from linmod.linalg.triangle import Triangle, column_means, merge, triangle_of

# About how many of a cell's rows are summed in one go.
_RUN = 64


class CellMeans(NamedTuple):
    """Some rows, reduced: each occupied cell's weight and means, and the deviations' triangle."""

    cells: Integers
    weights: Floats
    means: Floats
    centre: Floats
    within: Triangle


def reduce_block(block: Floats, cell: Integers, weights: Floats | None, count: int) -> CellMeans:
    """Reduce a block of the columns that vary within cells. The block is overwritten."""
    totals = _totals_by_cell(cell, weights, count)
    sizes = totals(np.ones(len(cell)))
    divisor = np.where(sizes > 0, sizes, 1)
    centre = column_means(block, weights)
    block -= centre[:, None]
    means = np.zeros((len(block), count))
    # A second sweep of the last column, the response, recovers what its long sums rounded away.
    for at in (*range(len(block)), -1):
        column = block[at]
        mean = totals(column) / divisor
        column -= mean.take(cell)
        means[at] += mean
    occupied = np.flatnonzero(sizes)
    within = triangle_of(block, weights, intercept=False)
    return CellMeans(occupied, sizes[occupied], means[:, occupied], centre, within)


def _totals_by_cell(
    cell: Integers, weights: Floats | None, count: int
) -> Callable[[Floats], Floats]:
    """A column's weighted sum in each cell. `bincount` is slower, and holds Python's lock."""
    assert 0 <= cell.min(initial=0) <= cell.max(initial=0) < count  # scipy does not check.
    rows = len(cell)
    # Long sums of equal numbers round the same way each time, so each is split among lanes.
    lanes = min(max(rows // (_RUN * count), 1), _RUN)
    lane = np.repeat(np.arange(0, lanes * count, count), -(-rows // lanes))[:rows]
    entries = np.ones(rows) if weights is None else weights
    membership = scipy.sparse.csc_array(
        (entries, cell + lane, np.arange(rows + 1)), shape=(lanes * count, rows)
    )
    return lambda column: np.asarray((membership @ column).reshape(lanes, count).sum(axis=0))


def combine(parts: Sequence[CellMeans], count: int) -> CellMeans:
    """Reduce the blocks' own means in turn, to one row a cell."""
    if len(parts) == 1:
        return parts[0]
    sizes = np.array([part.weights.sum() for part in parts])
    centre = sizes @ np.array([part.centre for part in parts]) / (sizes.sum() or 1)
    means = np.hstack([part.means + (part.centre - centre)[:, None] for part in parts])
    cells = np.concatenate([part.cells for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    between = reduce_block(np.ascontiguousarray(means), cells, weights, count)
    return between._replace(
        means=between.means + between.centre[:, None],
        centre=centre,
        within=merge([between.within, *(part.within for part in parts)]),
    )


def add_within(between: Triangle, within: Triangle, varying: list[int], centre: Floats) -> Triangle:
    """The triangle of all rows, from those of the cell means (less `centre`) and the deviations."""
    deviations = np.zeros((len(within.r), len(between.r)), order="F")
    deviations[:, varying] = within.r
    r = with_rows(between.r, deviations)
    return Triangle(r, None if between.centre is None else between.centre + centre)
