"""A fit's reference grid as a plot sees it: one variable along x, and the rest held or grouped."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import (
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    caller_scope,
    label,
    length,
    numbers,
    take,
    to_pandas,
)
from linmod.errors import LinmodError, did_you_mean
from linmod.language import Name, Node
from linmod.means import (
    Grid,
    Predictor,
    binned_factors,
    columns_of,
    mean_given_offset,
    predictors_in,
    reference_grid,
)
from linmod.models import Model
from linmod.plots.carriers import observed_rows
from linmod.report import format_number


class Inputs:
    """The variables that place each point, on the `rows` whose weight is not zero.

    `values` has x and the factors that make the groups. Those with several values in `at` are
    `varied`, and the grid's other predictors are `held`.
    """

    def __init__(self, model: Model, x: str | None, at: Mapping[str, object]) -> None:
        self.rows = observed_rows(model.numeric_rows.in_memory())
        self.x = x = _default_x(model, at) if x is None else x
        self.grid = grid = _grid(model, x, at)
        self.model = model.also_reading("x", [Name(x or "")], caller_scope())
        factors = [name for name, each in grid.predictors.items() if each.is_factor]
        # A covariate with two values makes groups too, if a factor is nested in it.
        grouping = grid.with_parents(name for name in factors if name not in at)
        self.by = [name for name in grouping if name not in (x, *at)]
        self.values = {name: self.read(name) for name in (self.by if x is None else [x, *self.by])}
        self.factors = {
            name: _with_missing_level(as_factor(value))
            for name, value in self.values.items()
            if name in (*factors, *self.by) or isinstance(value, Factor)
        }
        self.varied = {x: grid.predictors[x] for x in at if grid.predictors[x].size > 1}
        drawn = {*self.values, *self.varied}
        self.held = {name: each for name, each in grid.predictors.items() if name not in drawn}
        self.along = np.arange(1.0, len(self.rows) + 1) if x is None else self.values[x]
        self.x_factor = self.factors.get(x or "")

    @property
    def holds_any(self) -> bool:
        """Whether a row's fitted value can lie off its curve."""
        covariates = [each for each in self.varied.values() if not each.is_factor]
        return bool(self.held or covariates) or "offset" in self.model.spec.arguments.extras

    def node(self, name: str) -> Node:
        """The x axis may show a column that the model leaves out."""
        known = [*self.grid.predictors, *self.model.rows.frame.table.keys]
        if name not in known:
            raise LinmodError(f"There is no variable {name!r}. {did_you_mean(name, known)}")
        return self.grid.predictors[name].node if name in self.grid.predictors else Name(name)

    def read(self, name: str) -> Value:
        (value,) = columns_of(self.model.rows.in_memory(), [self.node(name)])
        if isinstance(value, Matrix):
            raise LinmodError(
                f"{name} has several columns, which one axis cannot show. Use av_plots(fit)."
            )
        return take(value, self.rows)

    def averages(self, steps: Value, own: Mapping[str, Value]) -> Floats:
        """L, with its offset, at these steps along x and at one stratum's own values."""
        along = self.x or ""
        chosen = {
            name: Predictor(Name(name), x, False) for name, x in {**own, along: steps}.items()
        }
        # Only what is averaged over can be nested, and the data say nothing between values of x.
        nests = {
            name: nest
            for name, nest in self.grid.nests.items()
            if name in self.held
            and self.held[name].size > 1
            and (along in self.factors or along not in nest.parents)
        }
        grid = replace(self.grid, predictors={**self.grid.predictors, **chosen}, nests=nests)
        return grid.averages(grid.rows_for(list(chosen)))

    @property
    def fixed(self) -> dict[str, Value]:
        """The held variables that have one value."""
        return {
            name: each.values
            for name, each in self.held.items()
            if each.size == 1 and not isinstance(each.values, Matrix)
        }

    def caption(self) -> str:
        """Where the other variables are held, and which are averaged over."""
        spelt = {name: f"{name} = {spelt_value(each.values)}" for name, each in self.held.items()}
        fixed = [spelt[name] for name, each in self.held.items() if each.size == 1]
        if "offset" in self.model.spec.arguments.extras:
            fixed.append(f"offset = {format_number(mean_given_offset(self.model), 4)}")
        averaged = [spelt[name] for name, each in self.held.items() if each.size > 1]
        lists = {"Averaged over": averaged, "Fitted at": fixed}
        return ". ".join(f"{verb} {', '.join(items)}" for verb, items in lists.items() if items)


def _default_x(model: Model, at: Mapping[str, object]) -> str | None:
    """The first numeric variable, or else the first factor. Those of an offset come last."""
    frame, binned = model.rows.frame, binned_factors(model)
    coerced = [
        place
        for place, shape in model.design.shapes.items()
        if shape.is_factor and place not in binned and frame.factor(place).origin != "logical"
    ]
    factors = {*predictors_in(model, coerced, ())}
    factors |= {name for name, x in frame.state.inputs.items() if isinstance(x, Factor | Logical)}
    names = predictors_in(model, [*model.terms.predictors, *model.terms.offsets], ())
    free = [name for name in names if name not in at]
    return min(free, key=lambda name: name in factors, default=None)


def _grid(model: Model, x: str | None, at: Mapping[str, object]) -> Grid:
    if not isinstance(x, str | None):
        raise LinmodError(f"x must name a variable, not {x!r}.")
    if x in at:
        raise LinmodError(f"at= names {x!r}, which is along the x axis. Choose another x.")
    return reference_grid(model, at, [] if x is None else [x])


def _with_missing_level(factor: Factor) -> Factor:
    """A model's rows can lack a raw value, as they do under `is.na(g)`."""
    if factor.codes.min(initial=0) < 0:
        codes = np.where(factor.codes < 0, len(factor.levels), factor.codes)
        factor = Factor(codes, (*factor.levels, "<NA>"))
    return factor.with_levels(factor.used_levels())


def as_data(columns: Mapping[str, Value], size: int) -> pd.DataFrame:
    """New data of `size` rows, in which a single value is repeated."""
    full = {name: take(x, np.arange(size) % length(x)) for name, x in columns.items()}
    return pd.DataFrame({name: to_pandas(x) for name, x in full.items()}, pd.RangeIndex(size))


def spelt_value(value: Value) -> str:
    """One value or two, for a caption."""
    if isinstance(value, Matrix):
        return "its mean"
    if isinstance(value, Times):
        return " and ".join(label(x.floor("s", ambiguous=True)) for x in value.timestamps())
    if isinstance(value, Duration):
        return " and ".join(str(x.round("s")) for x in to_pandas(value))
    if isinstance(value, Factor):
        return " and ".join(value.used_levels())
    return " and ".join(format_number(x, 4) for x in numbers(value).tolist())
