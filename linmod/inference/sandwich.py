"""The middle of a sandwich covariance, summed over row blocks in the coordinates of Q."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Variables
from linmod.errors import DataError, warn
from linmod.inference.clusters import cluster_keys, read_ways
from linmod.language import Node, mentioned
from linmod.models import Estimation, FittedRows, Model, block_leverage


def robust_meat(model: Model, kind: str) -> Floats:
    """Σ u²·qqᵀ, where u is a row's score, inflated as `kind` says."""
    power = {"HC2": 0.5, "HC3": 1.0}.get(kind, 0.0)
    meat: Floats = np.sum(model.collect(partial(_robust_share, power)), axis=0)
    if power and np.isnan(meat).any():
        warn(f"{kind} is not defined, since a row has leverage 1. Use HC0 or HC1.")
    return meat * (_small_sample(model.estimation, 0) if kind == "HC1" else 1)


def _robust_share(power: float, rows: FittedRows) -> Floats:
    scores = rows.scores

    def share(span: slice, q: Floats) -> Floats:
        scale = scores[span]
        if power:
            left = 1 - block_leverage(rows, span, q)
            scale = scale / np.where(left > 0, left, np.nan) ** power
        q *= scale
        return q @ q.T

    return np.asarray(sum(rows.q_blocks(share)))


def clustered_meat(model: Model, cluster: object, kind: str, scope: Variables) -> Floats:
    """Σ ssᵀ over the clusters' score sums s. Several ways combine by inclusion and exclusion."""
    ways = read_ways(model.rows, cluster)
    model = model.also_reading("cluster", ways, scope)
    scope = mentioned([way for way in ways if isinstance(way, Node)], scope)
    meat = np.zeros((model.estimation.rank,) * 2)
    for size in range(1, len(ways) + 1):
        for chosen in combinations(ways, size):
            parts = model.collect(partial(_cluster_sums, chosen, scope))
            sums = (
                pd.concat(parts).groupby(level=list(range(size))).sum() if parts[1:] else parts[0]
            )
            if len(sums) < 2:
                raise DataError("There must be at least two clusters.")
            values = sums.to_numpy()
            meat -= (-1) ** size * len(sums) / (len(sums) - 1) * (values.T @ values)
    return meat * (_small_sample(model.estimation, 1) if kind == "HC1" else 1)


def _cluster_sums(ways: tuple[object, ...], scope: Variables, rows: FittedRows) -> pd.DataFrame:
    keys = [cluster_keys(rows.partition, way, scope) for way in ways]
    codes, labels = (keys[0] if len(keys) == 1 else pd.MultiIndex.from_arrays(keys)).factorize()
    scores, sums = rows.scores, np.zeros((rows.estimation.rank, len(labels)))

    def add(span: slice, q: Floats) -> None:
        q *= scores[span]
        for total, column in zip(sums, q, strict=True):
            np.add.at(total, codes[span], column)

    rows.q_blocks(add, in_order=True)
    observed = np.bincount(codes, rows.weights, len(labels)) > 0
    return pd.DataFrame(sums.T, labels, copy=False)[observed]


def _small_sample(estimation: Estimation, less: int) -> float:
    df = estimation.df_residual
    return (estimation.tally.observations - less) / df if df else np.nan
