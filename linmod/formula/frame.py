"""The model frame: each variable's values, and which rows take part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats, Integers
from linmod.formula.gaps import find_gaps, gap_counts
from linmod.formula.memory import Memory
from linmod.formula.source import Table
from linmod.formula.syntax import Node, names_in
from linmod.formula.terms import Terms
from linmod.formula.values import (
    NO_ROWS,
    Matrix,
    Value,
    take,
    to_pandas,
)
from linmod.labels import labels
from linmod.lazy import lazy


@dataclass(eq=False)
class Frame:
    """Values for every row of the data. `rows` picks those in the model, so none is copied.

    `values` follows `terms.variables`, and holds None for any that was not needed.
    `chosen` is the subset, and `complete` marks which of its rows have no missing value.
    None, for any of the three, means all.
    """

    terms: Terms
    table: Table
    memory: Memory
    values: tuple[Any, ...]
    weights: Floats | None
    given_offset: Floats | None
    chosen: Integers | None
    complete: Flags | None
    # The expressions for the subset, weights and offset.
    extras: tuple[Node, ...] = ()

    def __post_init__(self) -> None:
        rows, offset = self.chosen, self.given_offset
        if self.complete is not None:
            rows = np.flatnonzero(self.complete) if rows is None else rows[self.complete]
        for at in self.terms.offsets:
            offset = self.values[at] if offset is None else offset + self.values[at]
        self.rows: Integers | None = rows
        self.size: int = (self.table.size or 0) if rows is None else len(rows)
        self.omitted = 0 if self.complete is None else len(self.complete) - self.size
        self.offset: Floats | None = offset

    @lazy
    def index(self) -> pd.Index:
        return self.table.index if self.rows is None else self.table.index[self.rows]

    def kept(self, values: Any) -> Any:
        """The rows of a value or array that are in the model."""
        return values if self.rows is None or values is None else take(values, self.rows)

    def result_rows(self) -> Iterator[Integers]:
        """The positions that a per-row result may cover, by `na_action` and zero weights."""
        every = np.arange(self.table.size or 0)
        rows, chosen = self.kept(every), every if self.chosen is None else self.chosen
        yield from (rows, chosen)
        if self.weights is not None:
            yield rows[self.weights[rows] > 0]
            yield chosen[~np.isin(chosen, rows[self.weights[rows] == 0])]

    def __getstate__(self) -> dict[str, Any]:
        """A variable that the formula removes with a minus is left out, as it may be a name."""
        if not self.terms.removed:
            return vars(self)
        names, variables = self.terms.names, self.terms.variables
        gone = [at for at, name in enumerate(names) if name in self.terms.removed]
        used = [node for at, node in enumerate(variables) if at not in gone] + list(self.extras)
        return vars(self) | {
            "values": tuple(None if at in gone else x for at, x in enumerate(self.values)),
            "table": self.table.keeping(set(names_in(*used))),
            "memory": self.memory.restricted_to(used),
        }

    def named(self) -> dict[str, Value]:
        return named_values(self.terms, self.values, self.weights, self.given_offset)

    def gaps(self) -> dict[str, Flags]:
        """For each variable with missing values in the subset, where they are."""
        with np.errstate(all="ignore"):
            return find_gaps(self.named(), self.table, self.chosen, None, self.named())

    def gap_counts(self) -> dict[str, int]:
        return gap_counts(self.gaps())

    def as_pandas(self, rows: Integers | None) -> pd.DataFrame:
        """The variables on some rows. One with several columns is spread over as many."""
        columns: list[tuple[str, Any]] = []
        for name, whole in self.named().items():
            value = whole if rows is None else take(whole, rows)
            if isinstance(value, Matrix):
                suffixes = value.names or range(1, len(value.values) + 1)
                columns += [(f"{name}.{s}", x) for s, x in zip(suffixes, value.values, strict=True)]
            else:
                columns.append((name, to_pandas(value)))
        index = self.table.index.view() if rows is None else self.table.index[rows]
        result = pd.DataFrame(dict(enumerate(x for _, x in columns)), index, copy=True)
        result.columns = labels(name for name, _ in columns)
        return result

    def labelled(
        self,
        values: Floats | Flags,
        columns: Any,
        pad: bool,
        fill: Any = np.nan,
        keep: Flags | None = None,
    ) -> Any:
        """Values for the model's rows as a Series or frame, on the data's index.

        With `pad`, incomplete rows come back, holding `fill`. `keep` leaves others out.
        """
        index = self.index
        if pad and self.complete is not None:
            index = self.table.index if self.chosen is None else self.table.index[self.chosen]
            values = _padded(values, self.complete, fill)
            keep = None if keep is None else _padded(keep, self.complete, True)
        if keep is not None:
            index, values = index[keep], values[..., keep]
        shared = not values.flags.writeable or values is self.weights
        if values.ndim == 1:
            return pd.Series(values, index.view(), copy=shared)
        return pd.DataFrame(
            values.T,
            index.view(),
            labels(columns) if isinstance(columns, list) else columns,
            copy=shared,
        )

    def emptied(self) -> "Frame":
        """The same variables and memory, with no rows."""
        values = tuple(value if value is None else take(value, NO_ROWS) for value in self.values)
        return Frame(
            self.terms, Table(), self.memory.without_columns(), values, None, None, None, None
        )

    def with_values(self, values: Mapping[int, Value]) -> "Frame":
        return replace(
            self, values=tuple(values.get(at, old) for at, old in enumerate(self.values))
        )


def _padded(values: Any, complete: Flags, fill: Any) -> Any:
    padded = np.empty((*values.shape[:-1], len(complete)), values.dtype)
    padded[...] = fill
    padded[..., complete] = values
    return padded


def named_values(
    terms: Terms, values: Any, weights: Floats | None, offset: Floats | None
) -> dict[str, Value]:
    every = zip([*terms.names, "(weights)", "(offset)"], [*values, weights, offset], strict=True)
    return {name: value for name, value in every if value is not None}
