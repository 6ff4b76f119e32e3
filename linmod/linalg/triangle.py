"""The triangle of `[X y]`, by QR over row blocks.

A block holds one column of the matrix in each of its rows, which is LAPACK's own layout.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Flags, Floats
from linmod.caching import cache_if
from linmod.linalg.cholesky import cholesky_triangle
from linmod.linalg.threads import in_parallel, one_blas_thread, shares_of

# How many blocks' triangles one task merges, and so how many wait in memory at once.
_BATCH = 8
# A block with fewer entries, columns, or rows to a column gains nothing by Cholesky QR.
_LARGE, _WIDE, _TALL = 50_000, 4, 4
# BLAS starts no threads for a block with fewer entries.
_THREADED = 8000


class Triangle(NamedTuple):
    """R in the QR decomposition of some rows, after `centre` was taken from each.

    When the first column is an intercept, centring the others changes only the first row
    of R, and keeps the digits that a large mean would take from the rest.
    """

    r: Floats
    centre: Floats | None = None

    def about(self, centre: Floats | float) -> Floats:
        """R for the same rows, less another centre."""
        if self.centre is None:
            return self.r
        r = self.r.copy(order="K")
        r[0] = self.first_row(centre)
        return r

    def first_row(self, centre: Floats | float) -> Floats:
        """The only row of R that the centre changes."""
        row: Floats = self.r[0]
        return row if self.centre is None else row + (self.centre - centre) * row.item(0)

    def recentred(self) -> Triangle:
        """The same rows about their means, if the first column is an intercept. It reuses `r`."""
        shift = self.r[0] / (self.r[0, 0] or 1)
        shift[0] = self.r[0, 1:] = 0
        return Triangle(self.r, shift if self.centre is None else self.centre + shift)

    def select(self, columns: Sequence[int]) -> Triangle:
        """The triangle of some of the columns, in the order given."""
        if self.centre is not None and len(columns) and columns[0] == 0:
            return Triangle(upper(self.r.T[columns]), self.centre[columns])
        return Triangle(upper(self.about(0.0).T[columns]))

    def recoded(self, change: Floats) -> Triangle:
        """The triangle of `[X·change y]`. An intercept must stay the first column."""
        columns = np.vstack([change.T @ self.r.T[:-1], self.r[:, -1]])
        if self.centre is None:
            return Triangle(upper(columns))
        return Triangle(upper(columns), np.append(self.centre[:-1] @ change, self.centre[-1]))


def upper(block: Floats) -> Floats:
    """The square R of a block, which may be overwritten.

    It is by Cholesky QR if the block is large and that keeps 12 digits, or else by Householder.
    """
    return _on_few_threads(_upper, block) if block.size > _THREADED else _upper(block)


def _upper(block: Floats) -> Floats:
    width, rows = block.shape
    is_large = block.size >= _LARGE and width >= _WIDE and rows >= _TALL * width
    if is_large and (r := cholesky_triangle(block)) is not None:
        return r
    r = np.zeros((width, width), order="F")
    if block.size:
        np.copyto(r[:rows], _householder(block)[:width], where=_upper_half(width)[:rows])
    return r


def _on_few_threads(work: Callable[[Floats], Floats], block: Floats) -> Floats:
    """BLAS would start threads for a narrow block, and lose by it."""
    with one_blas_thread() if len(block) < 400 else nullcontext():
        return work(block)


def _householder(block: Floats) -> Floats:
    """LAPACK's packed QR, of which only the first rows, holding R, are meant to be read."""
    lapack, (width, rows) = scipy.linalg.lapack, block.shape
    if not 64 < width <= min(rows, 128):
        packed: Floats = lapack.dgeqrf(block.T, lwork=64 * width, overwrite_a=True)[0]
        return packed
    # LAPACK goes a column at a time up to 128 of them. Applying the left half's reflections
    # to the right half in one go lets it use matrix products sooner.
    half = width // 2 + 1
    left, tau = lapack.dgeqrf(block[:half].T, lwork=64 * half, overwrite_a=True)[:2]
    right = lapack.dormqr("L", "T", left, tau, block[half:].T, 128 * width, overwrite_c=True)[0]
    top = np.hstack([left[:width], right[:width]])
    right[:half] = 0
    top[half:, half:] = lapack.dgeqrf(right, lwork=64 * half, overwrite_a=True)[0][: width - half]
    return top


@cache_if(lambda mask: len(mask) <= 128)
def _upper_half(width: int) -> Flags:
    return np.tri(width, dtype=bool).T


def column_means(block: Floats, weights: Floats | None) -> Floats:
    """Means to centre by, which need not be right to the last digit."""
    if weights is None:
        sums = np.add.reduce(block, 1) if block.size < _LARGE else np.einsum("ij->i", block)
    elif block.size > _THREADED:
        sums = _on_few_threads(lambda x: x.dot(weights), block)
    else:
        sums = block.dot(weights)
    total = block.shape[1] if weights is None else float(np.add.reduce(weights))
    means: Floats = sums / (total or 1.0)
    return means


def centre_block(block: Floats, weights: Floats | None) -> Floats:
    """Take from each column but the first its mean, and give the means."""
    centre = column_means(block, weights)
    centre[0] = 0
    block -= centre[:, None]
    return centre


def triangle_of(block: Floats, weights: Floats | None, intercept: bool) -> Triangle:
    """The triangle of one block, which is overwritten. With `intercept`, its first column is 1."""
    centre = centre_block(block, weights) if intercept else None
    return Triangle(upper(weighted(block, weights)), centre)


def weighted(block: Floats, weights: Floats | None) -> Floats:
    """The same block, now times the roots of the weights."""
    if weights is not None:
        block *= np.sqrt(weights)
    return block


def merge(triangles: Sequence[Triangle]) -> Triangle:
    """The triangle of all the rows behind some triangles: one more QR, of them stacked."""
    if len(triangles) == 1:
        return triangles[0]
    centre = None
    if triangles[0].centre is not None:
        weights = np.array([each.r[0, 0] ** 2 for each in triangles])
        centre = weights @ np.array([each.centre for each in triangles]) / (weights.sum() or 1)
    stacked = np.hstack([each.about(0.0 if centre is None else centre).T for each in triangles])
    return Triangle(upper(np.ascontiguousarray(stacked)), centre)


def fold(triangle_in: Callable[[slice], Triangle], spans: Sequence[slice]) -> Triangle:
    """The merged triangle of row blocks. The order of merging does not depend on the threads."""
    if len(spans) == 1:
        return triangle_in(spans[0])

    def fold_share(share: Sequence[slice]) -> Triangle:
        waiting: list[Triangle] = []
        for span in share:
            waiting = [merge(waiting)] if len(waiting) == _BATCH else waiting
            waiting.append(triangle_in(span))
        return merge(waiting)

    triangles = in_parallel(fold_share, shares_of(spans))
    while len(triangles) > 1:
        batches = [triangles[at : at + _BATCH] for at in range(0, len(triangles), _BATCH)]
        triangles = in_parallel(merge, batches)
    return triangles[0]
