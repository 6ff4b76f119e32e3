"""Unequal weights for the levels that a marginal mean is averaged over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import as_factor
from linmod.errors import LinmodError, matched, some
from linmod.means.grid import Cells, Grid
from linmod.means.predictors import Predictor, columns_of
from linmod.models import FittedRows, GeneralizedRows

WeightsName = Literal["equal", "proportional", "outer", "cells", "flat"]


class _Frequencies(NamedTuple):
    """How much each combination of levels weighs.

    Each set in `margins` is weighed apart from the others, within the levels of `given`.
    """

    seen: Cells
    margins: list[list[str]]
    given: list[str]


@dataclass(frozen=True, eq=False)
class _WeightedGrid(Grid):
    frequencies: _Frequencies

    def cells_to_average(self, names: Sequence[str], kept: Sequence[str]) -> Cells:
        seen, margins, given = self.frequencies
        if set(names) <= set(kept) and not given:
            return self.cells(names, kept)
        cells = self.cells([*names, *given], kept)
        weights = np.ones(len(cells.codes))
        for margin in margins:
            shared = [*given, *(name for name in margin if name in cells.names)]
            weights *= _totals(seen, cells, shared)
        groups = [name for name in cells.names if name in kept]
        with np.errstate(invalid="ignore"):  # A mean with no data gets NaN.
            weights /= _totals(cells._replace(weights=weights), cells, groups)
        return cells._replace(weights=weights)


def weighted(grid: Grid, kept: list[str], weights: WeightsName | Sequence[float] | None) -> Grid:
    """The grid that averages as emmeans' `weights` say, for means of the `kept`."""
    averaged = [name for name, x in grid.predictors.items() if x.size > 1 and name not in kept]
    if weights is None or isinstance(weights, str):
        kind = matched("weights", "equal" if weights is None else weights, get_args(WeightsName))
        if kind == "equal" or not averaged:
            return grid
        frequencies = _from_data(grid, kept, averaged, str(kind))
    else:
        frequencies = _Frequencies(_own(grid, averaged, weights), [averaged], [])
    return _WeightedGrid(grid.model, grid.predictors, grid.nests, grid.terms, frequencies)


def _from_data(grid: Grid, kept: list[str], averaged: list[str], kind: str) -> _Frequencies:
    seen = _seen(grid)
    averaged = [name for name in averaged if name in seen.names]
    parents = [name for name in grid.with_parents(averaged) if name in kept]
    if kind == "proportional":
        return _Frequencies(seen, [averaged], parents)
    if kind == "outer":
        if any(name in grid.nests for name in averaged):
            raise LinmodError('Nested factors have no "outer" weights. Use "proportional".')
        return _Frequencies(seen, [[name] for name in averaged], [])
    if kind == "flat":
        seen = seen._replace(weights=(seen.weights > 0).astype(float))
    return _Frequencies(seen, [averaged], [name for name in kept if name in seen.names])


def _own(grid: Grid, averaged: list[str], given: Sequence[float]) -> Cells:
    if any(name in grid.nests for name in averaged):
        raise LinmodError('For nested factors, name the weights, such as "proportional".')
    cells, weights = grid.rows_for(averaged), np.asarray(given)
    is_numeric = weights.dtype.kind in "iuf" and np.isfinite(weights).all()
    if not (is_numeric and weights.shape == (len(cells.codes),) and weights.any()) or (
        weights.min() < 0
    ):
        raise LinmodError(
            f"weights must be {len(cells.codes)} numbers from 0 up: one for each combination of "
            f"{some(averaged) or 'what is averaged over'}, with the first varying fastest."
        )
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        raise LinmodError("weights go by the levels' order, not by label. Pass them as a list.")
    return cells._replace(weights=weights.astype(float))


def _seen(grid: Grid) -> Cells:
    """The grid's combinations of levels that the rows have, with their total prior weights."""
    counted = {name: each for name, each in grid.predictors.items() if each.is_counted}
    parts = grid.model.collect(partial(_count, predictors=list(counted.values())))
    totals = pd.concat(parts).groupby(level=list(range(len(counted) + 1))).sum()
    codes = totals.index.to_frame().to_numpy(dtype=np.intp)[:, 1:]
    inside = (codes >= 0).all(axis=1)
    return Cells(list(counted), codes[inside], np.asarray(totals, dtype=np.float64)[inside])


def _count(fitted: FittedRows, predictors: list[Predictor]) -> "pd.Series[float]":
    rows = fitted.partition
    # A row of a binomial counts once for each of its trials.
    prior = fitted.outcome.weights if isinstance(fitted, GeneralizedRows) else rows.weights
    keys = [np.zeros(rows.size, dtype=np.intp)]
    for each, value in zip(predictors, columns_of(rows, [x.node for x in predictors]), strict=True):
        factor = as_factor(value)
        places = pd.Index(each.labels).get_indexer(pd.Index(factor.levels))
        keys.append(np.append(places, -1)[factor.codes])
    weights = np.ones(rows.size) if prior is None else prior
    return pd.Series(weights).groupby(keys).sum()


def _totals(source: Cells, wanted: Cells, names: list[str]) -> Floats:
    """For each wanted cell, the weight of the source's cells that agree with it on some names."""
    groups = np.zeros(len(source.codes) + len(wanted.codes), dtype=np.intp)
    for column in np.vstack([source.of(names), wanted.of(names)]).T:
        groups = pd.factorize(groups * (column.max() + 1) + column)[0]
    own, others = np.split(groups, [len(source.codes)])
    return np.bincount(own, source.weights, groups.max() + 1)[others].astype(float)
