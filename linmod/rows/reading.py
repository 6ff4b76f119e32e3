"""What a model can ask of its rows, and reading them from whichever kind of data was given."""

from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from typing import Literal, Protocol

import pandas as pd

from linmod.arrays import Floats
from linmod.data import Table, Variables, as_table
from linmod.formula import Arguments, Design, Frame, Terms, evaluate_frame, read_terms
from linmod.language import Evaluator, Formula, NewDataEvaluator, Node, TransformState
from linmod.linalg import Triangle
from linmod.rows.memory import read_table
from linmod.rows.partition import Partition, Tally
lazy from linmod.rows.partitioned.frames import map_partitions, read_partitions

Unseen = Literal["error", "nan"]


class Rows(Protocol):
    """A model's rows, in one partition in memory or in many."""

    @property
    def design(self) -> Design: ...

    @property
    def arguments(self) -> Arguments: ...

    @property
    def frame(self) -> Frame:
        """The model frame. It shows each variable's kind, but may hold no rows."""

    @property
    def tally(self) -> Tally: ...

    @property
    def resident(self) -> Partition | None:
        """All the rows, if they are in memory. `in_memory` also checks that they are unchanged."""

    def in_memory(self) -> Partition:
        """All the rows, or an error that says why they are not at hand."""

    def column_names(self) -> Collection[str]: ...

    def triangle(self) -> Triangle:
        """The triangle of the weighted `[X y]`."""

    def total[Result](
        self, function: Callable[[Partition], Result], add: Callable[[list[Result]], Result]
    ) -> Result:
        """The sum of a result from each partition, for a fit: it trusts rows in memory."""

    def collect[Result](self, function: Callable[[Partition], Result]) -> list[Result]:
        """A small result from each partition."""

    def map[Result](self, function: Callable[[Partition], Result]) -> Result:
        """A Series or frame from each partition, joined as one. From many, it is lazy."""

    def quartiles(self, function: Callable[[Partition], Floats]) -> Floats:
        """The minimum, quartiles and maximum of all the rows' numbers, which it may reorder."""

    def reread(
        self, terms: Terms, arguments: Arguments, scope: Variables, state: TransformState
    ) -> Rows:
        """The same data under another formula, or other arguments."""

    def changed(self, change: Callable[[Partition], Partition]) -> Rows:
        """The rows after a change to each partition's design or frame."""

    def counted(self, tally: Tally) -> Rows:
        """The rows with their new tally, after a change that left some out."""

    def also_reading(self, argument: str, given: Sequence[object], scope: Variables) -> Rows:
        """The rows with the columns that an argument's expressions name, as they now stand."""


def read_rows(
    formula: Formula,
    data: object,
    arguments: Arguments,
    scope: Variables,
    state: TransformState | None = None,
) -> Rows:
    """A model's rows, with the design learnt from them."""
    if is_partitioned(data):
        return read_partitions(formula, data, arguments, scope, state or TransformState())
    table = Table(data).frozen()
    terms = read_terms(formula, table.keys if table.given else None)
    return read_table(terms, arguments, Evaluator(table, scope, state))


def map_new_data[Result](
    function: Callable[[object], Result], data: object, weights: object = None
) -> Result:
    """A per-row result on new data. On a Dask frame it is lazy, and the weights go by row."""
    if is_partitioned(data):
        return map_partitions(function, data, weights)
    return function(data if isinstance(data, pd.Series) else as_table(data))


def is_partitioned(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def new_partition(
    design: Design, state: TransformState, data: object, offset: Node | None, unseen: Unseen
) -> Partition:
    """New data under a fit's design, with no response. Rows that lack a predictor are left out."""
    table = Table(_recycled(dict(data)) if isinstance(data, Mapping | pd.Series) else data)
    if table.size is None and table.keys and not (design.shapes or design.terms.offsets):
        first = next(iter(table.keys))  # No variable would tell the number of rows.
        table.check_length(first, table.column(first))
    evaluator = NewDataEvaluator(table, state)
    frame = evaluate_frame(design.terms, evaluator, {"offset": offset}, "exclude", predicting=True)
    if unseen == "nan":
        frame = design.seen(frame)
    return Partition(design, design.conform(frame, frame.rows if unseen == "nan" else None))


def _recycled(columns: dict[str, object]) -> dict[str, object]:
    """A single value serves every row, as in R's `data.frame`."""
    single = [name for name, column in columns.items() if pd.api.types.is_scalar(column)]
    sizes = [len(x) for name, x in columns.items() if name not in single and isinstance(x, Sized)]
    return columns | {name: [columns[name]] * max(sizes, default=1) for name in single}
