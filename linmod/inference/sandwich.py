"""The middle of a sandwich covariance, summed over row blocks in the coordinates of Q."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import DataError, warn
from linmod.formula.syntax import Name, Node, names_in
from linmod.inference.clusters import cluster_keys, read_ways
from linmod.model.fit import Fit
from linmod.model.leverage import block_leverage
from linmod.model.rows import Rows
from linmod.model.scope import mentioned

TYPES = ("HC0", "HC1", "HC2", "HC3")


def robust_meat(fit: Fit, kind: str) -> Floats:
    """Σ u²·qqᵀ, where u is the weighted residual, inflated as `kind` says."""
    power = {"HC2": 0.5, "HC3": 1.0}.get(kind, 0.0)
    meat: Floats = np.sum(fit.gather(lambda part: _robust_share(part, power)), axis=0)
    if power and np.isnan(meat).any():
        warn(f"{kind} is not defined, since a row has leverage 1. Use HC0 or HC1.")
    return meat * (_small_sample(fit, 0) if kind == "HC1" else 1)


def _robust_share(fit: Fit, power: float) -> Floats:
    scores, solution = _scores(fit), fit.solution

    def share(span: slice, q: Floats) -> Floats:
        scale = scores[span]
        if power:
            left = 1 - block_leverage(fit, q, fit.rows.weights_in(span))
            scale = scale / np.where(left > 0, left, np.nan) ** power
        q *= scale
        return q @ q.T

    shares = fit.rows.products(solution.centred_inverse, solution.centre, share)
    return np.asarray(sum(shares))


def clustered_meat(fit: Fit, cluster: Any, kind: str, scope: Mapping[str, Any]) -> Floats:
    """Σ ssᵀ over the clusters' score sums s. Several ways combine by inclusion and exclusion."""
    ways = read_ways(fit, cluster)
    if not (isinstance(fit.source, Rows) or all(isinstance(way, Name) for way in ways)):
        raise DataError("With a Dask frame, cluster must name its columns.")
    nodes = [way for way in ways if isinstance(way, Node)]
    source = fit.source.also_reading(names_in(*nodes), fit.arguments.namesake(scope))
    fit, scope = (
        replace(fit, source=source),
        mentioned(nodes, scope) if isinstance(source, Rows) else {},
    )
    meat = np.zeros((fit.rank, fit.rank))
    for size in range(1, len(ways) + 1):
        for chosen in combinations(ways, size):
            parts = fit.gather(partial(_cluster_sums, ways=chosen, scope=scope))
            sums = (
                parts[0]
                if len(parts) == 1
                else pd.concat(parts).groupby(level=list(range(size))).sum()
            )
            if len(sums) < 2:
                raise DataError("There must be at least two clusters.")
            values = sums.to_numpy()
            meat -= (-1) ** size * len(sums) / (len(sums) - 1) * (values.T @ values)
    return meat * (_small_sample(fit, 1) if kind == "HC1" else 1)


def _cluster_sums(fit: Fit, ways: tuple[Any, ...], scope: Mapping[str, Any]) -> pd.DataFrame:
    keys = [cluster_keys(fit, way, scope) for way in ways]
    codes, labels = (keys[0] if len(keys) == 1 else pd.MultiIndex.from_arrays(keys)).factorize()
    scores, solution = _scores(fit), fit.solution
    sums = np.zeros((fit.rank, len(labels)))

    def add(span: slice, q: Floats) -> None:
        q *= scores[span]
        for total, column in zip(sums, q, strict=True):
            np.add.at(total, codes[span], column)

    fit.rows.products(solution.centred_inverse, solution.centre, add, in_order=True)
    observed = np.bincount(codes, fit.rows.weights, len(labels)) > 0
    return pd.DataFrame(sums.T, labels, copy=False)[observed]


def _scores(fit: Fit) -> Floats:
    return fit.errors * fit.row_weights if fit.is_weighted else fit.errors


def _small_sample(fit: Fit, less: int) -> float:
    return (fit.tally.observations - less) / fit.df_residual if fit.df_residual else np.nan
