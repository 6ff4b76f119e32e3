"""What was asked for, and how to build the model's columns for any rows. It holds no rows."""

from dataclasses import dataclass
from typing import Self

from linmod.errors import DataError
from linmod.formula import Arguments, Design, Given
from linmod.language import Call, Formula, Node, TransformState
from linmod.rows import Partition, Rows, Unseen, new_partition


@dataclass(frozen=True, eq=False)
class Specification:
    """The call of `function`, its design with terms, levels and contrasts, and its transforms."""

    function: str
    written: Formula
    arguments: Arguments
    design: Design
    state: TransformState

    @classmethod
    def of(cls, function: str, written: Formula, rows: Rows) -> Self:
        frame = rows.frame
        return cls(
            function, written, rows.arguments.without_arrays(), rows.design, frame.used_state()
        )

    @property
    def call(self) -> Call:
        return self.arguments.call(self.function, self.written.node)

    @property
    def response(self) -> Node:
        return self.design.terms.variables[0]

    @property
    def is_weighted(self) -> bool:
        return "weights" in self.arguments.extras

    @property
    def has_offset(self) -> bool:
        return bool(self.design.terms.offsets) or "offset" in self.arguments.extras

    @property
    def for_new_rows(self) -> list[Node]:
        """The expressions that new data may be asked for."""
        terms = self.design.terms
        used = [
            terms.variables[at] for at in (0, *terms.predictors, *terms.offsets, *terms.grouping)
        ]
        offset = self.arguments.extras.get("offset")
        return [*used, offset] if isinstance(offset, Node) else used

    def on(self, data: object, unseen: Unseen = "error") -> Partition:
        """New data under this design."""
        offset = self.arguments.extras.get("offset")
        if isinstance(offset, Given):
            raise DataError(
                "The fit's offset was an array, so the new rows have none. "
                'Fit with offset="..." or offset() in the formula.'
            )
        return new_partition(self.design, self.state, data, offset, unseen)
