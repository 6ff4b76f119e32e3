"""The subset, the weights and the offset: each is an expression on the data, or an array."""

from collections.abc import Set, Sized
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats, Integers
from linmod.data import Factor, Logical, Table, Value, Variables, length, numbers, read, take
from linmod.errors import DataError
from linmod.formula.frame import Frame
from linmod.language import Call, Chain, Constant, Evaluator, Group, Node, Unary


class Given:
    """An array that was given as an argument. It is copied, so that later edits do not count."""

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
        index = table.index
        labels = pd.Index(list(self.array) if isinstance(self.array, Set) else self.array)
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


type Extra = Node | Given


def _is_flat(array: Any) -> bool:
    if isinstance(array, list | tuple):  # A tuple in a list is a label of a MultiIndex.
        return not any(isinstance(item, list | np.ndarray | pd.Series) for item in array[:1])
    return isinstance(array, Sized) and len(getattr(array, "shape", "1")) == 1


def on_all_rows(name: str, array: object, frame: Frame) -> object:
    """A fit's own per-row result, spread over its data. Rows that it lacks stay out of the fit."""
    has_every_row = frame.rows is None and frame.weights is None
    if has_every_row or not isinstance(array, pd.Series | np.ndarray):
        return array
    value = read(name, array)
    if not isinstance(value, Logical if name == "subset" else np.ndarray):
        return array
    size, index = frame.table.size or 0, frame.table.index
    for rows in frame.result_rows():
        own = array.index.equals(index[rows]) if isinstance(array, pd.Series) else len(rows) != size
        if own and len(rows) == len(array):
            whole = np.full(size, 0.0 if name == "subset" else np.nan)
            whole[rows] = numbers(value)
            spread = whole == 1 if name == "subset" else whole
            return spread if frame.table.labels is None else pd.Series(spread, index)
    return array


def prediction_weights(frame: Frame, given: Extra, scope: Variables) -> Floats:
    """Weights for every row of the table. One number serves all."""
    table = frame.table.keeping(frame.table.values)
    value = extra_value("weights", given, Evaluator(table, scope, frame.state))
    if length(value) == 1:
        value = take(value, np.zeros(frame.table.size or 0, dtype=int))
    frame.table.check_length("weights", value)
    if isinstance(value, Factor) or (numbers(value) < 0).any():
        raise DataError("`weights` must be numbers, and not negative.")
    return numbers(value)


def extra_value(name: str, given: Extra, evaluator: Evaluator) -> Value:
    """An argument of `lm` that is an expression on the data, or an array."""
    if not isinstance(given, Node):
        return given.read(name, evaluator.table)
    return evaluator.quiet_value(given)


def choose_rows(subset: object, value: Value, table: Table) -> tuple[Integers, Flags | None]:
    """The positions that a subset picks, and for which of them its condition is missing."""
    size = table.size or 0
    if isinstance(value, Logical):
        if len(value.values) == 1:
            value = Logical(np.repeat(value.values, size))
        table.check_length("subset", value)
        chosen = np.flatnonzero(value.values != 0)
        return chosen, np.isnan(value.values[chosen])
    if isinstance(value, np.ndarray) and (numbers(value) % 1 == 0).all():
        # Numbers in an expression are R's row numbers: from 1, and negative to leave rows out.
        rows = numbers(value).clip(-(2**62), 2**62).astype(np.intp)
        is_mask = len(rows) == size > 2 and set(rows.tolist()) <= {0, 1}
        if isinstance(subset, Node) and not (is_mask or _is_range_from_one(subset)):
            _check_against_labels(subset, rows, table)
        if not is_mask and (np.abs(rows) <= size).all():
            if (rows > 0).all():
                return rows - 1, None
            if (rows < 0).all():
                return np.delete(np.arange(size), -rows - 1), None
    raise DataError(
        f'`subset` must be a condition, such as "x > 0", or row numbers from 1 to {size:,}.'
    )


def _is_range_from_one(node: Node) -> bool:
    """Whether it is written as `1:n` or `-(1:n)`, or with `which`: clearly R's row numbers."""
    match node:
        case Call(function="which" | "which.max" | "which.min"):
            return True
        case Group() | Unary() | Call(function="c", arguments=[_]):
            return _is_range_from_one(node.children[0])
        case Call(function="seq", arguments=[("" | "from", Constant(value=1)), *_]):
            return True
        case Chain() if node.is_chain(":"):
            return node.first.text.removeprefix("-") in ("1", "1L")
    return False


def _check_against_labels(subset: Node, rows: Integers, table: Table) -> None:
    """Refuse row numbers that would pick other rows if read as labels, which plots show."""
    index, listed = table.index, np.abs(rows)
    if index.dtype.kind not in "iuf" or not np.isin(listed, index).all():
        return
    counted = ((listed >= 1) & (listed <= len(index))).all()
    if counted and np.array_equal(np.flatnonzero(index.isin(listed)), np.unique(listed) - 1):
        return
    shown = str(listed.tolist()) if len(listed) <= 12 else "rows"
    sign = "~" if (rows < 0).any() else ""
    labelled = "data.index.isin(" if table.is_pandas else f"np.isin(range({len(index)}), "
    if not table.is_pandas and table.labels is not None:
        labelled = "y.index.isin("
    raise DataError(
        f"subset={subset.text!r} is ambiguous: R counts rows from 1, and the index, which plots "
        "and results show, gives these numbers to other rows. "
        f"For those labels, write subset={sign}{labelled}{shown}). "
        f"For R's row numbers, write subset={sign}np.isin(range(1, {len(index) + 1}), {shown})."
    )
