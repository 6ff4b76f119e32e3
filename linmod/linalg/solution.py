"""From the triangle to the coefficients, with R's rule for aliased columns."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from operator import le

import numpy as np
import scipy

from linmod.arrays import Flags, Floats, Integers
from linmod.linalg.substitution import back_substitute
from linmod.linalg.threads import one_blas_thread
from linmod.linalg.triangle import Triangle


@dataclass(eq=False)
class Solution:
    """The least-squares solution for the last column of a triangle.

    `r`, `inverse`, `effects` and `estimates` cover the `kept` columns: those not aliased.
    """

    triangle: Triangle
    kept: Integers
    reduced: Floats | None  # `r`, if some columns are aliased.
    inverse: Floats
    effects: Floats
    estimates: Floats
    rss: float

    def __post_init__(self) -> None:
        self.rank, self.width = len(self.kept), len(self.triangle.r) - 1
        # The square roots of the diagonal of (XᵀX)⁻¹.
        self.unscaled_errors = norms(self.inverse.T)

    @cached_property
    def r(self) -> Floats:
        return self.triangle.about(0.0)[:-1, :-1] if self.reduced is None else self.reduced

    def with_aliased(self, values: Floats, fill: float = 0.0) -> Floats:
        """Values for the kept columns, with `fill` in the places of the aliased ones."""
        if self.rank == self.width:
            return values.copy()
        result = np.full((self.width, *values.shape[1:]), float(fill))
        result[self.kept] = values
        return result

    @cached_property
    def condition(self) -> float:
        """Roughly, the condition number of the centred columns, each scaled to length 1."""
        return math.hypot(*norms(self.centred_inverse.T) * norms(self.triangle.r)[:-1])

    @property
    def is_nearly_exact(self) -> bool:
        """Whether the residuals are so small that R doubts tests built on them."""
        return self.rss < 1e-10 * float(self.effects @ self.effects)

    @property
    def aliased(self) -> Flags:
        aliased = np.ones(self.width, dtype=bool)
        aliased[self.kept] = False
        return aliased

    @cached_property
    def null_space(self) -> Floats:
        """For each aliased column, the combination of columns that is zero in the fit's rows."""
        aliased = np.flatnonzero(self.aliased)
        if not len(aliased):
            return np.empty((self.width, 0))
        both = self.triangle.select([*self.kept, *aliased]).about(0.0)[: self.rank]
        multiples = divide(both[:, : self.rank], both[:, self.rank :])
        # A multiple that is no larger than its own rounding error is zero.
        noise = 1e-12 * np.outer(self.unscaled_errors, norms(both[:, self.rank :]))
        basis = self.with_aliased(np.where(np.abs(multiples) > noise, -multiples, 0))
        basis[aliased, np.arange(len(aliased))] = 1
        return basis

    @property
    def centre(self) -> Floats:
        """The point about which X and y were factored."""
        centre = self.triangle.centre
        return np.zeros(self.width + 1) if centre is None else centre

    @cached_property
    def centred_estimates(self) -> Floats:
        """Coefficients of every column, zero if aliased, for centred X and centred y."""
        estimates = self.with_aliased(self.estimates)
        if self.triangle.centre is not None and self.rank:
            first = self.triangle.r[0]
            estimates[0] = (first[-1] - first[1:-1] @ estimates[1:]) / first[0]
        return estimates

    @cached_property
    def centred_inverse(self) -> Floats:
        """The matrix that turns centred X into the orthonormal Q."""
        inverse = self.with_aliased(self.inverse)
        if self.triangle.centre is not None and self.rank:
            first = self.triangle.r[0]
            inverse[0, 1:] = -(first[1:-1] @ inverse[1:, 1:]) / first[0]
        return inverse

    def exact(self) -> Solution:
        """The same solution, known to pass through every point."""
        return replace(self, rss=0.0)


def norms(matrix: Floats) -> Floats:
    """The length of each column, without overflow."""
    if matrix.size < 2500:
        return np.hypot.reduce(matrix)  # type: ignore[return-value]
    return np.array([scipy.linalg.blas.dnrm2(column) for column in matrix.T])


def uncentred_lengths(triangle: Triangle) -> Floats:
    """The length of each column of `[X y]`, with no copy of the triangle."""
    return np.hypot(triangle.first_row(0.0), norms(triangle.r[1:]))


def solve(triangle: Triangle, tol: float, rows: int, lengths: Floats | None = None) -> Solution:
    r, top, width = triangle.r, triangle.first_row(0.0), len(triangle.r) - 1
    below = norms(r[1:]) if width else top
    lengths = np.hypot(top, below) if lengths is None else lengths
    kept: Integers
    if width and _first_aliased(r, tol * lengths, rows) == width:
        # With thousands of columns, an uncentred copy of R would be a third of the memory.
        kept, reduced, rss = np.arange(width), None, float(r[-1, -1]) * float(r[-1, -1])
        square, effects = r[:-1, :-1], r[:-1, -1].copy()
        top, effects[0] = top[:-1], top[-1]
    else:
        kept, reduced, effects, rss = reveal_rank(triangle.about(0.0), tol, rows, lengths)
        if not len(kept):
            return Solution(triangle, kept, reduced, reduced, effects, effects, rss)
        square, top = reduced, reduced[0]
    # BLAS's threads spin for a while after their work, which would slow the next pass of ours.
    substitute = one_blas_thread()(back_substitute) if len(kept) > 32 else back_substitute
    estimates, inverse = substitute(square, top, effects, below[kept])
    return Solution(triangle, kept, reduced, inverse, effects, estimates, rss)


def _first_aliased(full: Floats, least: Floats, rows: int) -> int:
    """The first column of X of which those before leave no more than its `least`, or the width."""
    count = min(len(full) - 1, rows)
    left = map(abs, full.diagonal()[:count].tolist())
    return [*map(le, left, least.tolist(), strict=False), True].index(True)


def coefficients_of(triangle: Triangle, tol: float, rows: int) -> tuple[Floats, int]:
    """Only the coefficients, with zero for the aliased, and the rank."""
    (r, centre), width = triangle, len(triangle.r) - 1
    if 0 < width <= rows and _is_far_from_aliased(triangle, tol):
        coefficients = divide(r[:-1, :-1], r[:-1, -1])
        if centre is not None:
            coefficients[0] += centre[-1] - centre[:-1].dot(coefficients)
        return coefficients, width
    kept, reduced, effects, _ = reveal_rank(triangle.about(0.0), tol, rows)
    coefficients = np.zeros(width)
    coefficients[kept] = divide(reduced, effects)
    return coefficients, len(kept)


def _is_far_from_aliased(triangle: Triangle, tol: float) -> bool:
    """Whether what is left of each column is over `tol` times the length of all of them."""
    (r, centre), length = triangle, scipy.linalg.blas.dnrm2
    whole = length(r.ravel("K")) + (0 if centre is None else abs(r.item(0)) * length(centre))
    return bool(min(map(abs, r.diagonal()[:-1].tolist())) > tol * whole)


def divide(r: Floats, right: Floats, transposed: bool = False) -> Floats:
    """R⁻¹·right, or R⁻ᵀ·right."""
    if not (r.size and right.size):
        return right
    result: Floats = scipy.linalg.lapack.dtrtrs(r, right, trans=transposed)[0]
    return result


def reveal_rank(
    full: Floats, tol: float, rows: int, lengths: Floats | None = None
) -> tuple[Integers, Floats, Floats, float]:
    """The columns of X that are kept, their triangle, the effects Qᵀy, and the residual SS.

    Columns are taken left to right. One is aliased if what the kept ones leave of it is
    under `tol` times its own length, or if there are no more `rows` than kept columns.
    `lengths` are those of the columns before anything was absorbed from them.
    """
    width = len(full) - 1
    least = tol * (norms(full) if lengths is None else lengths)
    first = _first_aliased(full, least, rows)
    if first == width:
        left = float(full[-1, -1])
        return np.arange(width), full[:width, :width], full[:width, width], left * left
    work = np.array(full, order="C")
    kept = list(range(first))
    for column in range(len(kept) + 1, width):
        # Each column dropped so far leaves one more entry below the diagonal to clear.
        rest = work[len(kept) : column + 1, column:]
        if len(kept) < rows and scipy.linalg.blas.dnrm2(rest[:, 0]) > least[column]:
            _reflect(rest)
            kept.append(column)
    rank, residuals = len(kept), work[len(kept) :, width]
    columns = np.array(kept, dtype=np.intp)
    return columns, work[:rank, columns], work[:rank, width], float(residuals @ residuals)


def _reflect(rest: Floats) -> None:
    """Clear the first column below its top by one Householder reflection of the rows."""
    top, tail, tau = scipy.linalg.lapack.dlarfg(len(rest), rest[0, 0], rest[1:, 0].copy())
    vector = np.concatenate([[1.0], tail])
    rest -= np.outer(tau * vector, vector @ rest)
    rest[0, 0], rest[1:, 0] = top, 0
