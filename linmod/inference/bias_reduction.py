"""CR2: Bell and McCaffrey's clustered covariance, with Satterthwaite's degrees of freedom.

Under independent errors of equal variance the residuals have covariance B = (I − H)(I − H)ᵀ.
CR2 multiplies each cluster's residuals by the inverse root of its own block of B.

B is I + U·C·Uᵀ, where U is Q, or [Q, WQ] in a weighted fit. Rotating the rows of a cluster
changes nothing, so a large cluster is first reduced to the triangle of its [U, e]. No matrix is
then larger than the model's width allows, whatever the clusters' sizes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import LinmodError
from linmod.inference.clusters import Way, check_cluster_count, cluster_description
from linmod.inference.covariance import Covariance, rounding_of
from linmod.linalg import in_parallel
from linmod.models import FittedRows, Generalized, Model

# An eigenvalue of B below this is zero, as it is where the model has a level for each cluster.
_SINGULAR = 1e-11
_BATCH_CELLS = 2**19
# Multiplications for one set of degrees of freedom: about a minute's worth.
_MOST_WORK = 3e11


class _Grouped(NamedTuple):
    """Rows of [U, e], and the code of each one's cluster."""

    values: Floats
    codes: Integers


@dataclass(frozen=True, eq=False)
class _Satterthwaite:
    """The degrees of freedom of the χ² that has the mean and variance of an estimated variance."""

    root: Floats
    coupling: Floats
    # For clusters of one size at a time: U, and the adjusted WQ that multiplies their residuals.
    batches: list[tuple[Floats, Floats]]

    def __call__(self, combinations: Floats) -> Floats:
        width = len(self.coupling)
        work = sum(2 * basis.size + len(basis) * width**2 for basis, _ in self.batches)
        if work * len(combinations) > _MOST_WORK:
            raise LinmodError(
                f"Satterthwaite's degrees of freedom for {len(combinations):,} estimates take "
                "too long with so many clusters. Pass df=, such as one less than their number."
            )
        directions = combinations @ self.root
        largest = max(len(basis) * max(basis.shape[1:]) for basis, _ in self.batches)
        step = max(4 * _BATCH_CELLS // max(largest, width**2, 1), 1)
        starts = range(0, len(directions), step)
        return np.concatenate([np.empty(0), *(self._df(directions[x : x + step]) for x in starts)])

    def _df(self, directions: Floats) -> Floats:
        """tr(P)²/tr(P²), where P = D + T·C·Tᵀ has a row for each cluster and D is diagonal."""
        trace, squares = np.zeros((2, len(directions)))
        products = np.zeros((len(directions), *self.coupling.shape))
        for basis, adjusted in self.batches:
            multipliers = adjusted @ directions.T
            own = np.einsum("gik,gik->kg", multipliers, multipliers)
            totals = np.ascontiguousarray((_transposed(basis) @ multipliers).transpose(2, 0, 1))
            shared = np.einsum("kgi,kgi->kg", totals @ self.coupling, totals)
            trace += (own + shared).sum(axis=1)
            squares += (own * (own + 2 * shared)).sum(axis=1)
            products += _transposed(totals) @ totals
        coupled = products @ self.coupling
        with np.errstate(all="ignore"):
            return np.asarray(trace**2 / (squares + np.einsum("kij,kji->k", coupled, coupled)))


def bias_reduced(model: Model, ways: Sequence[Way]) -> Covariance:
    if len(ways) > 1:
        raise LinmodError('CR2 is for one way of clustering. For several, use "HC1".')
    estimation = model.estimation
    rank, tally = estimation.rank, estimation.tally
    # As in estimatr, a linear model's weights say nothing of its variances. A glm's do.
    is_weighted = not isinstance(model, Generalized) and tally.least_weight != tally.greatest_weight
    rows = _joined(model.collect(partial(_of_partition, ways[0], is_weighted)))
    count = int(np.count_nonzero(np.bincount(rows.codes)))
    check_cluster_count(count)
    coupling = -np.eye(rank)
    if is_weighted:
        weighted = rows.values[:, rank:-1]
        coupling = np.block([[weighted.T @ weighted, coupling], [coupling, 0 * coupling]])
    adjusted = in_parallel(partial(_adjusted, rows.values, coupling, rank), _batches(rows))
    meat = np.sum([share for _, _, share in adjusted], axis=0)
    root, description = estimation.unscaled_root(), cluster_description(ways, [count], "CR2")
    rule = _Satterthwaite(root, coupling, [(basis, each) for basis, each, _ in adjusted])
    return Covariance(root, meat, description, count - 1, rule, rounding_of(meat, estimation))


def _of_partition(way: Way, is_weighted: bool, rows: FittedRows) -> tuple[_Grouped, pd.Index]:
    codes, labels = way.codes(rows.partition)
    residuals, held = rows.residuals, list[_Grouped]()

    def add(span: slice, q: Floats) -> None:
        weights, block = rows.weights_in(span), np.vstack([q, residuals[span]])
        if weights is not None and is_weighted:
            block = np.vstack([q, q * weights, residuals[span]])
        elif weights is not None:
            block *= np.sqrt(weights)
        observed = slice(None) if weights is None else weights > 0
        held.append(_Grouped(block.T[observed], codes[span][observed]))
        # Waiting until the rows have doubled keeps the work in proportion to their number.
        if sum(len(each.codes) for each in held[1:]) > len(held[0].codes):
            held[:] = [_reduced(_stacked(held))]

    rows.q_blocks(add, in_order=True)
    return _reduced(_stacked(held)), labels


def _joined(parts: list[tuple[_Grouped, pd.Index]]) -> _Grouped:
    """The partitions' rows, with the same code for the same cluster."""
    if len(parts) == 1:
        return parts[0][0]
    first, *others = [labels[rows.codes] for rows, labels in parts]
    codes = first.append(others).factorize()[0]
    return _reduced(_Grouped(np.vstack([rows.values for rows, _ in parts]), codes))


def _stacked(parts: Sequence[_Grouped]) -> _Grouped:
    return _Grouped(*map(np.concatenate, zip(*parts, strict=True)))


def _reduced(rows: _Grouped) -> _Grouped:
    """The rows, with a triangle in place of each cluster that has more rows than columns."""
    width = rows.values.shape[1]
    is_large = (np.bincount(rows.codes) > width)[rows.codes]
    if not is_large.any():
        return rows

    def triangles(positions: Integers) -> _Grouped:
        values = np.reshape(np.linalg.qr(rows.values[positions], "r"), (-1, width))
        return _Grouped(values, rows.codes[positions[:, :width]].ravel())

    large = in_parallel(triangles, _batches(rows, width + 1))
    return _stacked([_Grouped(rows.values[~is_large], rows.codes[~is_large]), *large])


def _batches(rows: _Grouped, least: int = 1) -> list[Integers]:
    """The positions of the rows of clusters of one size at a time, a cluster to a row."""
    order, sizes = np.argsort(rows.codes, kind="stable"), np.bincount(rows.codes)
    starts = np.cumsum(sizes) - sizes

    def of_size(size: int) -> Iterator[Integers]:
        chosen, step = starts[sizes == size], _BATCH_CELLS // (size * rows.values.shape[1]) + 1
        for at in range(0, len(chosen), step):
            yield order[chosen[at : at + step, None] + np.arange(size)]

    return [batch for size in np.unique(sizes[sizes >= least]).tolist() for batch in of_size(size)]


def _adjusted(
    values: Floats, coupling: Floats, rank: int, positions: Integers
) -> tuple[Floats, Floats, Floats]:
    """For some clusters: U, the inverse root of B times WQ, and their share of the meat."""
    block = values[positions]
    basis, residuals = block[..., :-1], block[..., -1]
    eigenvalues, vectors = np.linalg.eigh(basis @ coupling @ _transposed(basis))
    eigenvalues += 1
    scales = np.where(eigenvalues > _SINGULAR, eigenvalues, np.inf)[:, None] ** -0.5
    adjusted = (vectors * scales) @ (_transposed(vectors) @ basis[..., len(coupling) - rank :])
    scores = np.einsum("gi,gij->gj", residuals, adjusted)
    return basis, adjusted, scores.T @ scores


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)
