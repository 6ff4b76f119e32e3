"""A model's rows as the partitions of a Dask frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from dask.dataframe import DataFrame as DaskFrame
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import Factor, Logical, Table, Variables
from linmod.errors import DataError, LinmodError
from linmod.formula import MAX_COLUMNS, Arguments, Design, Frame, Terms, learn_design, read_terms
from linmod.language import Formula, Node, TransformState, is_row_by_row, names_in
from linmod.linalg import Triangle, alone
from linmod.rows.partition import Partition, Tally
from linmod.rows.partitioned import tasks
from linmod.rows.partitioned.learning import PartitionEvaluator, learn
from linmod.rows.partitioned.quartiles import Sample, exact_quartiles
from linmod.rows.partitioned.reader import Census, Reader, check_unchanged
from linmod.rows.partitioned.tasks import each_partition, in_a_tree, run

# Up to this many columns, find the triangle with every level before knowing that all are used.
_HOPEFUL_WIDTH = MAX_COLUMNS // 5


@dataclass(frozen=True, eq=False)
class DaskRows:
    """See `Rows` for what the methods do."""

    data: DaskFrame  # As it stood at the fit.
    live: DaskFrame  # The user's own collection, which may have been given other columns since.
    used: DaskFrame  # Only the columns that are read, so that Parquet files give no others.
    reader: Reader
    empty: Partition
    census: Census
    resident = None

    @property
    def design(self) -> Design:
        return self.empty.design

    @property
    def arguments(self) -> Arguments:
        return self.reader.arguments

    @property
    def frame(self) -> Frame:
        return self.empty.frame

    @property
    def tally(self) -> Tally:
        return self.census.tally

    def __getstate__(self) -> dict[str, object]:
        """A projection still holds the whole frame, but its tasks hold only their columns."""
        frames = dict.fromkeys(["data", "live", "used"], tasks.only_tasks(self.used))
        return vars(self) | frames | {"census": self.census._replace(sample=Sample((), 0))}

    def in_memory(self) -> Partition:
        raise LinmodError(
            "This needs all the rows in memory, and the fit's are in a Dask frame. "
            "Fit the model to a sample, such as data.sample(frac=0.01).compute()."
        )

    def column_names(self) -> list[str]:
        return list(map(str, self.data.columns))

    def triangle(self) -> Triangle:
        if self.census.triangle:
            return self.census.triangle
        census = _take_census(self.used, self.reader)
        self.check(census.signatures)
        return cast(Triangle, census.triangle)

    def check(self, signatures: ArrayLike) -> None:
        check_unchanged(self.census.signatures.sum(axis=0), np.asarray(signatures).sum(axis=0))

    def total[Result](
        self, function: Callable[[Partition], Result], add: Callable[[list[Result]], Result]
    ) -> Result:
        def add_both(parts: list[tuple[Result, Floats]]) -> tuple[Result, Floats]:
            return add([result for result, _ in parts]), np.sum([x for _, x in parts], axis=0)

        parts = each_partition(partial(self.reader.apply, function), self.used)
        result, signature = run([in_a_tree(add_both, parts)])[0]
        self.check([signature])
        return cast(Result, result)

    def collect[Result](self, function: Callable[[Partition], Result]) -> list[Result]:
        parts = tasks.run(tasks.each_partition(partial(self.reader.apply, function), self.used))
        self.check([found for _, found in parts])
        return [result for result, _ in parts]

    def map[Result](self, function: Callable[[Partition], Result]) -> Result:
        task = partial(alone, self.reader.apply_checked, function, self.census.signatures)
        return cast(Result, tasks.lazily(task, self.used))

    def quartiles(self, function: Callable[[Partition], Floats]) -> Floats:
        sample = self.census.sample.parts or _take_census(self.used, self.reader).sample.parts
        values = np.concatenate([function(self.reader.partition(part)) for part in sample])
        return exact_quartiles(lambda use: self.collect(lambda rows: use(function(rows))), values)

    def reread(
        self, terms: Terms, arguments: Arguments, scope: Variables, state: TransformState
    ) -> DaskRows:
        nodes = [*terms.variables, *arguments.expressions()]
        data = self.current(names_in(*nodes), scope)
        rows = _read(terms, data, arguments, scope, state.restricted_to(nodes), self.reader.watched)
        # The transforms keep what they learnt, which is right only if the data are unchanged.
        self.check(rows.census.earlier_signatures)
        return replace(rows, live=self.live)

    def current(self, names: list[str], scope: Variables) -> DaskFrame:
        """The frame from which to read these columns: as it now stands, if it has the same rows."""
        watched, unread = set(self.reader.watched), set(names) - set(self.reader.watched)
        for data in (self.arguments.namesake(scope), self.live):
            if (
                unread
                and isinstance(data, DaskFrame)
                and tasks.same_columns(data, self.data, watched)
            ):
                return tasks.snapshot(data)
        for name in unread.intersection(map(str, self.live.columns)):
            if not tasks.same_columns(self.live, self.data, {name}):
                raise DataError(
                    f"The frame has changed since the fit, in {name!r} and in columns that the "
                    "fit uses. Fit the model again, as with update(data=)."
                )
        return self.data

    def changed(self, change: Callable[[Partition], Partition]) -> DaskRows:
        reader = replace(self.reader, changes=(*self.reader.changes, change))
        census = self.census._replace(triangle=None)
        return replace(self, reader=reader, empty=change(self.empty), census=census)

    def counted(self, tally: Tally) -> DaskRows:
        return replace(self, census=self.census._replace(tally=tally))

    def also_reading(self, argument: str, given: Sequence[object], scope: Variables) -> DaskRows:
        names = names_in(*_row_by_row(argument, given))
        data = self.current(names, scope)
        for name in set(names).difference(map(str, data.columns)):
            if name not in scope or np.ndim(scope[name]):  # type: ignore[arg-type]
                raise Table(tasks.no_rows(data)).not_found(name, {})
        return replace(self, used=tasks.project(data, {*self.reader.watched, *names}))


def read_partitions(
    formula: Formula, data: object, arguments: Arguments, scope: Variables, state: TransformState
) -> DaskRows:
    if not isinstance(data, DaskFrame):
        raise DataError(f"Of Dask's collections the data must be a frame, not a {type(data)}.")
    return _read(read_terms(formula, map(str, data.columns)), data, arguments, scope, state)


def map_partitions[Result](
    function: Callable[[object], Result], data: object, weights: object
) -> Result:
    _row_by_row("weights", [weights])
    return tasks.lazily(function, cast(DaskFrame, data))


def _row_by_row(argument: str, given: Sequence[object]) -> list[Node]:
    """The expressions. Each partition works them out alone, so they cannot need other rows."""
    nodes = [each for each in given if isinstance(each, Node)]
    is_array = any(not isinstance(each, Node | int | float | None) for each in given)
    if is_array or not all(map(is_row_by_row, nodes)):
        raise DataError(
            f"With a Dask frame, {argument} must name its columns, or be arithmetic on its columns."
        )
    return nodes


def _read(
    terms: Terms,
    live: DaskFrame,
    arguments: Arguments,
    scope: Variables,
    state: TransformState,
    earlier: tuple[str, ...] = (),
) -> DaskRows:
    """Learn the design from all partitions, with the triangle in the same pass if it can be."""
    for name, given in arguments.extras.items():
        if not isinstance(given, Node):
            raise DataError(f'With a Dask frame, {name} must be an expression, such as "w".')
    data, nodes = tasks.snapshot(live), [*terms.variables, *arguments.expressions()]
    watched = tuple(sorted(set(names_in(*nodes)).intersection(map(str, data.columns))))
    columns = {terms.variables[at] for at in terms.identifiers if terms.names[at] in watched}
    state = learn(data, [node for node in nodes if node not in columns], scope, state)
    reader = Reader(terms, arguments, state, watched)
    _check_subset(reader, tasks.no_rows(data))
    blank = reader.frame(tasks.no_rows(data))
    hopeful = replace(reader, design=_hopeful_design(blank, arguments), earlier=earlier)
    used = tasks.project(data, watched)
    source = used if {*earlier} <= {*watched} else tasks.project(data, watched + earlier)
    census = _take_census(source, hopeful)
    if not census.tally.rows:
        raise arguments.no_rows_error(census.missing_values, census.tally.omitted)
    blank = blank.drop_unused_levels(census.counts)
    empty = Partition(learn_design(blank, arguments.contrasts), blank)
    if census.triangle and len(census.triangle.r) != len(empty.design.names) + empty.responses:
        census = census._replace(triangle=None)  # Some level had no rows after all.
    return DaskRows(data, live, used, replace(reader, design=empty.design), empty, census)


def _hopeful_design(blank: Frame, arguments: Arguments) -> Design | None:
    """The design if every level turns out to be used. Its faults wait until that is known."""
    factors = {at: x for at, x in blank.values.items() if isinstance(x, Factor)}
    sizes = [len(factors[at].levels) for at in factors.keys() & blank.terms.predictors]
    if max(sizes, default=0) > _HOPEFUL_WIDTH or (blank.terms.has_response and 0 in factors):
        return None
    if blank.terms.absorbed:  # Its triangle must wait for the effects.
        return None
    try:
        return learn_design(blank, arguments.contrasts)
    except DataError:
        return None


def _check_subset(reader: Reader, blank: pd.DataFrame) -> None:
    subset = reader.arguments.extras.get("subset")
    evaluator = PartitionEvaluator(blank, {}, reader.state)
    if isinstance(subset, Node) and not isinstance(evaluator.value(subset), Logical):
        raise DataError('With a Dask frame, subset must be a condition, such as "x > 0".')


def _take_census(data: DaskFrame, reader: Reader) -> Census:
    parts = tasks.each_partition(reader.census, data)
    return cast(Census, tasks.run([tasks.in_a_tree(Census.total, parts)])[0])
