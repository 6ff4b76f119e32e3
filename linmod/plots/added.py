"""Added-variable plots: each coefficient as the slope of a simple regression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from linmod.arrays import Floats
from linmod.models import Fit, FittedRows, GeneralizedRows, unabsorbed_model
from linmod.plots.canvas import chosen_panels, label, panels
from linmod.plots.marks import TREND, check_id_n, curve, name_extremes, points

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
    For a glm the response is the working one, and both axes are times the roots of the working
    weights, so that the residuals are Pearson's.

    Parameters
    ----------
    fit : fit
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
    model = unabsorbed_model(fit, "av_plots")
    fitted = model.in_memory()
    rows = fitted.observed
    check_id_n(id_n)
    first = model.terms.intercept if which is None else 0
    drawable = [at for at in model.estimation.kept.tolist() if at >= first]
    chosen = chosen_panels(model.design.names, drawable, which, "coefficient")
    result, places = panels(len(chosen), ax)
    scale = np.sqrt(fitted.weights) if isinstance(fitted, GeneralizedRows) else 1.0
    residuals, index = (scale * fitted.residuals)[rows], fitted.partition.frame.index[rows]
    for column, place in zip(chosen, places, strict=True):
        x = (scale * _left_by_others(fitted, column))[rows]
        slope = model.estimation.coefficients()[column]
        y = residuals + slope * x
        points(place, x, y)
        ends = np.array([x.min(), x.max()])
        curve(place, ends, slope * ends, TREND)
        name_extremes(place, x, y, index, id_n, [residuals, x - x.mean()])
        response = model.spec.response.shown
        label(place, f"{model.design.names[column]} | others", f"{response} | others")
    return result


def _left_by_others(rows: FittedRows, column: int) -> Floats:
    """A column's residuals on the other columns: X·v/vⱼ, where v is column j of (XᵀWX)⁻¹."""
    solution = rows.estimation.solution
    row = solution.with_aliased(solution.inverse)[column]
    return rows.partition.times(solution.centred_inverse @ row / (row @ row), solution.centre)
