"""Evaluating a fit's expressions on new rows, with what the fit learnt from its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from linmod.data import (
    SECONDS_A_DAY,
    Duration,
    Factor,
    Logical,
    Matrix,
    Table,
    Times,
    Value,
    as_factor,
    kind,
    length,
    missing,
    numbers,
)
from linmod.errors import DataError, did_you_mean
from linmod.language.evaluate import Evaluator
from linmod.language.functions.conversions import as_date
from linmod.language.state import Key, TransformState
from linmod.language.statistics import Statistic, other_rows
from linmod.language.syntax import Call, Chain, Name, Node
from linmod.language.user_functions import Sample, check_row_by_row

Result = TypeVar("Result")


class NewDataEvaluator(Evaluator):
    """Takes every per-row variable from the new data, and all else from the transform state."""

    def __init__(self, table: Table, state: TransformState) -> None:
        super().__init__(table, {}, state)

    def can_evaluate(self, node: Node) -> bool:
        """Whether the new data has every per-row variable of an expression."""
        return self.state.inputs_of([node]).keys() <= self.table.keys.keys()

    def look_up(self, name: str, node: Name | Chain) -> Value:
        if name not in self.state.inputs:
            return self.outside(name, node)
        if name not in self.table.keys:
            advice = did_you_mean(name, self.table.keys)
            if isinstance(node, Chain):
                advice = "Fit the model with data= and plain column names."
            raise DataError(f"The new data has no column {name!r}, which the model uses. {advice}")
        return same_kind(name, self.table.column(name), self.state.inputs[name])

    def learn(self, key: Key, statistic: Statistic[Result], *data: object) -> Result:
        if statistic.__name__ == other_rows.__name__:
            raise DataError("it depends on the other rows, so make it a column of the data")
        return statistic(*data)

    def check_own(self, node: Call, function: Callable[..., Any], sample: Sample | None) -> None:
        fitted = self.state.learnt.get((node.text, "sample", 0))
        check_row_by_row(node, function, [fitted, sample], "to new rows")


def same_kind(name: str, value: Value, fitted: Value) -> Value:
    """A new column as the kind of value that the fit had under its name."""
    if isinstance(fitted, Times) and isinstance(value, Times) and value.unit == fitted.unit:
        if bool(value.zone) != bool(fitted.zone):
            raise DataError(f"{name!r} must have a time zone if and only if it had one in the fit.")
        return replace(value, zone=fitted.zone)
    if kind(value) == kind(fitted):
        both = isinstance(value, Matrix) and isinstance(fitted, Matrix)
        return _same_order(value, fitted) if both else value  # type: ignore[arg-type]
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


def _same_order(value: Matrix, fitted: Matrix) -> Value:
    if not (value.names and fitted.names) or value.names == fitted.names:
        return value
    raise DataError(f"The new columns {value.names} are not the fit's {fitted.names}.")
