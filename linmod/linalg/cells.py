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
    means, spread = np.zeros((len(block), count)), np.empty(len(cell))
    # A second sweep of the last column, the response, recovers what its long sums rounded away.
    for at in (*range(len(block)), -1):
        column = block[at]
        mean = totals(column) / divisor
        column -= mean.take(cell, mode="clip", out=spread)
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
    places = cell.astype(np.int32)
    in_lanes = places[: rows - rows % lanes].reshape(lanes, -1)
    in_lanes += count * np.arange(lanes, dtype=np.int32)[:, None]
    # One sparse row, whose entries in the same place are summed as it is made dense.
    ends = np.array([0, rows], np.int32)
    sparse = scipy.sparse.csr_array((np.empty(rows), places, ends), shape=(1, lanes * count))

    def totals(column: Floats) -> Floats:
        sparse.data = column if weights is None else column * weights
        return np.asarray(sparse.toarray().reshape(lanes, count).sum(axis=0))

    return totals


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
