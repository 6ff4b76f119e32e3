"""Whether two fits, or a fit and a frame, hold the same rows."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.formula.current import overlap, unchanged_columns
from linmod.formula.source import Table
from linmod.model.fit import Fit
from linmod.model.rows import Rows
from linmod.model.signature import agree, signature


def same_rows(one: Fit, other: Fit) -> bool:
    """Whether fits of one size have the same responses and weights on the same rows."""
    in_memory = isinstance(one.source, Rows) and isinstance(other.source, Rows)
    if in_memory and _in_step(one, other) and _may_be_relabelled(one.rows, other.rows):
        return True
    ours, theirs = (np.sum(fit.gather(_fingerprints), axis=0) for fit in (one, other))
    if ours[0] != theirs[0]:
        return False
    # In another order, the labels tell the rows apart. So does a response with no ties.
    if ours[1] == theirs[1] or in_memory:
        return bool(ours[1] == theirs[1] or pd.Index(one.rows.y).is_unique)
    # Dask gives the rows of a merge new labels on each pass, so their values must tell them apart.
    used = {*one.source.frame.memory.inputs, *other.source.frame.memory.inputs}
    names = sorted(used.intersection(one.source.columns(), other.source.columns()))
    first, second = (_signature(fit, names) for fit in (one, other))
    return agree(first, second)


def _signature(fit: Fit, names: list[str]) -> Floats:
    def of_rows(rows: Rows) -> Floats:
        return signature([rows.frame.kept(rows.frame.table.column(name)) for name in names])

    return np.asarray(np.sum(fit.source.also_reading(names, None).gather(of_rows), axis=0))


def _in_step(one: Fit, other: Fit) -> bool:
    weighted = one.is_weighted or other.is_weighted
    same_weights = not weighted or np.array_equal(one.row_weights, other.row_weights)
    return same_weights and np.array_equal(one.rows.y, other.rows.y)


def _may_be_relabelled(one: Rows, other: Rows) -> bool:
    """Whether the labels agree, or say nothing because one frame was given new ones."""
    frames = one.frame, other.frame
    if frames[0].index.equals(frames[1].index):
        return True
    if frames[0].table.index.equals(frames[1].table.index):
        return False
    renumbered = any(frame.table.index.equals(pd.RangeIndex(frame.size)) for frame in frames)
    return renumbered or not frames[0].index.isin(frames[1].table.index).any()


def _fingerprints(fit: Fit) -> Any:
    """Sums that do not depend on the rows' order: of their values, and of their labels too."""
    hashed = pd.util.hash_array
    values = hashed(hashed(fit.rows.y + 0.0) + (fit.row_weights + 0.0).view(np.uint64))
    labels = pd.util.hash_pandas_object(fit.rows.frame.index).to_numpy()
    return np.array([values.sum(), hashed(values + labels).sum()])


def holds_same_data(fit: Fit, frame: pd.DataFrame) -> bool:
    """Whether a frame has the fit's index, and the same values in the columns that it used."""
    old, new = fit.source.frame.table, Table(frame)
    unchanged = unchanged_columns(old, new, overlap(old, new))
    return frame.index.equals(old.index) and all(unchanged.values())
