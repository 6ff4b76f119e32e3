"""The rows that `subset` picks."""

import numpy as np

from linmod.arrays import Flags, Integers
from linmod.data import Logical, Table, Value, numbers
from linmod.errors import DataError
from linmod.language import Call, Chain, Constant, Group, Node, Unary, is_chain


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
    """Whether it is written as `1:n` or `-(1:n)`, which no one reads off a plot."""
    match node:
        case Group():
            return _is_range_from_one(node.inner)
        case Unary():
            return _is_range_from_one(node.operand)
        case Call(function="c", arguments=[(_, only)]):
            return _is_range_from_one(only)
        case Call(function="seq", arguments=[("" | "from", Constant(value=1)), *_]):
            return True
        case Chain() if is_chain(node, ":"):
            return node.first.text.removeprefix("-") in ("1", "1L")
    return False


def _check_against_labels(subset: Node, rows: Integers, table: Table) -> None:
    """Plots and results show the index. Refuse numbers that as its labels are other rows."""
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
