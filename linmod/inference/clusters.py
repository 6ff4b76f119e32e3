"""Reading the `cluster=` argument."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError
from linmod.formula.evaluate import Evaluator
from linmod.formula.source import read
from linmod.formula.syntax import Name, Node
from linmod.formula.terms import read_terms
from linmod.formula.values import Factor, Value, has_long_numbers, length, missing, numbers
from linmod.model.fit import Fit


def read_ways(fit: Fit, cluster: Any) -> list[Any]:
    """Each way of grouping the rows, as an expression or an array."""
    if isinstance(cluster, pd.DataFrame):
        return [column for _, column in cluster.items()]
    if isinstance(cluster, list | tuple) and 0 < len(cluster) < min(fit.tally.rows, 4):
        return [way for each in cluster for way in read_ways(fit, each)]
    if not isinstance(cluster, str):
        return [cluster]
    if cluster in fit.source.columns():
        return [Name(cluster)]
    terms = read_terms(cluster if "~" in cluster else f"~{cluster}")
    if terms.has_response or not terms.terms or any(len(term) > 1 for term in terms.terms):
        raise LinmodError('cluster must name columns, as in "firm" or "firm + year".')
    return [terms.variables[at] for (at,) in terms.terms]


def cluster_keys(fit: Fit, way: Any, scope: Mapping[str, Any]) -> pd.Index:
    """The cluster of each of the model's rows."""
    value = _on_rows(fit, way, scope)
    if (absent := missing(value)).any():
        row = fit.rows.frame.index[int(absent.argmax())]
        raise DataError(f"The cluster is missing in row {row}.")
    if isinstance(value, Factor):
        return pd.CategoricalIndex(pd.Categorical.from_codes(value.codes, pd.Index(value.levels)))
    keys = np.asarray(value) if isinstance(value, np.ndarray) else numbers(value)
    if keys.ndim > 1:
        raise DataError("Give several ways of clustering as a frame, or a list of arrays.")
    if keys.dtype.kind == "f" and has_long_numbers(keys):
        raise DataError("The clusters' numbers are too long to tell apart: make them text.")
    return pd.Index(keys)


def _on_rows(fit: Fit, way: Any, scope: Mapping[str, Any]) -> Value:
    frame = fit.rows.frame
    if isinstance(way, Node):
        value = Evaluator(frame.table, scope).variable(way)
    else:
        value = read("cluster", way)
        # It may cover just the rows that the model used.
        labelled = not isinstance(way, pd.Series) or way.index.equals(frame.index)
        if labelled and length(value) == frame.size != frame.table.size:
            return value
        value = frame.table.aligned("cluster", way)
        frame.table.check_length("cluster", value)
    return frame.kept(value)  # type: ignore[no-any-return]
