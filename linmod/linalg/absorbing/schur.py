"""The equations for the other factors' effects, once the first factor's are eliminated.

With DᵀWD = [[W₁, B], [Bᵀ, C]], they are S·a = b, where S = C − BᵀW₁⁻¹B is the Schur complement.
Conjugate gradients solve them in a few steps if the rows mix the levels well. If they do not,
as when workers move only to nearby firms, S is narrow, and has a sparse factorisation.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy

from linmod.arrays import Flags, Floats, Integers
from linmod.errors import DataError
from linmod.linalg.absorbing.crossings import Crossings, Sparse
from linmod.linalg.threads import in_parallel

type Operator = Callable[[Floats], Floats]

MAX_ITERATIONS = 20_000
_MAX_CORRECTIONS = 50
# Up to this many levels, factorising is quicker than even a few iterations.
_FEW = 64
# A matrix is formed only if it has this few entries, or so few for each pair of levels met.
_SMALL, _FILL = 4_000_000, 20
_PAIRS_A_TASK = 500_000
# It lets S be factorised when it may be singular. Corrections take its bias away again.
_RIDGE = 1e-12


class Schur:
    """The `held` levels stay at zero. `references` has one of them for each level's component.

    Vectors have a row for each level of the other factors, and a column for each problem.
    """

    def __init__(self, crossings: Crossings, held: Flags, references: Integers) -> None:
        self.first, *others = crossings.weights
        self.weights, self.free = np.concatenate(others), ~held
        self.may_be_singular = len(others) > 1
        tables = [crossings.tables[0, at + 1] for at in range(len(others))]
        self.b = scipy.sparse.hstack(tables, "csr") if tables[1:] else tables[0]
        self.c = _among_others(crossings)
        size = len(held)
        moved = scipy.sparse.csr_array((np.ones(size), (np.arange(size), references)), (size, size))
        # It shifts each component until its reference is zero.
        self.shift = scipy.sparse.diags_array(self.free * 1.0) @ (
            scipy.sparse.eye_array(size) - moved
        )
        self.room = max(_SMALL, _FILL * self.b.nnz)
        self.is_slow = size <= _FEW

    def solve(self, right: Floats, allowed: Floats) -> Floats:
        """The effects, with at most the `allowed` error in the length of each column's fit."""
        right, found = right * self.free[:, None], None
        if not self.free.any():
            return right
        if not self.is_slow:
            found = self._gradients(self._times, self.weights, right, allowed, _is_quick)
            self.is_slow = found is None
        if found is None and self._factorised is not None:
            found = self._corrected(self._factorised, right, allowed)
        elif found is None:
            times = self._times if self._matrix is None else self._matrix.dot
            found = self._gradients(times, self._diagonal, right, allowed, _is_in_time)
        if found is None:
            raise not_converged()
        return found

    def _times(self, vectors: Floats) -> Floats:
        def share(part: tuple[Sparse, Floats]) -> Floats:
            means = part[0] @ vectors
            means *= part[1]
            return np.asarray(part[0].T @ means)

        return np.asarray(self.c @ vectors - sum(in_parallel(share, self._parts)))

    @cached_property
    def _parts(self) -> list[tuple[Sparse, Floats]]:
        """Some rows of B for each thread, with those of W₁⁻¹."""
        b, count = self.b, min(max(round(self.b.nnz / _PAIRS_A_TASK), 1), 8)
        edges = [*np.searchsorted(b.indptr, np.arange(count) * (b.nnz // count)), len(self.first)]
        return [(b[x:y], 1 / self.first[x:y, None]) for x, y in pairwise(edges)]

    def _gradients(
        self,
        times: Operator,
        diagonal: Floats,
        right: Floats,
        allowed: Floats,
        goes_on: Callable[[int, float], bool],
    ) -> Floats | None:
        """Preconditioned conjugate gradients on all columns at once, or None if they give up.

        With the shift they converge as if no level were held, which is sooner.
        """
        shift, inverse = self.shift, 1 / diagonal[:, None]
        found, left, direction = np.zeros_like(right), right.copy(), np.zeros_like(right)
        before = start = np.ones(right.shape[1])
        for steps in range(MAX_ITERATIONS + 1):
            balanced = shift.T @ left
            scaled = balanced * inverse
            size = _dots(balanced, scaled)
            start, active = start if steps else size, ~(size <= allowed**2)
            if not active.any():
                return found
            if not goes_on(steps, float((size[active] / start[active]).max())):
                break
            direction *= _ratios(size, before, active)
            direction += shift @ scaled
            change = times(direction)
            length = _ratios(size, _dots(direction, change), active)
            found += direction * length
            left -= change * length
            before = size
        return None

    def _corrected(self, inverse: Operator, right: Floats, allowed: Floats) -> Floats | None:
        """Iterative refinement. Each correction measures the error before it."""
        assert self._matrix is not None
        found, before = inverse(right), np.full(len(allowed), np.inf)
        for _ in range(_MAX_CORRECTIONS):
            step = inverse(right - self._matrix @ found)
            found += step
            error = np.sqrt(np.abs(_dots(step, self._matrix @ step)))
            # Along a long chain of levels, rounding alone keeps it from getting so small.
            is_noise = (error > before / 2) & (error <= 1e4 * allowed)
            if (is_noise | (error <= 100 * allowed)).all():
                return found
            before = np.minimum(before, error)
        return None

    @cached_property
    def _distinct(self) -> Sparse:
        """B with each pair of levels once."""
        b = self.b.copy()
        b.sum_duplicates()
        return b

    @cached_property
    def _matrix(self) -> Sparse | None:
        """S itself, if there is room for it."""
        levels, size = self.b.shape
        if levels * size <= 4 * self.b.nnz and size**2 <= self.room:
            dense = self.b.toarray()
            dense /= np.sqrt(self.first)[:, None]
            through = scipy.sparse.csr_array(dense.T @ dense)
        elif min(size**2, np.square(np.diff(self._distinct.indptr) * 1.0).sum()) <= self.room:
            b = self._distinct
            through = b.T.tocsr() @ (scipy.sparse.diags_array(1 / self.first) @ b)
        else:
            return None
        matrix: Sparse = (self.c - through).tocsr()
        if self.may_be_singular:
            return matrix
        # With two factors each row sums to zero, which gives the diagonal with no cancellation.
        matrix = matrix - scipy.sparse.diags_array(matrix.diagonal())
        return scipy.sparse.csr_array(matrix - scipy.sparse.diags_array(matrix.sum(axis=1)))

    @cached_property
    def _diagonal(self) -> Floats:
        """That of S, or the level's own weight where the first factor leaves nothing of it."""
        diagonal = self.weights - self._distinct.power(2).T @ (1 / self.first)
        return np.where(diagonal > 1e-12 * self.weights, diagonal, self.weights)

    @cached_property
    def _factorised(self) -> Operator | None:
        """The inverse of S on the free levels, if its factors would be sparse enough."""
        if self._matrix is None:
            return None
        free = np.flatnonzero(self.free)
        order = _narrow_order(self._matrix[free][:, free], self.room)
        if order is None:
            return None
        free = free[order]
        ridge = scipy.sparse.diags_array(self.weights[free] * _RIDGE * self.may_be_singular)
        matrix = (self._matrix[free][:, free] + ridge).tocsc()
        try:
            factors = scipy.sparse.linalg.splu(
                matrix, "NATURAL", 0, options={"SymmetricMode": True}
            )
        except RuntimeError:  # A link is so light that rounding has lost it.
            raise not_converged() from None

        def inverse(right: Floats) -> Floats:
            result = np.zeros_like(right)
            result[free] = factors.solve(right[free])
            return result

        return inverse


def not_converged() -> DataError:
    return DataError(
        "The fixed effects did not converge: the rows connect their levels too weakly, or the "
        "weights are too unequal. Absorb fewer factors, or the combination of two, as in a^b."
    )


def _is_quick(steps: int, left: float) -> bool:
    """Whether the squared residual has so far fallen by a factor of three a step."""
    return left <= 3.0 ** (3 - steps)


def _is_in_time(steps: int, left: float) -> bool:
    return steps < MAX_ITERATIONS and left < np.inf


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", one, other))


def _ratios(above: Floats, below: Floats, active: Flags) -> Floats:
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=active & (below > 0)))


def _among_others(crossings: Crossings) -> Sparse:
    def part(i: int, j: int) -> Sparse:
        if i == j:
            return scipy.sparse.diags_array(crossings.weights[i], format="csr")
        return crossings.tables[i, j] if i < j else crossings.tables[j, i].T.tocsr()

    others = range(1, len(crossings.weights))
    return scipy.sparse.block_array([[part(i, j) for j in others] for i in others], format="csr")


def _narrow_order(matrix: Sparse, room: int) -> Integers | None:
    """An order in which the factors have at most `room` entries, or None if none is found.

    They stay within the envelope. Levels that meet a great many others, as years do, go last.
    """
    size = matrix.shape[0]
    is_hub = np.diff(matrix.indptr) > 10 * size**0.5
    order = np.flatnonzero(~is_hub)
    if len(order):
        order = order[scipy.sparse.csgraph.reverse_cuthill_mckee(matrix[order][:, order], True)]
    order = np.concatenate([order, np.flatnonzero(is_hub)])
    entries, first = matrix[order][:, order].tocoo(), np.arange(size)
    np.minimum.at(first, entries.row, entries.col.astype(np.intp))
    widths = (np.arange(size) - first) * 1.0
    # A wide envelope means well-mixed levels, for which iterating is quicker.
    work = np.square(np.minimum(widths, widths.mean() * 10)).sum()
    return order if widths.sum() <= room and work <= 200 * room else None
