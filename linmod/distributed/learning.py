"""Learning from all partitions what the transforms of a formula need, in few passes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from linmod.distributed.summaries import mergeable
from linmod.distributed.tasks import each_partition, run
from linmod.errors import DataError
from linmod.formula.evaluate import Evaluator
from linmod.formula.foreign import Sample, check_row_by_row
from linmod.formula.learnt import Statistic, levels_of
from linmod.formula.memory import Memory
from linmod.formula.registry import FUNCTIONS
from linmod.formula.source import Table
from linmod.formula.syntax import Call, Chain, Name, Node, children, is_chain, names_in
from linmod.formula.values import Value, as_factor, length
from linmod.model.scope import mentioned

Key = tuple[str, str, int]


class _NotYetKnown(Exception):
    """An expression needs a statistic that the pass under way will give."""


class OnPartition(Evaluator):
    """Evaluates on one partition. For a statistic not yet known, it notes a summary and stops."""

    def __init__(self, rows: pd.DataFrame, scope: Mapping[str, Any], memory: Memory) -> None:
        super().__init__(Table(rows), scope, memory.copy())
        self.summaries: dict[Key, tuple[Statistic[Any], Any]] = {}
        self.waiting: set[str] = set()
        self.summarising = False

    def learn(self, key: Key, statistic: Statistic[Any], *data: Any) -> Any:
        if key not in self.summaries:
            self.summaries[key] = statistic, mergeable(statistic).summarise(*data)
        raise _NotYetKnown

    def look_up(self, name: str, node: Name | Chain) -> Value:
        value = super().look_up(name, node)
        if name not in self.table.keys and self.by_row and length(value) != 1:
            raise DataError(f"With a Dask frame, {name} must be one of its columns.")
        if name in self.table.keys and not (self.by_row or self.summarising):
            raise DataError(
                f"With a Dask frame, the column {name} cannot serve as a set of values."
            )
        return value

    def call(self, node: Call) -> Value:
        function = FUNCTIONS.get(node.function.rpartition(":")[2])
        before = self.summarising
        self.summarising |= function is not None and function.summary
        try:
            return super().call(node)
        finally:
            self.summarising = before

    def check_own(self, node: Call, function: Callable[..., Any], sample: Sample | None) -> None:
        check_row_by_row(node, function, [sample], "one partition at a time")

    def survey(self, node: Node) -> None:
        """Evaluate every part of an expression that can be, so that one pass learns the most."""
        try:
            with np.errstate(all="ignore"):
                self.value(node)
        except _NotYetKnown:
            self.waiting.update(names_in(node))
            for part in self.beside(node):
                with suppress(DataError):  # Out of its place, an option may make no sense.
                    self.survey(part)

    def beside(self, node: Node) -> list[Node]:
        parts = [] if is_chain(node, "$") else children(node)
        return [part for part in parts if set(names_in(part)) & self.table.keys.keys()]


def learn(data: Any, nodes: Sequence[Node], scope: Mapping[str, Any], memory: Memory) -> Memory:
    """Fill a copy of `memory`. Each pass reads only the columns that it learns from."""
    memory = memory.copy()
    _note_known_categories(data._meta, nodes, memory)
    while True:
        # A dry run on no rows shows what is still wanted, and takes the scope's values.
        dry = OnPartition(data._meta, scope, memory)
        for node in nodes:
            dry.survey(node)
        memory = dry.memory
        if not dry.summaries:
            return memory
        columns = [key for key in data.columns if str(key) in dry.waiting]
        pending = [node for node in nodes if set(names_in(node)) <= dry.waiting]
        remembered = {
            name: x
            for name, x in mentioned(pending, scope).items()
            if name not in dry.table.keys or callable(x)
        }
        found = run(each_partition(partial(_survey, pending, remembered, memory), data[columns]))
        for key, (statistic, _) in dry.summaries.items():
            parts = [summaries[key] for summaries in found if key in summaries]
            try:
                memory.statistics[key] = mergeable(statistic).merge(parts)
            except DataError as error:
                raise DataError(f"Cannot evaluate {key[0]}: {str(error).rstrip('.')}.") from None


def _survey(
    nodes: Sequence[Node], scope: Mapping[str, Any], memory: Memory, rows: pd.DataFrame
) -> dict[Key, Any]:
    evaluator = OnPartition(rows, scope, memory)
    for node in nodes:
        evaluator.survey(node)
    return {key: summary for key, (_, summary) in evaluator.summaries.items()}


def _note_known_categories(meta: pd.DataFrame, nodes: Sequence[Node], memory: Memory) -> None:
    """Categories that Dask already knows need no pass."""
    from dask.dataframe.utils import has_known_categories

    table = Table(meta)
    for name in table.keys.keys() & set(names_in(*nodes)):
        column = meta.iloc[:, table.keys[name]]
        if isinstance(column.dtype, pd.CategoricalDtype) and has_known_categories(column):  # type: ignore[no-untyped-call]
            levels = levels_of(as_factor(table.column(name)))
            memory.statistics[Name(name).text, levels_of.__name__, 0] = levels
