"""What a model can ask of its rows, wherever they are."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol, TypeVar

from linmod.arrays import Floats
from linmod.data import Variables
from linmod.formula import Arguments, Design, Frame, Terms
from linmod.language import TransformState
from linmod.linalg import Triangle
from linmod.rows.partition import Partition, Tally

Result = TypeVar("Result")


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

    def collect(self, function: Callable[[Partition], Result]) -> list[Result]:
        """A small result from each partition."""

    def map(self, function: Callable[[Partition], Result]) -> Result:
        """A Series or frame from each partition, joined as one. From many, it is lazy."""

    def quartiles(self, function: Callable[[Partition], Floats]) -> Floats:
        """The minimum, quartiles and maximum of numbers from all the partitions."""

    def reread(
        self, terms: Terms, arguments: Arguments, scope: Variables, state: TransformState
    ) -> "Rows":
        """The same data under another formula, or other arguments."""

    def changed(self, change: Callable[[Partition], Partition]) -> "Rows":
        """The rows after a change to each partition's design or frame."""

    def also_reading(self, argument: str, given: Sequence[object], scope: Variables) -> "Rows":
        """The rows with the columns that an argument's expressions name, as they now stand."""
