"""The terms that a search may use, read once, and the rows that all its models must share."""

from collections.abc import Iterable, Sequence

import numpy as np

from linmod.data import Variables, is_variable, read, same_values, visible
from linmod.errors import DataError, some
from linmod.formula import Design, Terms, build_design
from linmod.language import Node, TransformState, mentioned
from linmod.models.model import Model
from linmod.rows import Partition, Rows


class Candidates:
    """The rows of a model with some more terms, and the design of any model within that."""

    def __init__(self, start: Model, additions: Sequence[Node], scope: Variables) -> None:
        self.start, self.scope, self.rows = start.rows, scope, start.rows
        if additions:
            state, largest = start.rows.frame.state, start.terms.changed("+", additions)
            _check_constants(state, mentioned(additions, scope))
            self.rows = start.rows.reread(largest, start.rows.arguments, scope, state)
            _check_same_rows(self.rows, start.rows, "Adding")
        design = self.rows.design
        self.shapes = {design.terms.variables[at].text: x for at, x in design.shapes.items()}

    def design(self, terms: Terms, indicators: bool = False) -> Design:
        shapes = tuple(self.shapes[terms.variables[at].text] for at in terms.predictors)
        return build_design(terms, shapes, indicators)

    def rows_of(self, terms: Terms) -> Rows:
        """The rows as a fit of these terms alone would read them."""
        rows = self.start.reread(terms, self.start.arguments, self.scope, self.rows.frame.state)
        _check_same_rows(self.start, rows, "Dropping")
        return rows


def _check_constants(state: TransformState, today: Variables) -> None:
    """The fit's terms keep the constants that they had, so a new term cannot have others."""
    for name, old in state.for_other_data().captured.items():
        if (
            name in today
            and is_variable(name, visible(name, today[name]))
            and not same_values(old, read(name, today[name]))
        ):
            raise DataError(
                f"{name} has changed since the fit. Refit, or give the new value another name."
            )


def _check_same_rows(larger: Rows, smaller: Rows, change: str) -> None:
    """Criteria compare only on the same rows, so name what would change them."""
    counts = smaller.tally.rows, larger.tally.rows
    if counts[0] != counts[1]:
        shared = {*smaller.frame.named(), "subset", "(weights)", "(offset)"}
        found = larger.collect(lambda rows: _responsible(rows, shared))
        names = dict.fromkeys(name for part in found for name in part)
        culprit = f"{change} {some(names)}" if names else "Leaving out the other responses"
        raise DataError(
            f"{culprit} changes the rows in use, since it has missing values: "
            f"{counts[0]} rows without it, and {counts[1]} with it. "
            "Drop the incomplete rows first, with data.dropna()."
        )


def _responsible(rows: Partition, shared: Iterable[str]) -> list[str]:
    incomplete = rows.frame.missing_values()
    anyway = np.logical_or.reduce(
        [incomplete[name] for name in shared if name in incomplete]
    ).astype(bool)
    return [name for name, absent in incomplete.items() if (absent & ~anyway).any()]
