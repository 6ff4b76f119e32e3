"""Reading rows from whichever kind of data the user gave."""

from collections.abc import Callable, Mapping, Sized
from typing import Any, TypeVar

import pandas as pd

from linmod.data import Table, Variables, as_table
from linmod.formula import Arguments, Design, evaluate_frame, read_terms
from linmod.language import Evaluator, Formula, NewDataEvaluator, Node, TransformState
from linmod.rows.interface import Rows
from linmod.rows.memory import read_table
from linmod.rows.partition import Partition

Result = TypeVar("Result")


def read_rows(
    formula: Formula,
    data: object,
    arguments: Arguments,
    scope: Variables,
    state: TransformState | None = None,
) -> Rows:
    """A model's rows, with the design that they teach."""
    if is_partitioned(data):
        from linmod.rows.partitioned import read_partitions

        return read_partitions(formula, data, arguments, scope, state or TransformState())
    table = Table(data).frozen()
    terms = read_terms(formula, table.keys if table.given else None)
    return read_table(terms, arguments, Evaluator(table, scope, state))


def map_new_data(
    function: Callable[[object], Result], data: object, weights: object = None
) -> Result:
    """A per-row result on new data. On a Dask frame it is lazy, and the weights go by row."""
    if is_partitioned(data):
        from linmod.rows.partitioned import map_partitions

        return map_partitions(function, data, weights)
    return function(data if isinstance(data, pd.Series) else as_table(data))


def is_partitioned(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def new_partition(
    design: Design, state: TransformState, data: object, offset: Node | None
) -> Partition:
    """New data under a fit's design, with no response. Rows that lack a predictor are left out."""
    table = Table(_recycled(dict(data)) if isinstance(data, Mapping | pd.Series) else data)
    if table.size is None and table.keys and not (design.shapes or design.terms.offsets):
        first = next(iter(table.keys))  # No variable would tell the number of rows.
        table.check_length(first, table.column(first))
    evaluator = NewDataEvaluator(table, state)
    frame = evaluate_frame(design.terms, evaluator, {"offset": offset}, "exclude", predicting=True)
    return Partition(design, design.conform(frame))


def _recycled(columns: dict[Any, object]) -> dict[Any, object]:
    """A single value serves every row, as in R's `data.frame`."""
    single = [name for name, column in columns.items() if pd.api.types.is_scalar(column)]
    sizes = [len(x) for name, x in columns.items() if name not in single and isinstance(x, Sized)]
    return columns | {name: [columns[name]] * max(sizes, default=1) for name in single}
