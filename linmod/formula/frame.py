"""The model frame: each variable's values, and which rows take part."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linmod.arrays import Flags, Floats, Integers
from linmod.data import (
    NO_ROWS,
    Factor,
    Groups,
    Matrix,
    Table,
    Value,
    check_spaces,
    check_text,
    missing,
    numbers,
    take,
    to_pandas,
)
from linmod.errors import DataError, some
from linmod.formula.contrasts import Family
from linmod.formula.terms import MAX_COLUMNS, Terms
from linmod.labels import labels
from linmod.language import Name, Node, TransformState, words_in


@dataclass(eq=False)
class Frame:
    """Values for every row of the data. `rows` picks those in the model, so none is copied.

    `values` has the variables that were needed, by their positions in `terms.variables`.
    `chosen` is the subset, and `complete` marks which of its rows have no missing value.
    None, for any of the three, means all.
    """

    terms: Terms
    table: Table
    state: TransformState
    values: Mapping[int, Value]
    weights: Floats | None
    given_offset: Floats | None
    chosen: Integers | None
    complete: Flags | None
    # The expressions for the subset, weights and offset.
    extras: tuple[Node, ...] = ()
    # The model's rows by each absorbed factor, once a fit has grouped them.
    groups: tuple[Groups, ...] = ()

    def __post_init__(self) -> None:
        rows, offset = self.chosen, self.given_offset
        if self.complete is not None:
            rows = np.flatnonzero(self.complete) if rows is None else rows[self.complete]
        for at in self.terms.offsets:
            offset = numbers(self.values[at]) + (0 if offset is None else offset)
        self.rows: Integers | None = rows
        self.size: int = (self.table.size or 0) if rows is None else len(rows)
        self.omitted = 0 if self.complete is None else len(self.complete) - self.size
        self.offset: Floats | None = offset

    @cached_property
    def index(self) -> pd.Index:
        return self.table.index if self.rows is None else self.table.index[self.rows]

    def kept[Kept: Value | None](self, values: Kept) -> Kept:
        """The rows of a value or array that are in the model."""
        if self.rows is None or values is None:
            return values
        return cast(Kept, take(values, self.rows))

    def factor(self, at: int) -> Factor:
        """A variable that the design has as a factor."""
        return cast(Factor, self.values[at])

    def result_rows(self) -> Iterator[Integers]:
        """The positions that a per-row result may cover, by `na_action` and zero weights."""
        every = np.arange(self.table.size or 0)
        rows, chosen = self.kept(every), every if self.chosen is None else self.chosen
        yield from (rows, chosen)
        if self.weights is not None:
            yield rows[self.weights[rows] > 0]
            yield chosen[~np.isin(chosen, rows[self.weights[rows] == 0])]

    def used_nodes(self) -> list[Node]:
        """The expressions that the model uses: not a variable that the formula removes."""
        pairs = zip(self.terms.names, self.terms.variables, strict=True)
        return [*(node for name, node in pairs if name not in self.terms.removed), *self.extras]

    def used_state(self) -> TransformState:
        return self.state.restricted_to(self.used_nodes()) if self.terms.removed else self.state

    def __getstate__(self) -> dict[str, object]:
        """A removed variable is left out, since it is often a name or an ID."""
        names, removed = self.terms.names, self.terms.removed
        return vars(self) | {
            "values": {at: x for at, x in self.values.items() if names[at] not in removed},
            "table": self.table.keeping(words_in(*self.used_nodes())),
            "state": self.used_state(),
        }

    def named(self) -> dict[str, Value]:
        return named_values(self.terms, self.values, self.weights, self.given_offset)

    def missing_values(self) -> dict[str, Flags]:
        """For each variable with missing values in the subset, where they are."""
        with np.errstate(all="ignore"):
            return find_missing(self.named(), self.table, self.chosen, None, self.named())

    def missing_counts(self) -> dict[str, int]:
        return missing_counts(self.missing_values())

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
        columns: Sequence[str] | pd.Index | None,
        pad: bool,
        fill: ArrayLike = np.nan,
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
        names = labels(columns) if isinstance(columns, Sequence) else columns
        return pd.DataFrame(values.T, index.view(), names, copy=shared)

    def emptied(self) -> Frame:
        """The same variables and transform state, with no rows."""
        values = {at: take(value, NO_ROWS) for at, value in self.values.items()}
        return Frame(self.terms, Table(), self.state, values, None, None, None, None, self.extras)

    def with_values(self, values: Mapping[int, Value]) -> Frame:
        return replace(self, values={**self.values, **values})

    def level_counts(self) -> dict[int, Integers]:
        """For each factor in a term, how often the rows have each level: for text, exactly."""
        factors = {
            at: x for at in self.terms.predictors if isinstance(x := self.values[at], Factor)
        }
        return {
            at: x.counts(self.rows) if x.is_text else x.occurrences(self.rows)
            for at, x in factors.items()
        }

    def drop_unused_levels(self, counts: Mapping[int, Integers]) -> Frame:
        changed: dict[int, Value] = {}
        for at, count in counts.items():
            factor, name = self.factor(at), self.terms.variables[at].text
            if factor.origin == "logical":
                continue
            used = tuple(compress(factor.levels, count.tolist()))
            if factor.is_text:
                check_text(name, factor.origin, used, count[count > 0])
            elif isinstance(self.terms.variables[at], Name) and len(used) <= MAX_COLUMNS:
                check_spaces(name, used)
            if len(used) <= MAX_COLUMNS + 1:  # Or the design will refuse them, in any order.
                used = tuple(factor.in_order(used))
            if used != factor.levels:
                contrasts = _on_fewer_levels(name, factor, used)
                changed[at] = replace(factor.with_levels(used), contrasts=contrasts)
        return self.with_values(changed) if changed else self


def _padded(values: NDArray[Any], complete: Flags, fill: ArrayLike) -> NDArray[Any]:
    padded = np.empty((*values.shape[:-1], len(complete)), values.dtype)
    padded[...] = fill
    padded[..., complete] = values
    return padded


def named_values(
    terms: Terms, values: Mapping[int, Value], weights: Floats | None, offset: Floats | None
) -> dict[str, Value]:
    extras = {"(weights)": weights, "(offset)": offset}
    named = {terms.names[at]: value for at, value in values.items()}
    return named | {name: value for name, value in extras.items() if value is not None}


def _on_fewer_levels(name: str, factor: Factor, used: tuple[str, ...]) -> Family | None:
    """The contrasts that `C()` chose, for the levels in use. R falls back to its default ones."""
    contrasts = factor.contrasts
    if contrasts is None or len(used) < 2:
        return None
    if isinstance(contrasts, Family):
        if contrasts.base == 1:
            return contrasts
        if (base := factor.levels[min(contrasts.base, len(factor.levels)) - 1]) in used:
            return contrasts._replace(base=used.index(base) + 1)
    unused = [level for level in factor.levels if level not in used]
    raise DataError(
        f"The contrasts of {name} need the level {some(unused)}, which no row of the model has. "
        "Drop it from the data, and choose contrasts for the others."
    )


def find_missing(
    named: Mapping[str, Value],
    table: Table,
    chosen: Integers | None,
    undecided: Flags | None,
    may_be_infinite: Container[str],
) -> dict[str, Flags]:
    """For each variable with missing values among the chosen rows, where they are."""
    suspects = {name: value for name, value in named.items() if not table.is_finite(name, value)}
    if not suspects and undecided is None:
        return {}
    if chosen is not None:
        suspects = {name: take(value, chosen) for name, value in suspects.items()}
    missing_values = {name: missing(value) for name, value in suspects.items()}
    missing_values |= {} if undecided is None else {"subset": undecided}
    missing_values = {name: absent for name, absent in missing_values.items() if absent.any()}
    for name, value in suspects.items():
        if name not in may_be_infinite and not isinstance(value, Factor):
            _check_finite(name, value, list(missing_values.values()), table, chosen)
    return missing_values


def _check_finite(
    name: str, value: Value, missing_values: list[Flags], table: Table, chosen: Integers | None
) -> None:
    infinite = np.isinf(numbers(value))
    if infinite.any():
        incomplete = np.logical_or.reduce(missing_values).astype(bool)
        rows = np.flatnonzero(np.atleast_2d(infinite).any(axis=0) & ~incomplete)
        if len(rows):
            row = table.index[int(rows[0] if chosen is None else chosen[rows[0]])]
            raise DataError(
                f"{name} is infinite in row {row}. Drop that row, or change the formula."
            )


def missing_counts(missing_values: Mapping[str, Flags]) -> dict[str, int]:
    return {name: int(absent.sum()) for name, absent in missing_values.items()}


def listed(counts: Mapping[str, int], rows: int = 0) -> str:
    worst = sorted(counts, key=lambda name: -counts[name])[:10]
    total = f" of {rows:,}" if rows else ""
    return ", ".join(f"{name} ({counts[name]:,}{total} rows)" for name in worst) or "the subset"
