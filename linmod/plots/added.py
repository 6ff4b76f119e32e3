"""Added-variable plots: each coefficient as the slope of a simple regression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from linmod.arrays import Floats
from linmod.models import Fit, FittedRows, model_of
from linmod.plots.canvas import label, panels
from linmod.plots.histograms import chosen_coefficients
from linmod.plots.marks import TREND, check_id_n, curve, largest, name_points, points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def av_plots(
    fit: Fit,
    *,
    which: str | Sequence[str] | None = None,
    id_n: int = 2,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Added-variable plots, as car's ``avPlots``.

    Each panel plots what the other columns leave of the response against what they leave of
    one column. The line's slope is that column's coefficient, and its residuals are the fit's.

    Parameters
    ----------
    fit : LinearModel
    which : str or list of str, optional
        Names of coefficients. The default is all but the intercept and any that are aliased.
    id_n : int
        How many rows to label for their large residuals, and how many for their extreme x.
    ax : matplotlib Axes, optional
        Where to draw a single panel.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> figure = av_plots(lm("mpg ~ wt + hp", mtcars))
    >>> [ax.get_xlabel() for ax in figure.axes]
    ['wt | others', 'hp | others']
    """
    model = model_of(fit)
    fitted, solution = model.in_memory(), model.estimation.solution
    rows = fitted.partition.observed
    check_id_n(id_n)
    drawable = ~solution.aliased
    if which is None and model.terms.intercept:
        drawable[0] = False
    chosen = chosen_coefficients(model.design.index, drawable, which)
    result, places = panels(len(chosen), ax)
    residuals, index = fitted.residuals[rows], fitted.partition.frame.index[rows]
    for column, place in zip(chosen, places, strict=True):
        x, slope = (
            _left_by_others(fitted, column)[rows],
            solution.with_aliased(solution.estimates)[column],
        )
        y = residuals + slope * x
        points(place, x, y)
        ends = np.array([x.min(), x.max()])
        curve(place, ends, slope * ends, TREND)
        named = np.union1d(largest(np.abs(residuals), id_n), largest(np.abs(x - x.mean()), id_n))
        name_points(place, x[named], y[named], index[named].tolist())
        response = model.spec.response.shown
        label(place, f"{model.design.names[column]} | others", f"{response} | others")
    return result


def _left_by_others(rows: FittedRows, column: int) -> Floats:
    """A column's residuals on the other columns: X·v/vⱼ, where v is column j of (XᵀWX)⁻¹."""
    solution = rows.estimation.solution
    row = solution.with_aliased(solution.inverse)[column]
    return rows.partition.times(solution.centred_inverse @ row / (row @ row), solution.centre)
