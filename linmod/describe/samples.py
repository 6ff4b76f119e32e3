"""The columns to summarise and their groups, from a formula or from the values themselves."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Flags, Floats
from linmod.data import Matrix, Table, Times, Value, Variables, numbers, read
from linmod.describe.groups import Groups, crossed
from linmod.describe.variables import FormulaParts
from linmod.errors import DataError, LinmodError
from linmod.language import Node


class _OtherColumn(Protocol):
    """A Polars Series or an Arrow array."""

    def is_null(self) -> object: ...


class _OtherFrame(Protocol):
    """A Polars frame or an Arrow table."""

    @property
    def columns(self) -> Sequence[object]: ...
    @property
    def shape(self) -> tuple[int, int]: ...


type Vector = pd.Series[Any] | pd.Index | NDArray[Any] | Sequence[float | None] | _OtherColumn
type Frame = pd.DataFrame | Mapping[Any, object] | _OtherFrame
# One number, or a Series if the formula has groups, which a type checker cannot know.
type ByGroup = float | pd.Series[float]


class Sample:
    """Some numeric columns and their groups, without the rows that are in no group."""

    def __init__(self, names: list[str], values: list[Value], groups: Groups) -> None:
        self.names, self.values, self.groups = names, values, groups
        self.columns = [numbers(value) for value in values]
        if groups.codes is not None:
            self._keep(groups.codes >= 0)
        self.all_rows: Groups = self.groups

    @classmethod
    def of_formula(cls, parts: FormulaParts, nodes: list[Node], by: list[Node]) -> Sample:
        values = [parts.numeric(node) for node in nodes]
        groups = crossed(parts.factors(by), len(numbers(values[0])))
        return cls([node.text for node in nodes], values, groups)

    @classmethod
    def of_values(cls, names: list[str], values: list[Value]) -> Sample:
        return cls(names, values, Groups(len(numbers(values[0]))))

    def drop_incomplete(self) -> None:
        self._keep(~np.logical_or.reduce([np.isnan(column) for column in self.columns]))

    def _keep(self, rows: Flags) -> None:
        if not rows.all():
            self.columns = [column[rows] for column in self.columns]
            self.groups = self.groups.of(rows)

    def result(self, values: Floats | pd.DatetimeIndex) -> ByGroup:
        if self.groups.codes is None:
            return float(values[0]) if isinstance(values, np.ndarray) else cast(float, values[0])
        return cast("pd.Series[float]", pd.Series(values, self.groups.index))

    def location(self, values: Floats) -> ByGroup:
        """The mean, median or quantile of dates is a date."""
        first = self.values[0]
        if isinstance(first, Times):
            return self.result(Times(values, first.unit, first.zone).timestamps())
        return self.result(values)


def each_variable(x: object, data: object, na_rm: bool, env: Variables | None) -> list[Sample]:
    """A sample for each column of a frame, or the only one of anything else."""
    if isinstance(x, str):
        parts = FormulaParts(x, data, env)
        sides = [parts.right] if parts.left is None else [parts.left, parts.right]
        samples = [Sample.of_formula(parts, sides[:1], sides[1:] + parts.given)]
    else:
        refuse_data(data)
        if isinstance(x, np.ndarray):
            x = x.ravel()  # As in R, a matrix is one sample.
        samples = [Sample.of_values([name], [each]) for name, each in read_columns(x, "x", Table())]
    if na_rm:
        for sample in samples:
            sample.drop_incomplete()
    return samples


def refuse_data(data: object) -> None:
    if data is not None:
        raise LinmodError(
            'Data go only with a formula, such as "~ y". Put values in one list, '
            "and give options by name, as in na_rm=True."
        )


def is_frame(x: object) -> bool:
    if isinstance(x, np.ndarray):
        return x.dtype.names is not None
    return isinstance(x, Mapping) or hasattr(type(x), "columns")


def read_columns(x: object, name: str, rows: Table) -> list[tuple[str, Value]]:
    """The numeric columns of a vector, matrix or frame, matched to those that `rows` has met."""
    if x is None or isinstance(x, str | set | frozenset):
        raise DataError(f"{name} must be a Series, array, list or frame, not {x!r:.40}.")
    if hasattr(type(x), "compute"):
        raise DataError(f"{name} must be in memory, not in Dask. Compute it first.")
    columns = []
    for key, column in _named(x, name):
        value = rows.aligned(key, column) if isinstance(column, pd.Series) else column
        rows.check_length(key, value)
        try:
            floats = numbers(value)
        except DataError as error:
            advice = ' Leave it out, as .select_dtypes("number") does.' if is_frame(x) else ""
            raise DataError(f"Cannot use {key}: {error}.{advice}") from None
        if isinstance(value, Matrix) and not (isinstance(x, np.ndarray) or is_frame(x)):
            raise DataError(f"{name} holds several columns. Pass a frame, or an array of its rows.")
        if isinstance(value, Matrix):
            columns += [(str(at), part) for at, part in enumerate(floats)]
        else:
            columns.append((key, value if isinstance(value, Times) else floats))
    if not columns:
        raise DataError(f"{name} has no columns.")
    return columns


def _named(x: object, name: str) -> "list[tuple[str, pd.Series[Any] | Value]]":
    """Each column by name. A Series is left unread, since it has yet to be matched by label."""
    if isinstance(x, pd.DataFrame | Mapping):
        named = [(str(key), column) for key, column in x.items()]
    elif is_frame(x):
        table = Table(x)
        return [(key, table.column(key)) for key in table.keys]
    else:
        own = getattr(x, "name", None)
        named = [(own if own and isinstance(own, str) else name, x)]
    return [(key, each if isinstance(each, pd.Series) else read(key, each)) for key, each in named]
