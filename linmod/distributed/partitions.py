"""A model's rows as the partitions of a Dask frame.

Each partition goes through the same frame, design and solver code as rows in memory.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.distributed.learning import OnPartition, learn
from linmod.distributed.quartiles import quartiles
from linmod.distributed.tasks import (
    each_partition,
    in_a_tree,
    no_rows,
    only_tasks,
    project,
    run,
    same_columns,
)
from linmod.errors import DataError
from linmod.formula.design import Design, learn_design
from linmod.formula.frame import Frame
from linmod.formula.framing import evaluate_frame
from linmod.formula.gaps import no_rows_error
from linmod.formula.levels import level_counts
from linmod.formula.memory import Memory
from linmod.formula.source import Table, is_dask, not_found
from linmod.formula.syntax import Node, names_in
from linmod.formula.terms import MAX_COLUMNS, Terms
from linmod.formula.values import Factor, Logical
from linmod.linalg.threads import alone
from linmod.linalg.triangle import Triangle, merge
from linmod.model.arguments import Arguments
from linmod.model.rows import Rows, Tally, designed
from linmod.model.signature import agree, signature

Result = TypeVar("Result")

# Up to this many columns, factor with every level before knowing that the rows use them all.
_HOPEFUL_WIDTH = MAX_COLUMNS // 5
_CHANGED = (
    "The rows of the Dask frame have changed since the fit. Fit the model again. If they are "
    "drawn at random on each pass, call data.persist() first."
)


class Census(NamedTuple):
    """What one pass finds out about some partitions."""

    tally: Tally
    counts: dict[int, Integers]
    gaps: dict[str, int]
    triangle: Triangle | None
    # Of each partition's columns, by which a later pass knows that it reads the same rows.
    signatures: Floats
    earlier: Floats


@dataclass(frozen=True)
class Reader:
    """Turns one partition into rows. It is all that a worker is sent."""

    terms: Terms
    arguments: Arguments
    memory: Memory
    design: Design | None = None
    changes: tuple[Callable[[Rows], Rows], ...] = ()
    # The columns whose signatures are taken.
    watched: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()  # Those of the fit that this one updates.

    def frame(self, partition: pd.DataFrame) -> Frame:
        evaluator = OnPartition(partition, {}, self.memory)
        return evaluate_frame(
            self.terms, evaluator, self.arguments.extras, self.arguments.na_action
        )

    def rows(self, partition: pd.DataFrame) -> Rows:
        assert self.design is not None
        frame = self.frame(partition)
        rows = Rows(self.design, self.design.conform(frame, frame.rows))
        for change in self.changes:
            rows = change(rows)
        return rows

    def apply(
        self, function: Callable[[Rows], Result], partition: pd.DataFrame
    ) -> tuple[Result, Floats]:
        rows = self.rows(partition)
        return function(rows), _signature(rows.frame, self.watched)

    def apply_checked(
        self, function: Callable[[Rows], Result], known: Floats, partition: pd.DataFrame
    ) -> Result:
        result, found = self.apply(function, partition)
        if len(partition):
            _check_unchanged(known, found)
        return result

    def census(self, partition: pd.DataFrame) -> Census:
        if self.design is None:
            frame = self.frame(partition)
            tally, triangle = Tally(frame.size, frame.size, frame.omitted), None
        else:
            frame = (rows := self.rows(partition)).frame
            triangle, tally = rows.factor()
        gaps = frame.gap_counts() if frame.omitted and not frame.size else {}
        signatures = [_signature(frame, names)[None] for names in (self.watched, self.earlier)]
        return Census(tally, level_counts(frame), gaps, triangle, *signatures)


@dataclass(frozen=True, eq=False)
class Partitions:
    """See `Partitioned` for what the methods do."""

    data: Any  # As it stood at the fit.
    live: Any  # The user's own collection, which may have been given other columns since.
    used: Any  # Only the columns that are read, so that Parquet files give no others.
    reader: Reader
    empty: Rows
    census: Census

    @property
    def design(self) -> Design:
        return self.empty.design

    @property
    def frame(self) -> Frame:
        return self.empty.frame

    def __getstate__(self) -> dict[str, Any]:
        """A projection still holds the whole frame, but its tasks hold only their columns."""
        used = only_tasks(self.used)
        return vars(self) | {"data": used, "live": used, "used": used}

    def factor(self) -> tuple[Triangle, Tally]:
        census = self.census
        if not census.triangle:
            census = _take_census(self.used, self.reader)
            self.check(census.signatures)
        assert census.triangle is not None
        return census.triangle, census.tally

    def check(self, signatures: Any) -> None:
        _check_unchanged(self.census.signatures.sum(axis=0), np.sum(signatures, axis=0))

    def count(self) -> int:
        return self.census.tally.rows

    def gather(self, function: Callable[[Rows], Result]) -> list[Result]:
        parts = run(each_partition(partial(self.reader.apply, function), self.used))
        self.check([found for _, found in parts])
        return [result for result, _ in parts]

    def each(self, function: Callable[[Rows], Any]) -> Any:
        task = partial(alone, self.reader.apply_checked, function, self.census.signatures)
        return self.used.map_partitions(task, meta=task(no_rows(self.used)), enforce_metadata=False)

    def quartiles(self, function: Callable[[Rows], Floats]) -> Floats:
        return quartiles(lambda use: self.gather(lambda rows: use(function(rows))))

    def with_terms(
        self, terms: Terms, arguments: Arguments, scope: Mapping[str, Any], memory: Memory
    ) -> "Partitions":
        nodes = [*terms.variables, *arguments.expressions()]
        data = self.current(names_in(*nodes), arguments.namesake(scope))
        rows = read_partitions(terms, data, arguments, scope, memory.restricted_to(nodes), self)
        return replace(rows, live=self.live)

    def current(self, names: list[str], namesake: Any) -> Any:
        """The frame from which to read these columns: as it now stands, if it has the same rows."""
        watched, unread = set(self.reader.watched), set(names) - set(self.reader.watched)
        for data in (namesake, self.live):
            if unread and is_dask(data) and same_columns(data, self.data, watched):
                return data.copy()
        for name in unread.intersection(map(str, self.live.columns)):
            if not same_columns(self.live, self.data, {name}):
                raise DataError(
                    f"The frame has changed since the fit, in {name!r} and in columns that the "
                    "fit uses. Fit the model again, as with update(data=)."
                )
        return self.data

    def changed(self, change: Callable[[Rows], Rows]) -> "Partitions":
        reader = replace(self.reader, changes=(*self.reader.changes, change))
        return replace(
            self,
            reader=reader,
            empty=change(self.empty),
            census=self.census._replace(triangle=None),
        )

    def also_reading(self, names: list[str], namesake: object) -> "Partitions":
        data = self.current(names, namesake)
        for name in set(names) - set(map(str, data.columns)):
            raise not_found(name, Table(no_rows(data)), {})
        return replace(self, used=project(data, {*self.reader.watched, *names}))

    def columns(self) -> list[str]:
        return list(map(str, self.data.columns))


def read_partitions(
    terms: Terms,
    data: Any,
    arguments: Arguments,
    scope: Mapping[str, Any],
    memory: Memory,
    earlier: Partitions | None = None,
) -> Partitions:
    """Learn the design from all partitions, and factor them in the same pass if that can be."""
    for name, given in arguments.extras.items():
        if not isinstance(given, Node):
            raise DataError(f'With a Dask frame, {name} must be an expression, such as "w".')
    nodes = [*terms.variables, *arguments.extras.values()]
    live, data = data, data.copy()
    watched = tuple(sorted(set(names_in(*nodes)).intersection(map(str, data.columns))))
    reader = Reader(terms, arguments, learn(data, nodes, scope, memory), watched=watched)
    _check_subset(reader, no_rows(data))
    blank, used = reader.frame(no_rows(data)), project(data, watched)
    hopeful = replace(reader, design=_hopeful_design(blank, arguments))
    if earlier is None:
        census = _take_census(used, hopeful)
    else:  # The transforms keep what they learnt, so the same pass must show the data unchanged.
        both = project(data, {*watched, *earlier.reader.watched})
        census = _take_census(both, replace(hopeful, earlier=earlier.reader.watched))
        earlier.check(census.earlier)
    if not census.tally.rows:
        raise no_rows_error(census.gaps, census.tally.omitted, "subset" in arguments.extras)
    empty = designed(blank, census.counts, arguments)
    if census.triangle and len(census.triangle.r) != len(empty.design.names) + empty.responses:
        census = census._replace(triangle=None)  # Some level had no rows after all.
    return Partitions(data, live, used, replace(reader, design=empty.design), empty, census)


def _hopeful_design(blank: Frame, arguments: Arguments) -> Design | None:
    """The design if every level turns out to be used. Its faults wait until that is known."""
    factors = [at for at in blank.terms.predictors if isinstance(blank.values[at], Factor)]
    if any(len(blank.values[at].levels) > _HOPEFUL_WIDTH for at in factors):
        return None
    try:
        return learn_design(blank, arguments.contrasts)
    except DataError:
        return None


def _check_subset(reader: Reader, meta: pd.DataFrame) -> None:
    subset = reader.arguments.extras.get("subset")
    if subset is not None and not isinstance(
        OnPartition(meta, {}, reader.memory).value(subset), Logical
    ):
        raise DataError('With a Dask frame, subset must be a condition, such as "x > 0".')


def _signature(frame: Frame, names: tuple[str, ...]) -> Floats:
    return signature([frame.table.column(name) for name in names])


def _check_unchanged(known: Floats, found: Floats) -> None:
    if not agree(known, found):
        raise DataError(_CHANGED)


def _take_census(data: Any, reader: Reader) -> Census:
    census: Census = run([in_a_tree(_merge, each_partition(reader.census, data))])[0]
    return census


def _merge(parts: list[Census]) -> Census:
    rows, observations, omitted, least, greatest = zip(*(part.tally for part in parts), strict=True)
    tally = Tally(sum(rows), sum(observations), sum(omitted), min(least), max(greatest))
    counts = {at: np.sum([part.counts[at] for part in parts], axis=0) for at in parts[0].counts}
    names = {name: None for part in parts for name in part.gaps}
    gaps = {name: sum(part.gaps.get(name, 0) for part in parts) for name in names}
    triangles = [part.triangle for part in parts if part.triangle]
    signatures = np.concatenate([part.signatures for part in parts])
    earlier = np.concatenate([part.earlier for part in parts])
    return Census(tally, counts, gaps, merge(triangles) if triangles else None, signatures, earlier)
