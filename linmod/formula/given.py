"""An array that is given as the subset, the weights or the offset."""

from collections.abc import Set, Sized
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from linmod.data import Logical, Table, Value, numbers, read
from linmod.errors import DataError
from linmod.formula.frame import Frame
from linmod.language import Node


class Given:
    """It keeps its own copy."""

    def __init__(self, array: object) -> None:
        self.array: Any = array.copy() if hasattr(array, "copy") else array

    def read(self, name: str, table: Table) -> Value:
        if name != "subset":
            return table.aligned(name, self.array)
        if not _is_flat(self.array):
            raise DataError("`subset` must be one mask, or one list of row labels.")
        value = read(name, self.array)
        if isinstance(value, Logical):
            return table.aligned(name, self.array)
        return self._row_numbers(table, isinstance(value, np.ndarray))

    def _row_numbers(self, table: Table, numeric: bool) -> Value:
        """A subset that lists rows does so by their labels, as `.loc` does."""
        labels, index = (
            pd.Index(list(self.array) if isinstance(self.array, Set) else self.array),
            table.index,
        )
        if numeric and len(labels) == len(index) > 2 and labels.isin([0, 1]).all():
            raise DataError("`subset` holds only 0 and 1. To use it as a mask, make it boolean.")
        by_position = numeric and not isinstance(self.array, pd.Index)
        if not index.is_unique or (by_position and not index.equals(pd.RangeIndex(len(index)))):
            raise DataError(
                "With this index, it is not clear which rows `subset` lists. "
                "Pass a boolean mask, such as data.index.isin(labels)."
            )
        positions = index.get_indexer(labels)
        if (positions < 0).any():
            raise DataError(
                f"`subset` lists the row {labels[positions < 0][0]}, which is not there."
            )
        return positions + 1


Extra: TypeAlias = Node | Given


def _is_flat(array: Any) -> bool:
    if isinstance(array, list | tuple):  # A tuple in a list is a label of a MultiIndex.
        return not any(isinstance(item, list | np.ndarray | pd.Series) for item in array[:1])
    return isinstance(array, Sized) and len(getattr(array, "shape", "1")) == 1


def on_all_rows(name: str, array: object, frame: Frame) -> object:
    """A fit's own per-row result, spread over its data. Rows that it lacks stay out of the fit."""
    if not isinstance(array, pd.Series | np.ndarray) or (
        frame.rows is None and frame.weights is None
    ):
        return array
    value = read(name, array)
    if not isinstance(value, Logical if name == "subset" else np.ndarray):
        return array
    size, index = frame.table.size or 0, frame.table.index
    for rows in frame.result_rows():
        labelled = isinstance(array, pd.Series) or len(rows) != size
        if labelled and len(rows) == len(array) and _has_labels(array, index[rows]):
            whole = np.full(size, 0.0 if name == "subset" else np.nan)
            whole[rows] = numbers(value)
            spread = whole == 1 if name == "subset" else whole
            return spread if frame.table.labels is None else pd.Series(spread, index)
    return array


def _has_labels(array: object, index: pd.Index) -> bool:
    return not isinstance(array, pd.Series) or array.index.equals(index)
