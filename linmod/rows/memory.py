"""Rows in memory, as one partition."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from linmod.arrays import Floats
from linmod.data import Variables, with_current_columns
from linmod.formula import Arguments, Design, Frame, Terms, evaluate_frame, learn_design
from linmod.language import Evaluator, Name, Node, TransformState, names_in, words_in
from linmod.linalg import Triangle, over_columns, quartiles_of
from linmod.rows.partition import Partition, Tally, tally_of


@dataclass(frozen=True, eq=False)
class MemoryRows:
    """See `Rows` for what the methods do."""

    resident: Partition
    arguments: Arguments

    @property
    def design(self) -> Design:
        return self.resident.design

    @property
    def frame(self) -> Frame:
        return self.resident.frame

    @cached_property
    def tally(self) -> Tally:
        return tally_of(self.frame)

    def in_memory(self) -> Partition:
        self.frame.table.check_unchanged(over_columns)
        return self.resident

    def column_names(self) -> Collection[str]:
        return self.frame.table.keys

    def triangle(self) -> Triangle:
        return self.resident.triangle()

    def total[Result](
        self, function: Callable[[Partition], Result], add: Callable[[list[Result]], Result]
    ) -> Result:
        return function(self.resident)

    def collect[Result](self, function: Callable[[Partition], Result]) -> list[Result]:
        return [function(self.in_memory())]

    def map[Result](self, function: Callable[[Partition], Result]) -> Result:
        return function(self.in_memory())

    def quartiles(self, function: Callable[[Partition], Floats]) -> Floats:
        return quartiles_of(self.map(function))

    def reread(
        self, terms: Terms, arguments: Arguments, scope: Variables, state: TransformState
    ) -> MemoryRows:
        nodes = [*terms.variables, *arguments.expressions()]
        table = with_current_columns(self.frame.table, words_in(*nodes), arguments.namesake(scope))
        return read_table(terms, arguments, Evaluator(table, scope, state.restricted_to(nodes)))

    def changed(self, change: Callable[[Partition], Partition]) -> MemoryRows:
        return replace(self, resident=change(self.in_memory()))

    def counted(self, tally: Tally) -> MemoryRows:
        return self  # Its tally comes from its frame.

    def also_reading(self, argument: str, given: Sequence[object], scope: Variables) -> MemoryRows:
        old, names = self.frame.table, names_in(*(x for x in given if isinstance(x, Node)))
        wanted = [*old.values, *old.outside, *names]
        table = with_current_columns(old, wanted, self.arguments.namesake(scope))
        return replace(self, resident=Partition(self.design, replace(self.frame, table=table)))


def read_table(terms: Terms, arguments: Arguments, evaluator: Evaluator) -> MemoryRows:
    """Evaluate a formula on its data, and learn the design."""
    nodes = chain(terms.variables, arguments.extras.values())
    evaluator.table.read_ahead((x.name for x in nodes if isinstance(x, Name)), over_columns)
    frame = evaluate_frame(terms, evaluator, arguments.extras, arguments.na_action)
    if not frame.size:
        raise arguments.no_rows_error(frame.missing_counts(), frame.omitted)
    frame = frame.drop_unused_levels(frame.level_counts())
    return MemoryRows(Partition(learn_design(frame, arguments.contrasts), frame), arguments)
