"""Learning from all partitions what the transforms of a formula need, in few passes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask.dataframe import DataFrame as DaskFrame
from dask.dataframe.utils import has_known_categories

from linmod.data import Table, Value, Variables, as_factor, length
from linmod.errors import DataError
from linmod.language import (
    MERGEABLE,
    Call,
    Evaluator,
    Key,
    Mergeable,
    Name,
    Node,
    Sample,
    TransformState,
    Use,
    check_row_by_row,
    levels_of,
    mentioned,
    names_in,
    quantile_knots,
)
from linmod.rows.partitioned.tasks import each_partition, no_rows, run


class _NotYetKnown(Exception):
    """An expression needs a statistic that the pass under way will give."""


class PartitionEvaluator(Evaluator):
    """Evaluates on one partition. For a statistic not yet known, it notes a summary and stops."""

    def __init__(self, rows: pd.DataFrame, scope: Variables, state: TransformState) -> None:
        super().__init__(Table(rows), scope, state)
        self.summaries: dict[Key, tuple[Callable[..., object], Any]] = {}
        self.waiting: set[str] = set()

    def learn[Result](self, key: Key, statistic: Callable[..., Result], *data: object) -> Result:
        if key not in self.summaries:
            self.summaries[key] = statistic, _mergeable(statistic).summarise(*data)
        raise _NotYetKnown

    def look_up(self, name: str, node: Node) -> Value:
        value = super().look_up(name, node)
        if name not in self.table.keys and self.use is Use.ROWS and length(value) != 1:
            raise DataError(f"With a Dask frame, {name} must be one of its columns.")
        if name in self.table.keys and self.use is Use.OPTION:
            raise DataError(
                f"With a Dask frame, the column {name} cannot serve as a set of values."
            )
        return value

    def check_own(self, node: Call, function: Callable[..., object], sample: Sample | None) -> None:
        check_row_by_row(node, function, [sample], "one partition at a time")

    def survey(self, node: Node) -> None:
        """Evaluate every part of an expression that can be, so that one pass learns the most."""
        try:
            with np.errstate(all="ignore"):
                self.value(node)
        except _NotYetKnown:
            self.waiting.update(names_in(node))
            for part in () if self.state.is_variable(node) else node.children:
                if set(names_in(part)) & self.table.keys.keys():
                    with suppress(DataError):  # An option may make no sense outside its call.
                        self.survey(part)


def learn(
    data: DaskFrame, nodes: Sequence[Node], scope: Variables, state: TransformState
) -> TransformState:
    """Fill in a copy of the state. Each pass reads only the columns that it learns from."""
    state = state.copy()
    _note_known_categories(no_rows(data), nodes, state)
    while True:
        # A dry run on no rows shows what is still wanted, and takes the scope's values.
        dry = PartitionEvaluator(no_rows(data), scope, state)
        for node in nodes:
            dry.survey(node)
        state = dry.state
        if not dry.summaries:
            return state
        columns = [key for key in data.columns if str(key) in dry.waiting]
        pending = [node for node in nodes if set(names_in(node)) <= dry.waiting]
        named = mentioned(pending, scope).items()
        remembered = {name: x for name, x in named if name not in dry.table.keys or callable(x)}
        found = run(each_partition(partial(_survey, pending, remembered, state), data[columns]))
        for key, (statistic, _) in dry.summaries.items():
            parts = [summaries[key] for summaries in found if key in summaries]
            try:
                state.learnt[key] = _mergeable(statistic).merge(parts)
            except DataError as error:
                raise DataError(f"Cannot evaluate {key[0]}: {str(error).rstrip('.')}.") from None


def _survey(
    nodes: Sequence[Node], scope: Variables, state: TransformState, rows: pd.DataFrame
) -> dict[Key, Any]:
    evaluator = PartitionEvaluator(rows, scope, state)
    for node in nodes:
        evaluator.survey(node)
    return {key: summary for key, (_, summary) in evaluator.summaries.items()}


def _note_known_categories(
    meta: pd.DataFrame, nodes: Sequence[Node], state: TransformState
) -> None:
    """Categories that Dask already knows need no pass."""
    table = Table(meta)
    for name in table.keys.keys() & set(names_in(*nodes)):
        column = meta.iloc[:, table.keys[name]]
        if isinstance(column.dtype, pd.CategoricalDtype) and has_known_categories(column):
            levels = levels_of(as_factor(table.column(name)))
            state.learnt[Name(name).text, levels_of.__name__, 0] = levels


def _mergeable(statistic: Callable[..., object]) -> Mergeable:
    if statistic in MERGEABLE:
        return MERGEABLE[statistic]
    way_out = "Work it out first, and put the number in the formula or the column in the frame"
    if statistic is quantile_knots:
        way_out = "Give the knots, as in knots = c(10, 20)"
    raise DataError(f"it cannot be learnt exactly from the partitions of a Dask frame. {way_out}")
