"""Whether two fits, or a fit and a frame, hold the same rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Floats
from linmod.data import Overlap, Table
from linmod.errors import LinmodError
from linmod.language import Name
from linmod.models.model import Model
from linmod.rows import Partition, Rows, signature, signatures_agree


def check_same_response(one: Model, other: Model) -> None:
    """Likelihoods compare only for the same response, on as many rows."""
    names = one.spec.response.text, other.spec.response.text
    sizes = one.estimation.tally.rows, other.estimation.tally.rows
    if names[0] != names[1]:
        raise LinmodError(f"The fits have different responses: {names[0]} and {names[1]}.")
    if sizes[0] != sizes[1]:
        raise LinmodError(
            f"The fits use different numbers of rows: {sizes[0]} and {sizes[1]}. "
            "Drop the rows with missing values first, so that all use the same."
        )


def check_comparable(one: Model, other: Model) -> None:
    """Deviances compare only on the same response, rows and weights."""
    check_same_response(one, other)
    if not _same_rows(one.numeric_rows, other.numeric_rows):
        raise LinmodError(
            f"Both fits use {one.rows.tally.rows} rows, but not the same ones: their labels, "
            f"weights or values of {one.spec.response.text} differ."
        )


def _same_rows(one: Rows, other: Rows) -> bool:
    first, second = one.resident, other.resident
    if first and second and _in_step(first, second) and _may_be_relabelled(first, second):
        return True
    ours, theirs = (np.sum(rows.collect(_fingerprints), axis=0) for rows in (one, other))
    if ours[0] != theirs[0] or ours[1] == theirs[1]:
        return bool(ours[0] == theirs[0])
    if first and second:  # In another order and relabelled, only a response with no ties tells.
        return pd.Index(first.y).is_unique
    # Dask gives the rows of a merge new labels on each pass, so their values must tell them apart.
    used = {*one.frame.state.inputs, *other.frame.state.inputs}
    names = sorted(used.intersection(one.column_names(), other.column_names()))
    return signatures_agree(_signature(one, names), _signature(other, names))


def _signature(rows: Rows, names: list[str]) -> Floats:
    def of(partition: Partition) -> Floats:
        return signature([partition.frame.kept(partition.frame.table.column(x)) for x in names])

    parts = rows.also_reading("anova", list(map(Name, names)), {}).collect(of)
    return np.asarray(np.sum(parts, axis=0))


def _weights(rows: Partition) -> Floats:
    return np.ones(rows.size) if rows.weights is None else rows.weights


def _in_step(one: Partition, other: Partition) -> bool:
    same_weights = one.weights is other.weights or np.array_equal(_weights(one), _weights(other))
    return same_weights and np.array_equal(one.y, other.y)


def _may_be_relabelled(one: Partition, other: Partition) -> bool:
    """Whether the labels agree, or say nothing because one frame was given new ones."""
    frames = one.frame, other.frame
    if frames[0].index.equals(frames[1].index):
        return True
    if frames[0].table.index.equals(frames[1].table.index):
        return False
    renumbered = any(frame.table.index.equals(pd.RangeIndex(frame.size)) for frame in frames)
    return renumbered or not frames[0].index.isin(frames[1].table.index).any()


def _fingerprints(rows: Partition) -> NDArray[np.uint64]:
    """Sums that do not depend on the rows' order: of their values, and of their labels too."""
    hashed = pd.util.hash_array
    values = hashed(hashed(rows.y + 0.0) + (_weights(rows) + 0.0).view(np.uint64))
    labels = pd.util.hash_pandas_object(rows.frame.index).to_numpy()
    return np.array([values.sum(), hashed(values + labels).sum()])


def holds_same_data(rows: Partition, frame: pd.DataFrame) -> bool:
    """Whether a frame has the fit's index, and the same values in the columns that it used."""
    old, new = rows.frame.table, Table(frame)
    unchanged = Overlap(old, new).unchanged_columns()
    return frame.index.equals(old.index) and all(unchanged.values())
