"""A model's rows: in memory, or behind the same few methods in many partitions."""

from collections.abc import Callable, Collection, Mapping, Sized
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import DataError, did_you_mean, warn
from linmod.formula.current import with_current_columns
from linmod.formula.design import Design, learn_design
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import Frame
from linmod.formula.framing import evaluate_frame
from linmod.formula.gaps import no_rows_error
from linmod.formula.levels import drop_unused_levels, level_counts
from linmod.formula.memory import Memory
from linmod.formula.newdata import NewRows
from linmod.formula.source import Table
from linmod.formula.syntax import names_in
from linmod.formula.terms import Terms
from linmod.formula.values import Factor
from linmod.linalg.triangle import Triangle
from linmod.model.arguments import Arguments
from linmod.model.blocks import RowBlocks

Result = TypeVar("Result")


class Tally(NamedTuple):
    """What a fit needs to know of its rows, besides their factor."""

    rows: int
    observations: int  # The rows whose weight is not zero.
    omitted: int
    least_weight: float = 1.0
    greatest_weight: float = 1.0


class Partitioned(Protocol):
    """Rows that may be spread over many partitions. `Rows` is the case of one."""

    @property
    def design(self) -> Design: ...

    @property
    def frame(self) -> Frame:
        """The model frame. It holds no rows unless they are in memory."""

    def factor(self) -> tuple[Triangle, Tally]:
        """The triangular factor of `[X y]`."""

    def count(self) -> int:
        """The number of rows."""

    def gather(self, function: Callable[["Rows"], Result]) -> list[Result]:
        """A small result from each partition."""

    def each(self, function: Callable[["Rows"], Any]) -> Any:
        """A Series or frame from each partition, joined as one."""

    def quartiles(self, function: Callable[["Rows"], Floats]) -> Floats:
        """The minimum, quartiles and maximum of numbers from all the partitions."""

    def with_terms(
        self, terms: Terms, arguments: Arguments, scope: Mapping[str, Any], memory: Memory
    ) -> "Partitioned":
        """The same data under another formula, or other arguments."""

    def changed(self, change: Callable[["Rows"], "Rows"]) -> "Partitioned":
        """The rows after a change to each partition's design or frame."""

    def also_reading(self, names: list[str], namesake: object) -> "Partitioned":
        """The rows with more of the data's columns at hand, as they now stand."""

    def columns(self) -> Collection[str]:
        """The names of the data's columns."""


class Rows(RowBlocks):
    """Rows in memory."""

    def factor(self) -> tuple[Triangle, Tally]:
        return self.triangle(), self.tally()

    def tally(self) -> Tally:
        size, weights = self.size, self.weights
        if weights is None:
            return Tally(size, size, self.frame.omitted)
        extremes = float(weights.min(initial=np.inf)), float(weights.max(initial=0))
        return Tally(size, int(np.count_nonzero(weights)), self.frame.omitted, *extremes)

    def count(self) -> int:
        return self.size

    def gather(self, function: Callable[["Rows"], Result]) -> list[Result]:
        return [self.each(function)]

    def each(self, function: Callable[["Rows"], Any]) -> Any:
        self.frame.table.check_unchanged()
        return function(self)

    def quartiles(self, function: Callable[["Rows"], Floats]) -> Floats:
        ordered = np.sort(self.each(function))
        return interpolate(ordered[quartile_ranks(len(ordered))], len(ordered))

    def with_terms(
        self, terms: Terms, arguments: Arguments, scope: Mapping[str, Any], memory: Memory
    ) -> "Rows":
        nodes = [*terms.variables, *arguments.expressions()]
        table = with_current_columns(self.frame.table, names_in(*nodes), arguments.namesake(scope))
        return read_rows(terms, arguments, Evaluator(table, scope, memory.restricted_to(nodes)))

    def changed(self, change: Callable[["Rows"], "Rows"]) -> "Rows":
        return change(self)

    def also_reading(self, names: list[str], namesake: object) -> "Rows":
        old = self.frame.table
        table = with_current_columns(old, [*old.values, *names], namesake)
        return Rows(self.design, replace(self.frame, table=table))

    def columns(self) -> Collection[str]:
        return self.frame.table.keys


def quartile_ranks(size: int) -> Integers:
    """Which order statistics, from 0, lie just below and just above each quartile."""
    places = np.arange(5) * (size - 1) / 4
    return np.array([np.floor(places), np.ceil(places)], dtype=np.intp)


def interpolate(neighbours: Floats, size: int) -> Floats:
    """R's default quantiles (type 7), from the order statistics at `quartile_ranks`."""
    share = np.arange(5) * (size - 1) / 4 % 1
    return np.asarray((1 - share) * neighbours[0] + share * neighbours[1])


def read_rows(terms: Terms, arguments: Arguments, evaluator: Evaluator) -> Rows:
    """Evaluate a formula on its data, and learn the design."""
    frame = evaluate_frame(terms, evaluator, arguments.extras, arguments.na_action)
    if not frame.size:
        raise no_rows_error(frame.gap_counts(), frame.omitted, "subset" in arguments.extras)
    return designed(frame, level_counts(frame), arguments)


def designed(frame: Frame, counts: Mapping[int, Integers], arguments: Arguments) -> Rows:
    frame = drop_unused_levels(frame, counts)
    return Rows(learn_design(frame, arguments.contrasts), frame)


def check_contrasts(frame: Frame, arguments: Arguments) -> None:
    """Contrasts for something that is not a factor of the model would be lost in silence."""
    for name in arguments.contrasts:
        pairs = zip(frame.terms.names, frame.values, strict=True)
        factors = [known for known, value in pairs if isinstance(value, Factor)]
        if name in frame.table.keys and name not in frame.memory.inputs:
            warn(f"variable {name!r} is absent, its contrast will be ignored")
        elif name not in factors:
            raise DataError(
                f"There are contrasts for {name!r}, which is not a factor of the model. "
                + did_you_mean(name, factors)
            )


def new_rows(model: Partitioned, data: Any, extras: Mapping[str, Any]) -> Rows:
    """New data under a fit's design, with no response. Rows that lack a predictor are left out."""
    table = Table(_recycled(dict(data)) if isinstance(data, Mapping | pd.Series) else data)
    if (
        table.size is None
        and table.keys
        and not (model.design.shapes or model.design.terms.offsets)
    ):
        first = next(iter(table.keys))
        table.check_length(first, table.column(first))
    evaluator = NewRows(table, model.frame.memory)
    frame = evaluate_frame(model.design.terms, evaluator, extras, "exclude", predicting=True)
    return Rows(model.design, model.design.conform(frame))


def _recycled(columns: dict[Any, Any]) -> dict[Any, Any]:
    """A single value serves every row, as in R's `data.frame`."""
    single = [name for name, column in columns.items() if pd.api.types.is_scalar(column)]
    rows = max(
        (len(x) for name, x in columns.items() if name not in single and isinstance(x, Sized)),
        default=1,
    )
    return columns | {name: [columns[name]] * rows for name in single}
