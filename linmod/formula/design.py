"""The design: which columns each term has, and how to write them for any rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.caching import cache_if
from linmod.data import Factor, Matrix, Value, kind
from linmod.errors import DataError, did_you_mean, some
from linmod.formula.contrasts import Custom, Family, coding, indicator_table
from linmod.formula.frame import Frame
from linmod.formula.terms import MAX_COLUMNS, Terms
from linmod.labels import labels
from linmod.language import Node

type Span = slice | Integers


class Shape(NamedTuple):
    """What the design needs to know of a variable: its levels, or its columns' suffixes."""

    names: tuple[str, ...]
    contrasts: Family | Custom | None = None

    @property
    def is_factor(self) -> bool:
        return self.contrasts is not None

    def width(self, contrasted: bool) -> int:
        if contrasted and isinstance(self.contrasts, Custom) and not self.contrasts.fill:
            return len(self.contrasts.columns)
        return len(self.names) - contrasted


_NUMBER = Shape(("",))
_TREATMENT, _POLY = Family("treatment"), Family("poly")


class Part(NamedTuple):
    """One variable's share of a term. A factor's `table` has a column for each level."""

    variable: int
    table: Floats | None


class Columns(NamedTuple):
    """One term's columns of the model matrix. The intercept has no parts."""

    parts: tuple[Part, ...]
    start: int
    stop: int

    @property
    def width(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of the model matrix, as R's `model.matrix` codes and names them."""

    terms: Terms
    _shapes: tuple[Shape, ...]
    blocks: tuple[Columns, ...]
    names: tuple[str, ...]

    @cached_property
    def shapes(self) -> Mapping[int, Shape]:
        """Each predictor's shape, by its position among the formula's variables."""
        return dict(zip(self.terms.predictors, self._shapes, strict=True))

    @property
    def index(self) -> pd.Index:
        return labels(self.names)

    @property
    def term_columns(self) -> list[range]:
        """The columns of each term, in the order of `terms.labels`."""
        return [range(block.start, block.stop) for block in self.blocks[self.terms.intercept :]]

    def keeping(self, columns: Collection[int]) -> Design:
        """Only the terms whose columns are among these, each coded as it is here."""
        blocks, names = [], list[str]()
        for parts, start, stop in self.blocks:
            if start in columns:
                blocks.append(Columns(parts, len(names), len(names) + stop - start))
                names += self.names[start:stop]
        terms = replace(self.terms, intercept=self.terms.intercept and 0 in columns)
        return Design(terms, self._shapes, tuple(blocks), tuple(names))

    def sum_coded(self) -> Design:
        """The design with `contr.sum` for every factor."""
        shapes = tuple(
            shape._replace(contrasts=Family("sum")) if shape.is_factor else shape
            for shape in self._shapes
        )
        return self if shapes == self._shapes else build_design(self.terms, shapes)

    def seen(self, frame: Frame) -> Frame:
        """New rows, less those with a level that the design lacks."""
        known = np.ones(frame.table.size or 0, bool) if frame.complete is None else frame.complete
        for at, shape in self.shapes.items():
            if shape.is_factor and isinstance(value := frame.values[at], Factor):
                known = known & (value.with_levels(shape.names).codes >= 0)
        return replace(frame, complete=known)

    def conform(self, frame: Frame, rows: Integers | None = None) -> Frame:
        """New rows on the design's levels, which all `rows` must have."""
        changed: dict[int, Value] = {}
        for at, shape in self.shapes.items():
            value, name = frame.values[at], self.terms.variables[at].text
            if shape.is_factor != isinstance(value, Factor):
                raise DataError(f"{name} gives {kind(value)} here, and did not in the fit.")
            if isinstance(value, Factor) and value.levels != shape.names:
                unseen = set(value.used_levels(rows)).difference(shape.names)
                if unseen:
                    raise DataError(
                        f"{name} has a level that the fit never saw: {some(sorted(unseen))}. "
                        + did_you_mean(min(unseen), shape.names)
                        + ' For NaN in such rows, give predict unseen="nan".'
                    )
                changed[at] = value.with_levels(shape.names)
        return frame.with_values(changed)


def write(
    blocks: Sequence[Columns],
    values: Mapping[int, Value],
    rows: Span,
    out: Floats,
    shift: Floats | None = None,
) -> None:
    """Write some terms' columns for some rows, one into each row of `out`, less that of `shift`."""
    at = 0
    place: int | slice
    product: Floats | float
    for parts, start, stop in blocks:
        if len(parts) == 1 and type(value := values[parts[0].variable]) is np.ndarray:
            # The commonest term, kept short since it holds Python's lock.
            place, product = at, value[rows]
        else:
            place, product = (
                slice(at, at + stop - start),
                _product(parts, values, rows, out.shape[1]),
            )
        if shift is None:
            out[place] = product
        else:
            np.subtract(product, shift[place], out=out[place])
        at += stop - start


def _product(
    parts: Sequence[Part], values: Mapping[int, Value], rows: Span, size: int
) -> Floats | float:
    if not (parts and size):
        return 1.0
    product = _columns(parts[0], values, rows)
    for part in parts[1:]:  # The first variable varies fastest.
        later = _columns(part, values, rows)[..., None, :]
        product = np.multiply(later, product, dtype=np.float64).reshape(-1, size)
    return product


def _columns(part: Part, values: Mapping[int, Value], rows: Span) -> Floats:
    value = values[part.variable]
    if isinstance(value, np.ndarray):
        return value[rows]
    if not isinstance(value, Factor):
        return value.values[..., rows]
    table, codes = part.table, value.codes[rows]
    assert table is not None
    # `take` is quicker, but would first copy the whole of a table that is a view.
    return table.take(codes, axis=1) if table.flags.c_contiguous else table[:, codes]


def learn_design(frame: Frame, contrasts: Mapping[str, Family | Custom]) -> Design:
    """The design for a frame whose unused levels are gone."""
    variables, values = frame.terms.variables, frame.values
    shapes = tuple([_shape(variables[at], values[at], contrasts) for at in frame.terms.predictors])
    return _remembered_design(frame.terms, shapes, False)


def _shape(node: Node, value: Value, contrasts: Mapping[str, Family | Custom]) -> Shape:
    if isinstance(value, Factor):
        if len(value.levels) < 2:
            raise DataError(
                f"{node.text} has only one level among the rows used ({some(value.levels)}), and a "
                "factor needs two or more. Remove it from the formula."
            )
        chosen = contrasts.get(node.shown, value.contrasts)
        if isinstance(chosen, Family | Custom):
            return Shape(value.levels, chosen)
        return Shape(value.levels, _POLY if value.ordered else _TREATMENT)
    if isinstance(value, Matrix) and len(value.values) != 1:
        return Shape(value.names or tuple(map(str, range(1, len(value.values) + 1))))
    return _NUMBER


def build_design(terms: Terms, shapes: tuple[Shape, ...], indicators: bool = False) -> Design:
    """The design for variables of these shapes. With `indicators`, no factor has contrasts."""
    by_variable = dict(zip(terms.predictors, shapes, strict=True))
    contrasted = _by_contrasts(terms, {at for at, shape in by_variable.items() if shape.is_factor})
    contrasted = [set() for _ in contrasted] if indicators else contrasted
    _check_width(terms, by_variable, contrasted)
    names = ["(Intercept)"] * terms.intercept
    blocks = [Columns((), 0, 1)] * terms.intercept
    columns: Sequence[str] = ()
    for term, reduced in zip(terms.terms, contrasted, strict=True):
        parts: list[Part] = []
        for at in term:
            table, own = _coded(terms.variables[at].text, by_variable[at], at in reduced)
            columns = [f"{first}:{last}" for last in own for first in columns] if parts else own
            parts.append(Part(at, table))
        blocks.append(Columns(tuple(parts), len(names), len(names) + len(columns)))
        names += columns
    return Design(terms, shapes, tuple(blocks), tuple(names))


_remembered_design = cache_if(lambda design: len(design.names) <= 64)(build_design)


def _by_contrasts(terms: Terms, factors: set[int]) -> list[set[int]]:
    """In each term, the factors that are coded by contrasts. The rest get all their indicators."""
    if not factors:
        return [set()] * len(terms.terms)
    result: list[set[int]] = []
    earlier: dict[frozenset[int], None] = {frozenset(): None}
    for term in map(frozenset, terms.terms):
        result.append(set())
        for at in term & factors:
            if (rest := term - {at}) in earlier or any(map(rest.issubset, earlier)):
                result[-1].add(at)
        earlier[term] = None
    # With no intercept, the first factor gets all its indicators, which span one.
    if not (terms.intercept or terms.absorbed):
        for variables, reduced in zip(terms.terms, result, strict=True):
            if factors.intersection(variables):
                reduced.discard(min(factors.intersection(variables)))
                break
    return result


@cache_if(lambda coded: len(coded[1]) <= 64)
def _coded(name: str, shape: Shape, reduced: bool) -> tuple[Floats | None, Sequence[str]]:
    """A variable's table, if it is a factor, and the names of its columns."""
    table, suffixes = None, list(shape.names)
    if shape.contrasts is not None:
        if reduced or isinstance(shape.contrasts, Custom):
            try:  # A matrix that does not suit the factor is a mistake, even if no term needs it.
                table, suffixes = coding(shape.contrasts, shape.names)
            except DataError as error:
                raise DataError(f"Cannot code {name}: {error}.") from None
        if table is None or not reduced:
            table, suffixes = indicator_table(len(shape.names)), list(shape.names)
        table.flags.writeable = False  # A cache shares it between fits.
    return table, tuple([name + suffix for suffix in suffixes])


def _check_width(terms: Terms, shapes: Mapping[int, Shape], contrasted: list[set[int]]) -> None:
    widths = [1] * len(terms.terms)
    for place, term in enumerate(terms.terms):
        for at in term:
            widths[place] *= shapes[at].width(at in contrasted[place])
    if sum(widths) > MAX_COLUMNS:
        widest = widths.index(max(widths))
        at = max(terms.terms[widest], key=lambda at: len(shapes[at].names))
        name, levels = terms.variables[at].text, len(shapes[at].names)
        advice = f"Is it an ID? feols can absorb it, as in y ~ x | {name}."
        cause = f", and {name} has {levels:,} levels. {advice}" if shapes[at].is_factor else "."
        raise DataError(
            f"The model would have {sum(widths):,} columns, and the limit is {MAX_COLUMNS:,}. "
            f"The term {terms.labels[widest]} gives {widths[widest]:,} of them{cause}"
        )
