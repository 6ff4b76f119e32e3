"""Sandwich covariances, whose meat is summed over row blocks in the coordinates of Q."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats, Integers
from linmod.errors import warn
from linmod.inference.clusters import Way, check_cluster_count, cluster_description
from linmod.inference.covariance import Covariance, rounding_of
from linmod.models import Estimation, FittedRows, Model, block_leverage
from linmod.rows import Reweighted

_LONG = 50_000
# The fewest columns for which the meat is worth a triangle of its own.
_WIDE = 40


def heteroskedastic(model: Model, kind: str) -> Covariance:
    """The meat is Σ u²·qqᵀ, where u is a row's score, inflated as `kind` says."""
    estimation = model.estimation
    meat: Floats = np.sum(model.collect(partial(_robust_share, kind)), axis=0)
    if kind == "HC1":
        meat *= _ratio(estimation.tally.observations, estimation.df_residual)
    elif kind != "HC0" and np.isnan(meat).any():
        warn(f"{kind} is not defined, since a row has leverage 1. Use HC0 or HC1.")
    return Covariance(estimation.unscaled_root(), meat, f"heteroskedasticity-consistent ({kind})")


def _robust_share(kind: str, rows: FittedRows) -> Floats:
    scores, estimation = rows.scores, rows.estimation
    mean_leverage = estimation.rank / estimation.tally.observations
    has_leverage = kind not in ("HC0", "HC1") and estimation.rank

    def inflated(span: slice, q: Floats) -> Floats:
        if not has_leverage:
            return scores[span]
        hat = block_leverage(rows, span, q)
        power = {"HC2": 0.5, "HC3": 1.0}.get(kind) or np.minimum(hat / mean_leverage, 4) / 2
        return np.asarray(scores[span] / np.where(hat < 1, 1 - hat, np.nan) ** power)

    def share(span: slice, q: Floats) -> Floats:
        q *= inflated(span, q)
        products: Floats = q @ q.T
        return products

    if rows.partition.cells is None or estimation.rank < _WIDE:
        return np.asarray(sum(rows.q_blocks(share)))
    return _meat_by_cells(rows, np.concatenate(rows.q_blocks(inflated)) if has_leverage else scores)


def _meat_by_cells(rows: FittedRows, scores: Floats) -> Floats:
    """The solver reduces the rows to cells, which spares a product for each pair of levels."""
    solution = rows.estimation.solution
    if np.isnan(scores).any():
        return np.full((solution.rank,) * 2, np.nan)
    weighted = Reweighted(rows.partition, None, lambda span, _: (scores[span], scores[span] ** 2))
    root = weighted.triangle().about(solution.centre)[:, :-1] @ solution.centred_inverse
    return np.asarray(root.T @ root)


def clustered(model: Model, ways: Sequence[Way], kind: str) -> Covariance:
    """The meat is Σ ssᵀ over the clusters' score sums. Ways combine by inclusion and exclusion."""
    estimation = model.estimation
    meat, counts = np.zeros((estimation.rank,) * 2), list[int]()
    crossings = [x for size in range(len(ways)) for x in combinations(ways, size + 1)]
    products = []
    for chosen in crossings:
        sums = _cluster_sums(model, reduce(Way.crossed, chosen))
        counts.append(len(sums))
        products.append(sums.T @ sums)
    for chosen, count, product in zip(crossings, counts, products, strict=True):
        meat -= (-1) ** len(chosen) * model.cluster_correction(count, min(counts)) * product
    if kind == "HC1":
        size = estimation.tally.observations
        meat *= _ratio(size - 1, size - model.parameters_under([way.codes for way in ways]))
    description = cluster_description(ways, counts, kind)
    found = Covariance(estimation.unscaled_root(), meat, description, min(counts) - 1)
    found = found._replace(rounding=rounding_of(meat, estimation))
    is_indefinite = len(ways) > 1 and _is_indefinite(meat, estimation.dispersion)
    return _repaired(found, estimation) if is_indefinite else found


def _cluster_sums(model: Model, way: Way) -> Floats:
    parts = model.collect(partial(_partition_sums, way))
    levels = list(range(len(way.parts)))
    sums = pd.concat(parts).groupby(level=levels, observed=True).sum() if parts[1:] else parts[0]
    check_cluster_count(len(sums))
    return sums.to_numpy()


def _partition_sums(way: Way, rows: FittedRows) -> pd.DataFrame:
    codes, labels = way.codes(rows.partition)
    scores, sums = rows.scores, np.zeros((rows.estimation.rank, len(labels)))

    def add(clusters: Integers, values: Floats) -> None:
        for total, column in zip(sums, values, strict=True):
            np.add.at(total, clusters, column)

    def of_runs(span: slice, q: Floats) -> tuple[Integers, Floats]:
        q *= scores[span]
        starts = np.flatnonzero(np.diff(codes[span], prepend=-1))
        return codes[span][starts], np.add.reduceat(q, starts, axis=1)

    # In a sorted panel a cluster is one run of rows, so threads can sum the blocks apart.
    if len(codes) > _LONG and np.count_nonzero(codes[1:] != codes[:-1]) < len(labels):
        for part in rows.q_blocks(of_runs):
            add(*part)
    else:
        rows.q_blocks(lambda span, q: add(codes[span], np.multiply(q, scores[span], q)), True)
    observed = np.bincount(codes, rows.weights, len(labels)) > 0
    return pd.DataFrame(sums.T, labels, copy=False)[observed]


def _ratio(size: int, df: int) -> float:
    return size / df if df > 0 else np.nan


def _is_indefinite(meat: Floats, variance: float) -> bool:
    """Whether an eigenvalue is negative beyond rounding.

    In the coordinates of Q the columns' units are gone, and the classical meat is σ²I.
    """
    if not meat.size or not np.isfinite(meat).all():
        return False
    values = np.linalg.eigvalsh(meat)
    return bool(values[0] < -1e-10 * max(values[-1], variance))


def _repaired(covariance: Covariance, estimation: Estimation) -> Covariance:
    """The covariance with its negative eigenvalues set to zero, as by `vcovCL(fix = TRUE)`."""
    warn(
        "The clustered covariance was not positive semi-definite, so its negative "
        "eigenvalues were set to zero. This is common if one way has few clusters, or is "
        "a factor of the model: consider clustering by the other alone."
    )
    matrix = covariance.of()[np.ix_(estimation.kept, estimation.kept)]
    # With the large variances first, the QR algorithm keeps the digits of the small ones.
    order = np.argsort(-np.abs(matrix.diagonal()))
    values, vectors = scipy.linalg.eigh(matrix[np.ix_(order, order)], driver="ev")
    root = vectors[np.argsort(order)] * np.sqrt(np.maximum(values, 0))
    selection = np.eye(len(covariance.root))[:, estimation.kept]
    return covariance._replace(source=selection, middle=root @ root.T, rounding=0.0)
