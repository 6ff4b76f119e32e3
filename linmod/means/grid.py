"""The reference grid, and the averages of the model matrix over it.

The whole grid is never built. A term's columns depend on its own variables alone, so each term
is averaged over a small grid of its own, however many other factors the model has.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.data import Factor, Logical, Matrix, Table, Value, like, numbers, take, to_pandas
from linmod.errors import DataError, LinmodError, some
from linmod.formula import evaluate_frame
from linmod.language import NewDataEvaluator, Node, is_plain
from linmod.means.basis import MAX_ENTRIES, without_noise
from linmod.means.nesting import Nest, find_nests
from linmod.means.predictors import (
    Predictor,
    binned_factors,
    check_predictor,
    find_predictors,
    held_at,
    predictors_in,
    regrouped_factors,
)
from linmod.models import Model
from linmod.rows import Partition

_MAX_CELLS = 2_000_000


class Cells(NamedTuple):
    """Combinations of some predictors' values, a row of `codes` each, and their weights."""

    names: list[str]
    codes: Integers
    weights: Floats

    def of(self, names: Iterable[str]) -> Integers:
        return self.codes[:, [self.names.index(name) for name in names]]


class _GridEvaluator(NewDataEvaluator):
    """A derived factor that the grid has as a predictor is read, and not evaluated."""

    def variable(self, node: Node) -> Value:
        if not is_plain(node) and node.text in self.table.values:
            return self.table.values[node.text]
        return super().variable(node)


@dataclass(frozen=True, eq=False)
class Grid:
    """The values of a fit's predictors. `terms` has those in each block of the design."""

    model: Model
    predictors: Mapping[str, Predictor]
    nests: Mapping[str, Nest]
    terms: Sequence[set[str]]

    def predictor_for(self, name: str) -> str:
        """The predictor that a name stands for: `x` can stand for `cut(x, 3)`."""
        if name in self.predictors:
            return name
        state = self.model.rows.frame.state
        made = [key for key, x in self.predictors.items() if name in state.inputs_of([x.node])]
        if len(made) > 1:
            raise LinmodError(f"{name} is in several factors. Name one of {some(made)}.")
        check_predictor(made[0] if made else name, self.predictors)
        return made[0]

    def parents(self, name: str) -> tuple[str, ...]:
        return self.nests[name].parents if name in self.nests else ()

    def with_parents(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(each for name in names for each in (name, *self.parents(name))))

    def cells(self, names: Iterable[str], kept: Sequence[str]) -> Cells:
        """Each combination that exists. Those that agree on the `kept` share a weight of 1."""
        ordered = sorted(
            self.with_parents(names), key=lambda name: (name not in kept, len(self.parents(name)))
        )
        cells = Cells([], np.zeros((1, 0), dtype=np.intp), np.ones(1))
        for name in ordered:
            cells = self._crossed(cells, name, averaged=name not in kept)
        return cells

    def cells_to_average(self, names: Sequence[str], kept: Sequence[str]) -> Cells:
        """The cells that a term's columns are averaged over, here with equal weights."""
        return self.cells(names, kept)

    def _crossed(self, cells: Cells, name: str, averaged: bool) -> Cells:
        size, count = self.predictors[name].size, len(cells.codes)
        if name in self.nests:
            options = [self._within(name, outer) for outer in cells.of(self.parents(name)).tolist()]
            counts = np.array([len(each) for each in options])
            if not (counts.all() if averaged else counts.any()):
                raise LinmodError(
                    f"{name} is nested in {some(self.parents(name))}, and at leaves a group with "
                    "none of its levels. Choose levels that occur together."
                )
            new = np.array([code for each in options for code in each], dtype=np.intp)
        else:
            _check_size(size * count, _MAX_CELLS, [*cells.names, name])
            counts, new = np.full(count, size), np.tile(np.arange(size), count)
        codes = np.column_stack([np.repeat(cells.codes, counts, axis=0), new])
        weights = np.repeat(cells.weights / counts if averaged else cells.weights, counts)
        return Cells([*cells.names, name], codes, weights)

    def _within(self, name: str, outer: list[int]) -> list[int]:
        parents, within = self.nests[name]
        levels = tuple(self.predictors[p].labels[at] for p, at in zip(parents, outer, strict=True))
        present = within.get(levels, set())
        return [at for at, level in enumerate(self.predictors[name].labels) if level in present]

    def rows_for(self, kept: list[str]) -> Cells:
        """The rows of a table of means, in which the first of the `kept` varies fastest."""
        cells = self.cells(kept, kept)
        _check_size(len(cells.codes), MAX_ENTRIES // (len(self.model.design.names) + 1), kept)
        codes = cells.of(kept)
        return Cells(kept, codes[np.lexsort(codes.T)] if kept else codes, cells.weights)

    def averages(self, wanted: Cells, raised: tuple[int, float] | None = None) -> Floats:
        """L for each wanted mean, with its offset as a last column.

        `raised` gives the position of one of the model's variables, and what to add to it first.
        """
        design = self.model.design
        offsets = [design.terms.variables[at] for at in design.terms.offsets]
        in_offset = set(self.model.rows.frame.state.inputs_of(offsets))
        grids = [
            self.cells_to_average(sorted(names), wanted.names) for names in (*self.terms, in_offset)
        ]
        rows = self.evaluated(grids, raised)
        result, start = np.zeros((len(wanted.codes), len(design.names) + 1)), 0
        for block, cells in zip([*design.blocks, None], grids, strict=True):
            span = slice(start, start := start + len(cells.codes))
            if block is not None:
                columns = rows.block(span, [block])
                result[:, block.start : block.stop] = averaged_over(columns, cells, wanted)
            elif rows.offset is not None:
                result[:, -1:] = averaged_over(np.atleast_2d(rows.offset[span]), cells, wanted)
        result[:, -1] += mean_given_offset(self.model)
        result[np.isnan(result).any(axis=1)] = np.nan
        return result

    def evaluated(
        self, grids: Sequence[Cells], raised: tuple[int, float] | None = None
    ) -> Partition:
        """The terms' grids, end to end. A predictor that a term lacks takes its first value."""
        ends = np.cumsum([len(cells.codes) for cells in grids])
        codes = {name: np.zeros(ends[-1], dtype=np.intp) for name in self.predictors}
        for cells, end in zip(grids, ends, strict=True):
            for name, column in zip(cells.names, cells.codes.T, strict=True):
                codes[name][end - len(column) : end] = column
        # Bypass the reading of columns, which would round a mean date to a whole unit.
        table = Table(dict.fromkeys(codes))
        table.size = int(ends[-1])
        table.values = {name: _column(self.predictors[name], codes[name]) for name in codes}
        design, evaluator = self.model.design, _GridEvaluator(table, self.model.rows.frame.state)
        frame = evaluate_frame(design.terms, evaluator, {}, "exclude", predicting=True)
        rows = Partition(design, design.conform(frame))
        values = {name: x for name, x in rows.frame.named().items() if not isinstance(x, Factor)}
        faulty = [
            *rows.frame.missing_values(),
            *(name for name, x in values.items() if np.isinf(numbers(x)).any()),
        ]
        if faulty:
            raise DataError(
                f"{faulty[0]} has no finite value at some point of the reference grid. "
                "Choose other values with at=."
            )
        if raised is None:
            return rows
        at, step = raised
        changed = {at: numbers(rows.frame.values[at]).reshape(-1) + step}
        return replace(rows, frame=rows.frame.with_values(changed))

    def labels(self, wanted: Cells) -> pd.DataFrame:
        """The predictors' values in each row of a table of means."""
        columns: dict[str, Any] = {}
        for name, codes in zip(wanted.names, wanted.codes.T, strict=True):
            predictor = self.predictors[name]
            values = predictor.values
            if isinstance(values, Matrix):
                raise LinmodError(f"{name} has several columns, so means cannot be listed by it.")
            if isinstance(values, Factor) and values.origin != "logical":
                columns[name] = pd.Categorical.from_codes(codes, pd.Index(predictor.labels))
            else:
                columns[name] = to_pandas(take(values, codes))
        return pd.DataFrame(columns or {"1": ["overall"]})


def reference_grid(model: Model, at: Mapping[str, object], varied: Collection[str] = ()) -> Grid:
    """The grid of emmeans' ``ref_grid``, but with the bins of `cut(x, 3)` as a factor.

    If x is in `at`, or is `varied` later, the bins are found from its values instead.
    """
    binned = binned_factors(model)
    derived = {place for place, inputs in binned.items() if inputs.isdisjoint({*at, *varied})}
    return _grid(model, derived, binned, at)


def factor_grid(model: Model) -> Grid:
    """A grid with just the levels of each of the formula's factors, however it was made."""
    derived = regrouped_factors(model)
    return _grid(model, derived, derived, {})


def _grid(model: Model, derived: set[int], binned: Iterable[int], at: Mapping[str, object]) -> Grid:
    predictors = find_predictors(model, derived, set(binned))
    terms = [
        set(predictors_in(model, [part.variable for part in block.parts], derived))
        for block in model.design.blocks
    ]
    chosen = held_at(predictors, at)
    # Nesting is found from the data, so skip a predictor held at values that the data lack.
    observed = {
        name: each
        for name, each in predictors.items()
        if each.size > 1 and (chosen[name] is each or {*chosen[name].labels} <= {*each.labels})
    }
    return Grid(model, chosen, find_nests(model, observed, terms), terms)


def averaged_over(columns: Floats, cells: Cells, wanted: Cells) -> Floats:
    """The weighted mean of a term's columns over the cells that go with each wanted row."""
    shared = [name for name in cells.names if name in wanted.names]
    keys = cells.of(shared)
    starts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
    columns = columns * cells.weights
    sums = without_noise(*(np.add.reduceat(x, starts, axis=1) for x in (columns, np.abs(columns))))
    group = {tuple(key): at for at, key in enumerate(keys[starts].tolist())}
    return sums.T[[group[tuple(key)] for key in wanted.of(shared).tolist()]]


def _column(predictor: Predictor, codes: Integers) -> Value:
    value = take(predictor.values, codes)
    if isinstance(value, Factor) and value.origin == "logical":
        return Logical(value.lookup([level == "TRUE" for level in value.levels]))
    return like(value, numbers(value) + predictor.step) if predictor.step else value


def mean_given_offset(model: Model) -> float:
    """An offset outside the formula is held at its mean, as in emmeans."""
    if "offset" not in model.spec.arguments.extras:
        return 0.0
    totals = model.rows.collect(
        lambda rows: cast(Floats, rows.frame.kept(rows.frame.given_offset)).sum()
    )
    return float(sum(totals) / model.rows.tally.rows)


def _check_size(size: int, limit: int, names: Sequence[str]) -> None:
    if size > limit:
        raise LinmodError(
            f"The values of {some(names)} have {size:,} combinations, which is too many. "
            "Name fewer variables, or choose some of their values with at=."
        )
