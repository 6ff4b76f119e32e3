"""The models within a largest one, from a single triangular factor.

The factor is that of the largest model with an indicator for every level of every term.
However R would code a smaller model, its columns are combinations of those.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linmod.arrays import Floats
from linmod.errors import DataError, some
from linmod.formula.design import Columns, Design, build_design, write
from linmod.formula.memory import Memory
from linmod.formula.parse import Formula
from linmod.formula.source import is_variable, read, visible
from linmod.formula.syntax import Chain, Group, Node
from linmod.formula.terms import Terms, expand
from linmod.formula.values import Factor, Matrix, same_values
from linmod.linalg.triangle import Triangle, upper
from linmod.model.fit import Fit
from linmod.model.rows import Partitioned, Rows
from linmod.model.scope import mentioned


def changed(terms: Terms, sign: str, nodes: Sequence[Node]) -> Terms:
    """The terms with some added ("+") or dropped ("-"), as R's `update` would write them."""
    return expand(_unsimplified(terms, sign, nodes).simplified())


def _unsimplified(terms: Terms, sign: str, nodes: Sequence[Node]) -> Terms:
    if not nodes:
        return terms
    right = Chain(Group(terms.formula.right), [(sign, node) for node in nodes])
    return expand(Formula(terms.formula.left, right))


class Search:
    """One pass over the rows, for the fit's model with all of `additions`."""

    def __init__(self, fit: Fit, additions: Sequence[Node], scope: Mapping[str, Any]) -> None:
        self.fit = fit
        source = fit.source
        if additions:
            _check_constants(source.frame.memory, mentioned(additions, scope))
            largest = _unsimplified(fit.terms, "+", additions)
            source = source.with_terms(largest, fit.arguments, scope, source.frame.memory)
            check_same_rows(source, fit.source, "Adding")
        self.frame = source.frame
        self.shapes = {
            source.design.terms.variables[at].text: shape
            for at, shape in source.design.shapes.items()
        }
        self.whole = self.design(source.design.terms, indicators=True)
        self.triangle, _ = source.changed(partial(_with_design, self.whole)).factor()
        self.blocks = dict(
            zip(self.whole.terms.sets, self.whole.blocks[fit.terms.intercept :], strict=True)
        )

    def design(self, terms: Terms, indicators: bool = False) -> Design:
        shapes = tuple(self.shapes[terms.variables[at].text] for at in terms.predictors)
        return build_design(terms, shapes, indicators)

    def factor(self, design: Design) -> Triangle:
        """The triangular factor of a smaller model's `[X y]`."""
        intercept, old = design.terms.intercept, self.triangle
        # The centre goes through the same change of columns, as one more row.
        rows = np.vstack([old.r, np.zeros(len(old.r)) if old.centre is None else old.centre]).T
        parts = [rows[:intercept]]
        for variables, block in zip(design.terms.sets, design.blocks[intercept:], strict=True):
            full = self.blocks[variables]
            parts.append(self._recoding(full, block, design.terms) @ rows[full.start : full.stop])
        new = np.vstack([*parts, rows[-1:]])
        return Triangle(upper(np.ascontiguousarray(new[:, :-1])), new[:, -1] if intercept else None)

    def _recoding(self, full: Columns, block: Columns, terms: Terms) -> Floats:
        """A term's columns as combinations of its indicators: their values where each is 1."""
        names = [self.whole.terms.variables[part.variable].text for part in full.parts]
        sizes = [len(self.shapes[name].names) for name in names]
        places = dict(
            zip(names, np.unravel_index(np.arange(full.width), sizes, order="F"), strict=True)
        )
        values: dict[int, Factor | Matrix] = {}
        for part in block.parts:
            name = terms.variables[part.variable].text
            shape, place = self.shapes[name], places[name]
            values[part.variable] = (
                Factor(place, ()) if shape.is_factor else Matrix(np.eye(len(shape.names))[:, place])
            )
        recoding = np.empty((block.width, full.width))
        write([block], values, slice(None), recoding)
        return recoding


def _check_constants(memory: Memory, today: Mapping[str, Any]) -> None:
    """The fit's terms keep the constants that they had, so a new term cannot have others."""
    for name, old in (memory.options | memory.without_columns().outside).items():
        if (
            name in today
            and is_variable(name, visible(name, today[name]))
            and not same_values(old, read(name, today[name]))
        ):
            raise DataError(
                f"{name} has changed since the fit. Refit, or give the new value another name."
            )


def _with_design(design: Design, rows: Rows) -> Rows:
    return replace(rows, design=design)


def check_same_rows(larger: Partitioned, smaller: Partitioned, change: str) -> None:
    """Criteria compare only on the same rows, so name what would change them."""
    counts = smaller.count(), larger.count()
    if counts[0] != counts[1]:
        shared = {*smaller.frame.named(), "subset", "(weights)", "(offset)"}
        found = larger.gather(lambda rows: _responsible(rows, shared))
        names = dict.fromkeys(name for part in found for name in part)
        culprit = f"{change} {some(names)}" if names else "Leaving out the other responses"
        raise DataError(
            f"{culprit} changes the rows in use, since it has missing values: "
            f"{counts[0]} rows without it, and {counts[1]} with it. "
            "Drop the incomplete rows first, with data.dropna()."
        )


def _responsible(rows: Rows, shared: Iterable[str]) -> list[str]:
    gaps = rows.frame.gaps()
    anyway = np.logical_or.reduce([gaps[name] for name in shared if name in gaps]).astype(bool)
    return [name for name, absent in gaps.items() if (absent & ~anyway).any()]
