"""The triangle of rows that are nearly a triangle already, as a factor's cell means are.

In the columns of a factor with many levels, almost every level's row starts a column later than
the one before. Only the few columns ahead of the factor keep those rows from being R. Clearing
them from the bottom up leaves the steps in place, so the QR costs width², not width³.
"""

from collections.abc import Callable

import numpy as np
import scipy

from linmod.arrays import Floats, Integers
from linmod.linalg.threads import in_parallel, one_blas_thread, spans

# How many steps one small QR takes.
FLIGHT = 32


def staircase_triangle(rows_of: Callable[[Integers], Floats], count: int, steps: range) -> Floats:
    """R of `count` rows, few of which share their first non-zero among the columns `steps`.

    `rows_of` gives a block of the rows at some positions.
    """
    every = np.arange(count)
    batches = [every[span] for span in spans(count, steps.stop, FLIGHT)]
    firsts = np.concatenate(in_parallel(lambda at: _first_non_zero(rows_of(at), steps), batches))
    columns, chosen = np.unique(firsts, return_index=True)
    columns, chosen = columns[columns >= 0], chosen[columns >= 0]
    with one_blas_thread():
        r = _climb(rows_of, chosen, columns, steps)
    others = np.delete(every, chosen)
    for span in spans(len(others), len(r), 8 * FLIGHT):
        r = with_rows(r, rows_of(others[span]).T)
    return r


def _first_non_zero(block: Floats, steps: range) -> Integers:
    """For each row, the first of some columns that is not zero, or -1."""
    is_set = block[steps.start : steps.stop] != 0
    return np.where(is_set.any(axis=0), steps.start + is_set.argmax(axis=0), -1)


def _climb(
    rows_of: Callable[[Integers], Floats], rows: Integers, columns: Integers, steps: range
) -> Floats:
    """R of rows whose first non-zeros among `steps` are in `columns`, which increase."""
    width, ahead = len(rows_of(rows[:0])), steps.start
    r = np.zeros((width, width), order="F")
    top = np.zeros((width, ahead))  # The first rows of R so far, as a block.
    height = max(FLIGHT, ahead)
    for first in reversed(steps[::height]):
        last = min(first + height, steps.stop)
        flight = slice(*np.searchsorted(columns, [first, last]))
        block = np.zeros((width, ahead + last - first))
        block[:, :ahead] = top
        block[:, ahead + columns[flight] - first] = rows_of(rows[flight])
        q, corner = np.linalg.qr(np.vstack([block[:ahead], block[first:last]]).T)
        rest = np.vstack([corner.T[ahead:], block[last:] @ q])
        top[:ahead], top[first:] = corner.T[:ahead, :ahead], rest[:, :ahead]
        r.T[first:, first:last] = rest[:, ahead:]
    r[:ahead] = top.T
    return r


def with_rows(r: Floats, rows: Floats) -> Floats:
    """R after a few more rows, which LAPACK takes without a full QR. It overwrites `r`."""
    if not rows.size:
        return r
    lapack = scipy.linalg.lapack
    with one_blas_thread():
        result: Floats = lapack.dtpqrt(0, min(len(r), 16), r, rows, overwrite_a=True)[0]
    return result
