"""R's `d$x`, `d[, j]`, `X[, j]` and `b[i]`. Positions count from 1, and negative ones leave out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Integers
from linmod.data import (
    Factor,
    Logical,
    Matrix,
    Table,
    Value,
    Variables,
    is_variable,
    length,
    missing,
    numbers,
    visible,
)
from linmod.errors import DataError, FormulaError, did_you_mean
from linmod.language.operators import vector
from linmod.language.syntax import Call, Chain, Constant, Name, Node

ROWS_ADVICE = (
    "[ ] cannot choose rows. Choose them with subset=, and for the row before make a column "
    "with pandas' shift()"
)
# In R the columns of these have their numbers for names, and so keep them.
_NUMBERED = ("poly", "bs", "ns")


def positions(index: Value, size: int, names: Sequence[str] = ()) -> Integers:
    """The places, from 0, that an index picks among `size` things."""
    if missing(index).any():
        raise DataError("the index has missing values")
    if isinstance(index, Factor):
        wanted = [index.levels[code] for code in index.codes]
        for name in (name for name in wanted if name not in names):
            raise DataError(f"nothing is named {name!r}. {did_you_mean(name, names)}".rstrip())
        return np.array([names.index(name) for name in wanted], dtype=np.intp)
    if isinstance(index, Logical):
        if length(index) != size:
            raise DataError(f"the index has {length(index):,} values, for {size:,}")
        return np.flatnonzero(index.values)
    counted = np.trunc(vector(index))
    if ((counted >= 1) & (counted <= size)).all():
        return counted.astype(np.intp) - 1
    if ((counted <= -1) & (counted >= -size)).all():
        return np.delete(np.arange(size), -counted.astype(np.intp) - 1)
    raise DataError(f"positions count from 1 to {size:,}, as in R")


def matrix_columns(value: Value, index: Value, source: Node) -> Value:
    """`X[, j]`, where X is the value of `source`."""
    columns = np.atleast_2d(numbers(value))
    names = value.names if isinstance(value, Matrix) else ()
    if not names and isinstance(source, Call) and source.function in _NUMBERED:
        names = tuple(map(str, range(1, len(columns) + 1)))
    chosen = _some(positions(index, len(columns), names))
    if len(chosen) == 1:
        return np.asarray(columns[chosen[0]])
    return Matrix(columns[chosen], names and tuple(names[at] for at in chosen))


def table_columns(table: Table, index: Value) -> object:
    """`d[, j]` or `d[[j]]`: a column, or a frame of several."""
    names = list(map(str, table.data.columns)) if table.is_pandas else list(table.keys)
    chosen = _some(positions(index, len(names), names))
    if len(chosen) == 1:
        return _column(table, chosen[0])
    return pd.DataFrame({names[at]: _column(table, at) for at in chosen})


def _some(chosen: Integers) -> list[int]:
    if not len(chosen):
        raise DataError("it picks no column")
    return [int(at) for at in chosen]


def _column(table: Table, at: int) -> Any:
    return table.data.iloc[:, at] if table.is_pandas else table.columns[at]


def table_named(node: Node, scope: Variables) -> Table | None:
    """The table that a name in the caller's scope stands for, if it is one."""
    if not isinstance(node, Name) or not is_variable(node.name, thing := scope.get(node.name)):
        return None
    thing = visible(node.name, thing)
    try:
        return None if thing is None else Table(thing)
    except DataError:
        return None


def row_count(table: Table) -> int:
    return len(_column(table, 0)) if table.keys else 0


def member(node: Chain, scope: Variables) -> object:
    """The column that `d$x` names. Only frames and mappings have members."""
    owner, field = node.first, node.rest[0][1]
    name = field.value if isinstance(field, Constant) else getattr(field, "name", None)
    if not isinstance(owner, Name) or not isinstance(name, str) or len(node.rest) > 1:
        raise FormulaError(f"Cannot read {node.text}: write a frame's name, $ and a column's name.")
    if owner.name not in scope or not is_variable(owner.name, scope[owner.name]):
        raise Table().not_found(owner.name, scope)
    other = Table(visible(owner.name, scope[owner.name]))
    if name not in other.keys:
        raise FormulaError(f"{owner.name} has no column {name!r}. {did_you_mean(name, other.keys)}")
    return _column(other, other.keys[name])
