"""Matching the rows of another fit to those of a model's data.

Labels alone prove little, since any two frames may be numbered from 0. So rows are paired by
label, and the pairing is then checked against the columns that the two tables share.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Integers
from linmod.data.current import identifies_rows
from linmod.data.table import Table, read
from linmod.data.values import Value, like, numbers, same_values, take
from linmod.errors import DataError, some


class FitData(NamedTuple):
    """A fit's table, and each set of positions in it that a per-row result may cover."""

    table: Table
    coverings: Iterable[Integers]


def matched_result(name: str, result: pd.Series | pd.DataFrame, of: FitData, to: Table) -> Value:
    """A fit's per-row result on the rows of a table. It is missing where the fit left a row out."""
    value, source = read(name, result), of.table
    fitting = [rows for rows in of.coverings if result.index.equals(source.index[rows])]
    if not fitting or not all(np.array_equal(rows, fitting[0]) for rows in fitting):
        raise _unmatched(name, "its labels do not say which rows it is for")
    whole = np.full((*numbers(value).shape[:-1], len(source.index)), np.nan)
    whole[..., fitting[0]] = numbers(value)
    return take(like(value, whole), _positions(name, source, to))


def _positions(name: str, source: Table, table: Table) -> Integers:
    """Where each row of the table is in the source."""
    shared = _shared_columns(source, table)
    if table.labels is None and not table.settled and source.labels is not None:
        table.labels = source.labels.copy()
    positions = _by_label(name, source, table)
    agree = {key: same_values(take(old, positions), new) for key, (old, new) in shared.items()}
    if not (all(agree.values()) or any(identifies_rows(shared[x][1]) for x in agree if agree[x])):
        differing = some([key for key in agree if not agree[key]], 3)
        raise _unmatched(name, f"the two have other values of {differing} in the same rows")
    by_position = table.labels is None or table.labels.equals(pd.RangeIndex(len(positions)))
    is_own = table.data is source.data if table.given else not (table.witnesses and source.given)
    if by_position and not shared and not is_own:
        raise _unmatched(name, "the two share no column that would show them to be the same rows")
    if not table.given:
        table.witnesses = {key: take(x, positions) for key, x in source.values.items()} | (
            table.witnesses
        )
    return positions


def _by_label(name: str, source: Table, table: Table) -> Integers:
    size = len(source.index)
    if table.labels is None:
        if table.size not in (None, size):
            raise _unmatched(name, f"it had {size:,} rows, and there are {table.size:,} here")
        return np.arange(size)
    if table.labels.equals(source.index):
        return np.arange(size)
    if not source.index.is_unique:
        raise _unmatched(name, "its index repeats labels, and is not this data's")
    positions: Integers = source.index.get_indexer(table.labels)
    if (positions < 0).any():
        raise _unmatched(name, f"it has no row {some(table.labels[positions < 0], 3)}")
    return positions


def _shared_columns(source: Table, table: Table) -> dict[str, tuple[Value, Value]]:
    """The columns that the fit read and the table has too, or failing those any that both have."""
    # Copies, so that neither model counts these columns among those that it uses.
    theirs, ours = source.keeping(source.values), table.keeping(table.values)
    ours.values |= table.witnesses
    theirs.values |= source.outside
    known = {*ours.keys, *ours.values}
    shared = {}
    for key in [x for x in theirs.values if x in known] or [x for x in theirs.keys if x in known]:
        with suppress(DataError):  # A column that no model could use shows nothing.
            shared[key] = theirs.column(key), ours.column(key)
    return shared


def _unmatched(name: str, problem: str) -> DataError:
    return DataError(
        f"{name} belongs to the rows of another fit's data, which cannot be matched to these: "
        f"{problem}. Fit both models to the same data, or make the values a column of it."
    )
