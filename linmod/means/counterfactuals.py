"""A model's rows as they would be if one variable were moved, or set to another value.

Only the model frame's variables that depend on it are worked out again, a block at a time.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.data import Factor, Matrix, Table, Value, as_factor, like, missing, numbers, take
from linmod.errors import DataError, LinmodWarning
from linmod.formula import Frame, write
from linmod.language import Evaluator, NewDataEvaluator, Node, is_plain
from linmod.rows import Partition

# The first step of a numerical slope, as a share of the variable's range, and how it shrinks.
_FIRST_STEP, _SHRINK, _TRIES = 1e-4, 30, 9


class Linearised(NamedTuple):
    """Some rows' columns of the model matrix and their offset, or the slopes of both."""

    columns: Floats
    offset: Floats | float

    def times(self, coefficients: Floats) -> Floats:
        return np.asarray(coefficients @ self.columns + self.offset)


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some of a partition's rows, at `positions` in its data."""

    rows: Partition
    positions: Integers | slice
    size: int
    offset_argument: Node | None

    @cached_property
    def values(self) -> dict[int, Value]:
        frame = self.rows.frame
        return {at: take(frame.values[at], self.positions) for at in frame.terms.predictors}

    @cached_property
    def observed(self) -> Linearised:
        offset = self.rows.frame.offset
        return Linearised(self._written({}), 0.0 if offset is None else offset[self.positions])

    def at_level(self, variable: int, code: int) -> Linearised:
        """With one of the design's factors at one level."""
        level = Factor(np.full(self.size, code), ())
        return self.observed._replace(columns=self._written({variable: level}))

    def at_value(self, name: str, value: Value) -> Linearised:
        """With one of the data's variables at one value."""
        every, terms = take(value, np.zeros(self.size, np.intp)), self.rows.frame.terms
        changed = {}
        for at in self._using(name):
            new = self._evaluated(terms.variables[at], {name: every})
            changed[at] = self._conformed(at, new, name)
        offset = self.observed.offset
        for node in self._offsets_using(name):
            new, old = (numbers(self._evaluated(node, x)).ravel() for x in ({name: every}, {}))
            offset = offset + new - old
        return Linearised(self._written(changed), offset)

    def slopes(self, name: str, extent: float) -> Linearised:
        """By the product rule, since a term's columns are products of its variables."""
        design, columns = self.rows.design, np.zeros_like(self.observed.columns)
        for at in self._using(name):
            if not design.shapes[at].is_factor:  # A step, such as I(x > 0), has no slope.
                slope = Matrix(self._slope(design.terms.variables[at], name, extent))
                for term in design.blocks:
                    if any(part.variable == at for part in term.parts):
                        share = np.empty((term.width, self.size))
                        write([term], {**self.values, at: slope}, slice(None), share)
                        columns[term.start : term.stop] += share
        offsets = [self._slope(node, name, extent)[0] for node in self._offsets_using(name)]
        return Linearised(columns, sum(offsets, 0.0))

    def _written(self, changed: Mapping[int, Value]) -> Floats:
        design = self.rows.design
        columns = np.empty((len(design.names), self.size))
        write(design.blocks, {**self.values, **changed}, slice(None), columns)
        return columns

    def _using(self, name: str) -> list[int]:
        return variables_using(self.rows.frame, name)

    def _offsets_using(self, name: str) -> list[Node]:
        frame = self.rows.frame
        nodes = [frame.terms.variables[at] for at in frame.terms.offsets]
        nodes += [self.offset_argument] if self.offset_argument else []
        return [node for node in nodes if name in frame.state.inputs_of([node])]

    def _input(self, node: Node) -> Value:
        frame = self.rows.frame
        return take(Evaluator(frame.table, {}, frame.state).variable(node), self.positions)

    def _evaluated(
        self, node: Node, changed: Mapping[str, Value], chosen: Integers | slice = slice(None)
    ) -> Value:
        """An expression on the `chosen` rows, where some variables have other values."""
        state = self.rows.frame.state
        inputs = state.inputs_of([node]).items()
        columns = {
            x: changed[x] if x in changed else take(self._input(y), chosen) for x, y in inputs
        }
        # A step beyond the data is no cause for a spline's warning.
        with warnings.catch_warnings(action="ignore", category=LinmodWarning):
            return NewDataEvaluator(Table.of_values(columns), state).variable(node)

    def _conformed(self, at: int, value: Value, name: str) -> Value:
        shape, text = self.rows.design.shapes[at], self.rows.frame.terms.variables[at].text
        value = as_factor(value).with_levels(shape.names) if shape.is_factor else value
        if (missing(value) if shape.is_factor else ~np.isfinite(numbers(value))).any():
            raise DataError(
                f"With {name} changed, {text} has a value that the fit cannot use. "
                f"Leave {name} out of variables=."
            )
        return value

    def _slope(self, node: Node, name: str, extent: float) -> Floats:
        """Central differences, extrapolated. A row's step shrinks until two of them agree."""
        if is_plain(node):
            return np.ones((1, self.size))
        given = self._input(self.rows.frame.state.inputs_of([node])[name])
        x, kind = numbers(given), np.empty(0) if isinstance(given, np.ndarray) else given

        def at(points: Floats, chosen: Integers) -> Floats:
            return np.atleast_2d(numbers(self._evaluated(node, {name: like(kind, points)}, chosen)))

        def difference(step: float, chosen: Integers) -> Floats:
            above, below = x[chosen] + step, x[chosen] - step
            return np.asarray((at(above, chosen) - at(below, chosen)) / (above - below))

        every, step = np.arange(self.size), _FIRST_STEP * extent
        result, left = np.zeros_like(here := at(x, every)), np.flatnonzero(~np.isnan(x))
        sizes = np.abs(np.hstack([here, at(x[:1] + extent, every[:1])]))
        noise = 1e-9 * np.max(sizes, 1, where=np.isfinite(sizes), initial=0)[:, None] / extent
        for _ in range(_TRIES):
            if not len(left):
                break
            wide, narrow = difference(step, left), difference(step / 2, left)
            result[:, left] = (4 * narrow - wide) / 3
            agree = np.abs(wide - narrow) <= 1e-5 * np.minimum(abs(wide), abs(narrow)) + noise
            left, step = left[~agree.all(axis=0)], step / _SHRINK
        if len(left):
            raise DataError(
                f"{node.text} has no slope where {name} is {x[left[0]]:g}. "
                f"Leave {name} out of variables=, or compare two of its values with emmeans."
            )
        return result


def variables_using(frame: Frame, name: str) -> list[int]:
    """The predictors of the model frame that depend on one of the data's variables."""
    terms = frame.terms
    return [at for at in terms.predictors if name in frame.state.inputs_of([terms.variables[at]])]
