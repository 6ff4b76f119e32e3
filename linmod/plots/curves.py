"""The numbers that a plot of a fit draws for one stratum."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.data import Table, Times, Value, caller_scope, length, like, numbers, take, to_pandas
from linmod.describe import Coefficients, read_coefficients
from linmod.errors import DataError, LinmodError
from linmod.formula import Given, prediction_weights
from linmod.inference import Estimates, Interval, classical
from linmod.language import Node, parse
from linmod.means import estimate_with_offset
from linmod.plots.inputs import Inputs, as_data
from linmod.plots.marks import CURVE_POINTS
from linmod.plots.strata import Stratum

type Truth = Callable[[Floats], ArrayLike] | Coefficients

# Up to this many values of x, a curve is worked out at every one.
_EXACT = 1000


class FittedCurve:
    """The marginal mean at `steps` along x, within the stratum's own range."""

    def __init__(self, inputs: Inputs, stratum: Stratum) -> None:
        self.inputs, self.stratum, self.model = inputs, stratum, inputs.model
        rows, factor = stratum.spanned, inputs.x_factor
        if factor is None:
            self.steps = self._even_steps(rows)
        else:
            self.levels, first = np.unique(factor.codes[rows], return_index=True)
            self.steps = take(inputs.along, rows[first])
        self.means = inputs.averages(self.steps, stratum.values)
        self.estimates = self._estimates(self.means)

    def _even_steps(self, rows: Integers) -> Value:
        value = self.inputs.along
        x = numbers(take(value, rows))
        x = x[np.isfinite(x)]
        if not len(x):
            raise DataError(f"{self.inputs.x} has no finite values to plot. Choose another x.")
        steps = np.linspace(x.min(), x.max(), CURVE_POINTS)
        is_date = isinstance(value, Times) and value.unit == "days"
        return like(value, np.round(steps) if is_date else steps)

    def _estimates(self, means: Floats) -> Estimates:
        estimation = self.model.estimation
        return estimate_with_offset(estimation, means, classical(estimation))

    @property
    def heights(self) -> Floats:
        """The curve on the scale of the response."""
        return self._mean(self.estimates.value)

    def _mean(self, linear_predictor: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.model.estimation.link.inverse(linear_predictor)

    def at_rows(self) -> Floats:
        """The curve's height at the x of each of the stratum's rows."""
        inputs, rows = self.inputs, self.stratum.rows
        if inputs.x_factor is not None:
            return self.heights[np.searchsorted(self.levels, inputs.x_factor.codes[rows])]
        x = numbers(take(inputs.along, rows)).reshape(-1)
        result, finite = np.full(len(x), np.nan), np.isfinite(x)
        if finite.any():
            values, places = np.unique(x[finite], return_inverse=True)
            result[finite] = _traced(self._linear_predictor, values)[places]
        return self._mean(result)

    def _linear_predictor(self, x: Floats) -> Floats:
        means = self.inputs.averages(like(self.inputs.along, x), self.stratum.values)
        return self._estimates(means).value

    def limits(self, interval: Interval, level: float, weights: object) -> tuple[Floats, Floats]:
        noise = self._noise(weights) if interval == "prediction" else 0.0
        errors = np.sqrt(self.estimates.standard_error**2 + noise)
        ends = self.estimates._replace(standard_error=errors).interval(level)
        return self.model.estimation.link.limits(self.estimates.value, *ends)

    def _noise(self, weights: object) -> Floats | float:
        """The variance of a new observation about the curve."""
        model, inputs = self.model, self.inputs
        if weights is None and not model.spec.is_weighted:
            return model.estimation.dispersion
        columns = {**inputs.fixed, **self.stratum.values, inputs.x or "": self.steps}
        data = as_data(columns, length(self.steps))
        frame = replace(model.rows.frame.emptied(), table=Table(data))
        with np.errstate(divide="ignore"):
            found = prediction_weights(frame, self._read_weights(weights, data), caller_scope())
            return model.estimation.dispersion / found

    def _read_weights(self, weights: object, data: pd.DataFrame) -> Node | Given:
        if weights is not None:
            return parse(weights) if isinstance(weights, str) else Given(weights)
        own = self.model.spec.arguments.extras.get("weights")
        if isinstance(own, Node) and {*self.model.rows.frame.state.inputs_of([own])} <= {*data}:
            return own
        raise LinmodError(
            "The prediction band of a weighted fit needs the weight of a new observation. "
            "Give weights=, such as 1."
        )

    def true_heights(self, truth: Truth) -> Floats:
        if callable(truth):
            return _called(truth, pd.Series(to_pandas(self.steps)).to_numpy())
        model = self.model
        coefficients = read_coefficients(truth, model.design.names)
        if coefficients.ndim > 1:
            raise LinmodError("truth must be one vector of coefficients, or a function of x.")
        coefficients = np.where(model.estimation.aliased & np.isnan(coefficients), 0, coefficients)
        if not np.isfinite(coefficients).all():
            raise LinmodError("The coefficients in truth must be finite numbers.")
        return self._mean(self.means @ np.append(coefficients, 1))


def _traced(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """A function at rising values of x. Among very many, it is interpolated where it is straight.

    An interval is halved until its middle lies on its chord, so a jump is found exactly.
    """
    known = np.unique(np.linspace(0, len(x) - 1, _EXACT).round().astype(np.intp))
    result = np.full(len(x), np.nan)
    result[known] = function(x[known])
    tolerance = 1e-7 * np.ptp(result[known]) + 1e-13 * np.abs(result[known]).max()
    low, high = known[:-1], known[1:]
    while (wide := high - low > 1).any():
        low, high = low[wide], high[wide]
        middle = (low + high) // 2
        result[middle] = function(x[middle])
        share = (x[middle] - x[low]) / (x[high] - x[low])
        chord = result[low] + share * (result[high] - result[low])
        # A parabola leaves its chord by this share of its greatest distance from it.
        bent = np.abs(chord - result[middle]) > 4 * share * (1 - share) * tolerance
        low, high = np.append(low[bent], middle[bent]), np.append(middle[bent], high[bent])
        known = np.union1d(known, middle)
    return np.asarray(np.interp(x, x[known], result[known]))


def _called(function: Callable[[Any], Any], x: Any) -> Floats:
    try:
        found = function(x)
    except TypeError, ValueError:  # Such as math.exp, which takes one number at a time.
        found = [function(each) for each in x]
    heights = np.asarray(found, dtype=float)
    if heights.shape not in ((), x.shape):
        raise LinmodError("truth must return one number for each value of x.")
    return np.broadcast_to(heights, len(x))
