"""The user's data, whatever holds it, and the alignment of other columns to its rows."""

import re
import zlib
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from operator import length_hint
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
lazy import pyarrow as pa

from linmod.arrays import Integers
from linmod.data.columns import index_items, read_column
from linmod.data.scope import Variables, as_they_stand, is_variable
from linmod.data.values import Value, length, surely_finite, take, to_pandas
from linmod.errors import DataError, FormulaError, did_you_mean, some

# Below this many rows, copying a column costs nothing worth saving.
_SHORT = 10_000
_NARROW = 20
_LANES = 1021


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: None = None, /) -> object: ...


class Partitioned(Protocol):
    """A Dask frame."""

    @property
    def npartitions(self) -> int: ...


# What a user can give as the data, and as the subset, the weights or the offset.
type Data = pd.DataFrame | Mapping[Any, object] | ArrowStream | Partitioned | NDArray[np.void]
type RowValues = str | ArrayLike | Collection[object]
# Gives a function's result for each of some columns, which have so many rows.
type OverColumns = Callable[[Callable[[str], Any], list[str], int], list[Any]]


def _in_turn(function: Callable[[str], Any], names: list[str], rows: int) -> list[Any]:
    return list(map(function, names))


class Table:
    """The user's data, and the columns that one model has read from it."""

    def __init__(self, given: object = None) -> None:
        self.data = data = as_table(given)
        self.given = data is not None
        # Whether the row labels are final. With no data, the first Series read supplies them.
        self.settled = self.given
        self.values: dict[str, Value] = {}
        # Variables of the caller's scope that have a value for each row.
        self.outside: dict[str, Value] = {}
        # With no data: the columns of another fit's, which show the rows that it lent.
        self.witnesses: dict[str, Value] = {}
        # A checksum of each column that shares memory with the user's frame.
        self.checksums: dict[str, int] = {}
        # The columns that were found to have no missing or infinite value as they were read.
        self.finite: set[str] = set()
        self.labels: pd.Index | None = None
        self.size: int | None = None
        self.is_pandas = isinstance(data, pd.DataFrame)
        self.is_frozen = False
        if self.is_pandas:
            index = self.labels = data.index.view()
            self.size, names, self.columns = len(index), index_items(data.columns), data
        else:
            names, self.columns = _columns_of({} if data is None else data)
            series = [column for column in self.columns if isinstance(column, pd.Series)]
            self.labels = series[0].index.copy() if series else None
        # The position of each column, by its name as text.
        self.keys = {str(name): at for at, name in enumerate(names)}
        repeats = enumerate(map(str, names)) if len(names) > len(self.keys) else ()
        self.repeated = {name for at, name in repeats if self.keys[name] != at}

    @classmethod
    def of_values(cls, values: Mapping[str, Value]) -> Self:
        """A table of columns that have been read already."""
        table = cls(dict.fromkeys(values))
        table.values.update(values)
        return table

    def frozen(self) -> Self:
        """Keep the columns as they stand, out of reach of the user's later edits."""
        if self.is_pandas:
            self.columns, self.is_frozen = _snapshot(self.columns, len(self.keys)), True
        return self

    @cached_property
    def index(self) -> pd.Index:
        """The labels of the rows, once their number is known."""
        return pd.RangeIndex(self.size or 0) if self.labels is None else self.labels

    def column(self, name: str) -> Value:
        if name not in self.values:
            self._keep(name, *self._read(name))
        return self.values[name]

    def read_ahead(self, names: Iterable[str], over_columns: OverColumns) -> None:
        """Read long columns side by side, and look for missing values while each is in cache."""
        rows = self.size or length_hint(next(iter(self.columns), None))
        if rows < _SHORT:
            return

        def examine(name: str) -> tuple[Value, int | None, bool]:
            value, checksum = self._read(name)
            with np.errstate(all="ignore"):
                return value, checksum, surely_finite(value)

        new = [name for name in names if name in self.keys and name not in self.values]
        found = over_columns(examine, new, rows)
        for name, (value, checksum, is_finite) in zip(new, found, strict=True):
            self._keep(name, value, checksum)
            if is_finite:
                self.finite.add(name)

    def is_finite(self, name: str, value: Value) -> bool:
        """Whether a variable, which may be a column as it was read, is sure to be all finite."""
        return (name in self.finite and value is self.values[name]) or surely_finite(value)

    def _read(self, name: str) -> tuple[Value, int | None]:
        """A column, and its checksum if it shares memory with the user's frame."""
        if name in self.repeated:
            raise DataError(f"The data has more than one column named {name!r}. Rename one.")
        at = self.keys[name]
        if isinstance(self.columns, pd.DataFrame):
            column = self.columns._get_column_array(at)  # type: ignore[operator]
            value = read(name, column, copy=len(column) < _SHORT)
            is_shared = value is column and self.is_frozen
            return value, _checksum(column) if is_shared else None
        if self.is_pandas:
            return read(name, self.columns[at], copy=False), None
        return self.aligned(name, self.columns[at]), None

    def _keep(self, name: str, value: Value, checksum: int | None) -> None:
        self.values[name] = value
        if checksum is not None:
            self.checksums[name] = checksum

    def check_unchanged(self, over_columns: OverColumns = _in_turn) -> None:
        """pandas guards a shared column from its own methods, but not from writes to the array."""
        if self.checksums:
            over_columns(self._check_column, list(self.checksums), self.size or 0)

    def _check_column(self, name: str) -> None:
        if _checksum(np.asarray(self.values[name])) != self.checksums[name]:
            raise DataError(
                f"The memory behind the column {name!r} has changed since the fit. "
                "Fit the model again, or fit it to data.copy()."
            )

    def keeping(self, names: Container[str]) -> Table:
        """The same rows for another model, which starts with some of the columns read so far."""
        table = Table.__new__(Table)
        vars(table).update(vars(self))
        table.values = {name: x for name, x in self.values.items() if name in names}
        table.outside = {name: x for name, x in self.outside.items() if name in names}
        table.checksums = {name: x for name, x in self.checksums.items() if name in names}
        table.finite = {name for name in self.finite if name in names}
        return table

    def subset(self, rows: Integers) -> Table:
        """Some of the rows, with only the columns read so far."""
        table = self.keeping(())
        table.values = {name: take(x, rows) for name, x in self.values.items()}
        table.outside = {name: take(x, rows) for name, x in self.outside.items()}
        table.keys = {name: at for name, at in self.keys.items() if name in self.values}
        table.size, table.labels, table.witnesses = len(rows), self.index[rows], {}
        vars(table).pop("index", None)
        return table

    def __getstate__(self) -> dict[str, object]:
        """Only the columns that were read: the others, and their names, may be confidential."""
        self.check_unchanged()
        unread: dict[str, object] = {"data": None, "columns": [], "repeated": (), "checksums": {}}
        return vars(self) | unread | {"keys": dict.fromkeys(self.values, 0), "witnesses": {}}

    def aligned(self, name: str, column: object) -> Value:
        """A column from outside the frame. A pandas one is matched to the rows by label."""
        value = read(name, column)
        if not isinstance(column, pd.Series | pd.DataFrame):
            return value
        if self.labels is None and not self.settled:
            self.labels = column.index.copy()
        if self.labels is None:
            if not column.index.equals(pd.RangeIndex(len(column))):
                raise _unmatched(name, "the data has no row labels")
            return value
        # With no frame to say which rows there are, a longer Series must not be cut to fit.
        own = not self.is_pandas and (name in self.keys or not self.settled)
        if own and len(column) != len(self.labels):
            raise _other_length(name, len(column), len(self.labels))
        if column.index.equals(self.labels):
            return value
        if not column.index.is_unique:
            raise _unmatched(name, "its index repeats labels, and is not the data's")
        positions = column.index.get_indexer(self.labels)
        if (positions < 0).any():
            lacking = some(self.labels[positions < 0][:3])
            raise _unmatched(name, f"its index of length {len(column)} lacks {lacking}")
        return take(value, positions)

    def check_length(self, name: str, value: Value) -> None:
        """The first variable met sets the number of rows, if the data has not."""
        if self.size is None:
            self.size = length(value) if self.labels is None else len(self.labels)
        if length(value) != self.size:
            raise _other_length(name, length(value), self.size)

    def not_found(self, name: str, scope: Variables) -> FormulaError:
        """The error for an unknown variable, with the likeliest reason."""
        where = "a column of the data, or " if self.given else ""
        known = list(self.keys) or [
            key for key, thing in as_they_stand(scope) if key[:1] != "_" and is_variable(key, thing)
        ]
        advice = _file_fault(name, self) or did_you_mean(name, known)
        if self.given and self.data is None:
            advice = "A pickled fit has only the columns that it uses: pass data= to update."
        return FormulaError(f"{name!r} is not {where}a variable in scope. {advice}".rstrip())


def _snapshot(frame: Any, width: int) -> Any:
    """A frame that the user's later edits do not reach, or for a tiny one just its arrays.

    Columns are read as bare arrays: making a Series of each would double a small fit's time.
    """
    if width <= _NARROW and width * len(frame.index) < _SHORT:
        return [column.copy() for column in frame._iter_column_arrays()]
    # pandas copies a shared column when someone writes to it.
    return frame.copy(deep=False)


def _checksum(column: NDArray[Any]) -> int:
    """A number that an edit or a shuffle changes, for the cost of one sum."""
    bits, whole = column.view(f"u{column.itemsize}"), len(column) - len(column) % _LANES
    lanes = np.add.reduce(bits[:whole].reshape(-1, _LANES), axis=0, dtype=np.uint64)
    return zlib.crc32(bits[whole:].tobytes(), zlib.crc32(lanes))


def read(name: str, column: object, copy: bool = True) -> Value:
    try:
        return read_column(column, copy)
    except (ValueError, TypeError, OverflowError) as error:
        raise DataError(f"Cannot use {name!r} as a variable: {error}.") from None


def as_table(data: Any) -> Any:
    """The data in a form that can be read more than once, which an Arrow stream is not."""
    if data is None or isinstance(data, pd.DataFrame | Mapping) or hasattr(data, "get_columns"):
        return data
    if hasattr(type(data), "compute"):
        raise DataError("This needs the data in memory, not in a Dask frame. Compute it first.")
    if isinstance(data, np.ndarray) and data.dtype.names:
        return {name: data[name] for name in data.dtype.names}
    if hasattr(type(data), "__arrow_c_stream__") and not isinstance(data, pd.Series):
        with suppress(pa.ArrowInvalid):  # A stream of one bare column is no table.
            return data if isinstance(data, pa.Table) else pa.table(data)
    advice = " Collect it first." if hasattr(type(data), "collect") else ""
    raise DataError(
        "The data must be a pandas, Polars or Arrow table, or a mapping of columns, "
        f"not a {type(data).__name__}.{advice}"
    )


def _columns_of(data: Any) -> tuple[list[Any], Any]:
    """The names and the columns of a mapping, a Polars frame or an Arrow table."""
    if isinstance(data, Mapping):
        return list(data), list(data.values())
    if hasattr(data, "get_columns"):
        return data.columns, data.get_columns()
    return data.column_names, data.columns


def _other_length(name: str, values: int, rows: int) -> DataError:
    return DataError(
        f"Variable lengths differ: {name} has {values:,} values, and there are {rows:,} rows."
    )


def _unmatched(name: str, problem: str) -> DataError:
    return DataError(
        f"A Series is matched to the rows by label, and {name} cannot be: {problem}. "
        "To match by position, pass its .to_numpy()."
    )


def _file_fault(name: str, table: Table) -> str:
    """Signs that a file was not read as it was meant."""
    index = table.labels
    if index is not None and name in index.names:
        return "It is in the index: use data.reset_index()."
    for key in table.keys:
        if name != key.strip() and name in re.split(r'[;,\t|"]|  +', key):
            return f"It is part of the header {key!r}: read the file with its own separator (sep=)."
    unnamed = sum(key.startswith("Unnamed: ") for key in table.keys)
    # Under a title with no separators, pandas takes the first columns for an index.
    first_row = [] if index is None else index[:1].to_frame().to_numpy().ravel().tolist()
    if unnamed >= max(len(table.keys) - 1, 1) or name in map(str, first_row):
        return "The columns have no names: is there a title above the header (skiprows=)?"
    return ""


def as_pandas(data: object) -> pd.DataFrame:
    """Any table in memory, with each column as linmod reads it."""
    if isinstance(data, pd.DataFrame):
        return data
    table = Table(data)
    return pd.DataFrame({name: to_pandas(table.column(name)) for name in table.keys}, table.labels)
