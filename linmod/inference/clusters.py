"""Reading the `cluster=` argument."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from linmod.data import (
    Factor,
    RowValues,
    Value,
    Variables,
    has_long_numbers,
    length,
    missing,
    numbers,
    read,
)
from linmod.errors import DataError, LinmodError
from linmod.formula import read_terms
from linmod.language import Name, Node, parse_formula
from linmod.rows import Partition, Rows

Clusters: TypeAlias = RowValues | pd.DataFrame | None


def read_ways(rows: Rows, cluster: object) -> list[object]:
    """Each way of grouping the rows, as an expression or an array."""
    if isinstance(cluster, pd.DataFrame):
        return [column for _, column in cluster.items()]
    if isinstance(cluster, list | tuple) and 0 < len(cluster) < min(rows.tally.rows, 4):
        return [way for each in cluster for way in read_ways(rows, each)]
    if not isinstance(cluster, str):
        return [cluster]
    if cluster in rows.column_names():
        return [Name(cluster)]
    terms = read_terms(parse_formula(cluster if "~" in cluster else f"~{cluster}"))
    if terms.has_response or not terms.terms or any(len(term) > 1 for term in terms.terms):
        raise LinmodError('cluster must name columns, as in "firm" or "firm + year".')
    return [terms.variables[at] for (at,) in terms.terms]


def cluster_keys(rows: Partition, way: object, scope: Variables) -> pd.Index:
    """The cluster of each of the model's rows."""
    value = _on_rows(rows, way, scope)
    if (absent := missing(value)).any():
        row = rows.frame.index[int(absent.argmax())]
        raise DataError(f"The cluster is missing in row {row}.")
    if isinstance(value, Factor):
        return pd.CategoricalIndex(pd.Categorical.from_codes(value.codes, pd.Index(value.levels)))
    keys = np.asarray(value) if isinstance(value, np.ndarray) else numbers(value)
    if keys.ndim > 1:
        raise DataError("Give several ways of clustering as a frame, or a list of arrays.")
    if keys.dtype.kind == "f" and has_long_numbers(keys):
        raise DataError("The clusters' numbers are too long to tell apart: make them text.")
    return pd.Index(keys)


def _on_rows(rows: Partition, way: object, scope: Variables) -> Value:
    if isinstance(way, Node):
        return rows.evaluate(way, scope)
    frame, value = rows.frame, read("cluster", way)
    # It may cover just the rows that the model used.
    labelled = not isinstance(way, pd.Series) or way.index.equals(frame.index)
    if labelled and length(value) == frame.size != frame.table.size:
        return value
    value = frame.table.aligned("cluster", way)
    frame.table.check_length("cluster", value)
    return frame.kept(value)
