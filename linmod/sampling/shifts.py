"""How far each resample moves a linear model's coefficients, with no fit of its own."""

from functools import cached_property

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import Triangle, fold, in_parallel, solve, spans, tall_spans, triangle_of
from linmod.models import FittedRows, leverages
from linmod.sampling.runs import batches, orthonormal

# A resample that keeps less than this share of the information in some direction is refitted.
_WEAK = 1e-4


def residual_pool(rows: FittedRows) -> Floats:
    """The weighted residuals, each divided by √(1 − h), and centred."""
    spare = 1 - leverages(rows)[rows.observed]
    # The residual of a row of leverage 1 is zero whatever its error was.
    pool = rows.weighted_residuals[rows.observed][spare > 0] / np.sqrt(spare[spare > 0])
    return np.asarray(pool - pool.mean())


class LinearShifts:
    """Finds how far each resample moves the estimates that are not aliased."""

    def __init__(self, rows: FittedRows, rng: "np.random.Generator") -> None:
        self.rows, self.solution, self.rng = rows, rows.estimation.solution, rng
        self.observed = rows.partition.observed
        self.q = orthonormal(rows.partition, self.solution)
        self.weighted_residuals = rows.weighted_residuals[self.observed]
        self.rank, self.size = self.q.shape

    def residuals(self, nsim: int) -> Floats:
        pool = residual_pool(self.rows)
        effects = np.empty((nsim, self.rank))
        for batch in batches(nsim, self.size):
            effects[batch] = pool.take(self.picks(batch, len(pool))) @ self.q.T
        shifts: Floats = effects @ self.solution.inverse.T
        return shifts

    def picks(self, batch: slice, among: int) -> Integers:
        picked: Integers = self.rng.integers(among, size=(batch.stop - batch.start, self.size))
        return picked

    def cases(self, nsim: int) -> Floats:
        shifts = np.empty((nsim, self.rank))
        for batch in batches(nsim if self.rank else 0, self.size * (self.rank + 1)):
            picks = self.picks(batch, self.size)
            picks += np.arange(len(picks))[:, None] * self.size
            counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
            shifts[batch] = self.reweighted(counts)
        return shifts

    def reweighted(self, counts: Integers) -> Floats:
        """A resample is a fit weighted by how often each row was drawn.

        In the basis Q its cross-products are near the identity, so forming them loses nothing.
        """

        def products(span: slice) -> Floats:
            q = self.q[:, span]
            weighted = (counts[:, None, span] * q).reshape(-1, q.shape[1])
            return np.column_stack([weighted @ q.T, weighted @ self.weighted_residuals[span]])

        totals = np.sum(in_parallel(products, spans(self.size, self.rank)), axis=0)
        totals = totals.reshape(len(counts), self.rank, self.rank + 1)
        cross, right = totals[..., :-1], totals[..., -1:]
        weak = np.linalg.eigvalsh(cross)[:, 0] < _WEAK
        cross[weak] = np.eye(self.rank)
        shifts: Floats = np.linalg.solve(cross, right)[..., 0] @ self.solution.inverse.T
        for at in np.flatnonzero(weak):
            shifts[at] = self.refitted(counts[at])
        return shifts

    @cached_property
    def columns(self) -> Floats:
        """The columns of X that are not aliased, and the residuals, a row each."""
        rows = self.rows.partition
        return np.vstack([rows.block(slice(0, rows.size))[self.solution.kept], self.rows.residuals])

    def refitted(self, counts: Integers) -> Floats:
        """The shifts by a QR of the resample itself, with NaN for those it leaves open."""
        spec, prior = self.rows.spec, self.rows.weights
        weights = np.ones(len(counts)) if prior is None else prior.copy()
        weights[self.observed] *= counts

        def triangle_in(span: slice) -> Triangle:
            return triangle_of(
                self.columns[:, span].copy(), weights[span], spec.design.terms.intercept
            )

        triangle = fold(triangle_in, tall_spans(len(weights), self.rank + 1))
        solution = solve(triangle, spec.arguments.tol, int(np.count_nonzero(counts)))
        # Without its baseline level, a factor's other coefficients would change their meaning.
        undetermined = solution.null_space.any(axis=1)
        return np.where(undetermined, np.nan, solution.with_aliased(solution.estimates))
