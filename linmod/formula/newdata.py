"""Evaluating a fit's expressions on new rows, with what the fit learnt from its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.errors import DataError, did_you_mean
from linmod.formula.arithmetic import as_date
from linmod.formula.evaluate import Evaluator
from linmod.formula.foreign import Sample, check_row_by_row
from linmod.formula.learnt import Statistic
from linmod.formula.memory import Memory
from linmod.formula.source import Table
from linmod.formula.summaries import other_rows
from linmod.formula.syntax import Call, Chain, Name, Node, walk
from linmod.formula.values import (
    SECONDS_A_DAY,
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    kind,
    length,
    missing,
    numbers,
)


class NewRows(Evaluator):
    """Takes every per-row variable from the new data, and all else from the fit's memory."""

    def __init__(self, table: Table, memory: Memory) -> None:
        super().__init__(table, {}, memory.without_columns())

    def can_evaluate(self, node: Node) -> bool:
        """Whether the new data has every per-row variable of an expression."""
        used = [getattr(part, "name", part.text) for part in walk(node)]
        return all(name in self.table.keys for name in used if name in self.memory.inputs)

    def look_up(self, name: str, node: Name | Chain) -> Value:
        if name not in self.memory.inputs:
            return self.outside(name, node)
        if name not in self.table.keys:
            advice = did_you_mean(name, self.table.keys)
            if isinstance(node, Chain):
                advice = "Fit the model with data= and plain column names."
            raise DataError(f"The new data has no column {name!r}, which the model uses. {advice}")
        return same_kind(name, self.table.column(name), self.memory.inputs[name])

    def learn(self, key: tuple[str, str, int], statistic: Statistic[Any], *data: Any) -> Any:
        if statistic is other_rows:
            raise DataError("it depends on the other rows, so make it a column of the data")
        return statistic(*data)

    def check_own(self, node: Call, function: Callable[..., Any], sample: Sample | None) -> None:
        fitted = self.memory.statistics.get((node.text, "sample", 0))
        check_row_by_row(node, function, [fitted, sample], "to new rows")


def same_kind(name: str, value: Value, fitted: Value) -> Value:
    """A new column as the kind of value that the fit had under its name."""
    if isinstance(fitted, Times) and isinstance(value, Times) and value.unit == fitted.unit:
        if bool(value.zone) != bool(fitted.zone):
            raise DataError(f"{name!r} must have a time zone if and only if it had one in the fit.")
        return replace(value, zone=fitted.zone)
    if kind(value) == kind(fitted):
        return _same_order(value, fitted) if isinstance(fitted, Matrix) else value
    if missing(value).all() and not isinstance(fitted, Matrix):
        blank = np.full(length(value), np.nan)
        if isinstance(fitted, Factor):
            return replace(fitted, codes=np.full(length(value), -1))
        return blank if isinstance(fitted, np.ndarray) else replace(fitted, values=blank)
    if isinstance(fitted, Factor):  # Categories that are numbers or truths may come as such.
        truths = isinstance(value, Logical) and set(fitted.levels) <= {"FALSE", "TRUE"}
        if truths or (fitted.origin == "numbers" and isinstance(value, np.ndarray)):
            return as_factor(value)
    if isinstance(fitted, Times) and isinstance(value, Times) and not (fitted.zone or value.zone):
        if fitted.unit == "seconds":
            return Times(value.values * SECONDS_A_DAY, "seconds")
        if not np.nansum(numbers(value) % SECONDS_A_DAY):
            return as_date(value)
    advice = ' State their unit: pd.to_timedelta(x, unit="D").' * isinstance(fitted, Duration)
    raise DataError(
        f"{name!r} held {kind(fitted)} in the fit, but holds {kind(value)} here.{advice}"
    )


def _same_order(value: Any, fitted: Matrix) -> Value:
    if not (value.names and fitted.names) or value.names == fitted.names:
        return value  # type: ignore[no-any-return]
    raise DataError(f"The new columns {value.names} are not the fit's {fitted.names}.")
