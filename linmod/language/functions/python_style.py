"""The transforms of statsmodels' formulas, with the meanings that they have there."""

from typing import Any

import numpy as np
lazy from formulaic.transforms import TRANSFORMS

from linmod.arrays import Floats
from linmod.data import Matrix, Value, numbers
from linmod.errors import DataError
from linmod.language.functions.registry import count, function
from linmod.language.functions.summaries import scale
from linmod.language.operators import vector
from linmod.language.state import Recall, moments
from linmod.language.units import on_scale_of

# A cubic regression spline is built from dense matrices with a row and a column for each knot.
_MAX_KNOTS = 1000


@function("center")
def centred(recall: Recall, x: Value) -> Value:
    return scale(recall, x, scale=False)


@function("standardize")
def standardize(
    recall: Recall, x: Value, *, center: bool = True, rescale: bool = True, ddof: float = 0
) -> Value:
    """Unlike R's `scale`, it divides by n, and takes the spread about the mean in any case."""
    found = [recall(moments, column) for column in np.atleast_2d(numbers(x))]
    spreads = np.sqrt([np.divide(each.squares, each.present - ddof) for each in found])
    return scale(recall, x, center=bool(center), scale=spreads if rescale else False)


def _offer_spline(name: str) -> None:
    @function(name)
    def spline(
        recall: Recall,
        x: Value,
        *,
        df: float | None = None,
        knots: Any = None,
        lower_bound: Any = None,
        upper_bound: Any = None,
        constraints: str | None = None,
    ) -> Matrix:
        if (df is None) == (knots is None):
            raise DataError("give either df or knots")
        if constraints not in (None, "center"):
            raise DataError('the only constraints are "center"')
        values = vector(x)
        found = recall(moments, values)
        low = found.low if lower_bound is None else float(on_scale_of(x, lower_bound).item())
        high = found.high if upper_bound is None else float(on_scale_of(x, upper_bound).item())
        if not (np.isfinite(high - low) and low < high):
            raise DataError(f"the bounds must be distinct numbers, not {low} and {high}")
        options: dict[str, Any] = {
            "lower_bound": low,
            "upper_bound": high,
            "constraints": constraints,
        }
        if knots is None:
            options["df"] = count(df, "df", most=_MAX_KNOTS)
        else:
            options["knots"] = np.unique(on_scale_of(x, knots)).tolist()
            count(len(options["knots"]), "the number of knots", most=_MAX_KNOTS)
        if knots is None or constraints:
            state = recall(regression_knots, name, values, options)
        else:  # Nothing is left to learn, so partitions need no more than their bounds.
            state = regression_knots(name, np.array([low, high]), options)
        return Matrix(_basis(name, values, options, state))


def regression_knots(name: str, x: Floats, options: dict[str, Any]) -> dict[str, Any]:
    """The knots of a cubic regression spline, and the constraint that centres it."""
    state: dict[str, Any] = {}
    TRANSFORMS[name](x[np.isfinite(x)], **options, _state=state)
    return state


def _basis(name: str, x: Floats, options: dict[str, Any], state: dict[str, Any]) -> Floats:
    known = np.isfinite(x)
    # One row more, since formulaic takes neither missing values nor an empty column.
    filled = np.append(np.where(known, x, options["lower_bound"]), options["lower_bound"])
    columns = TRANSFORMS[name](filled, **options, _state=dict(state))
    return np.where(known, np.array(list(columns.values()))[:, :-1], np.nan)


_offer_spline("cr")
_offer_spline("cc")
