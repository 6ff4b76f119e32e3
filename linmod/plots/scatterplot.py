"""A picture of the data before any model: a scatter plot, or box plots."""

from typing import TYPE_CHECKING

import numpy as np

from linmod.arrays import Floats
from linmod.data import Data, Factor, Logical, Value, Variables, as_factor, missing, numbers, take
from linmod.describe import FormulaParts
from linmod.errors import DataError, FormulaError, warn
from linmod.language import Node
from linmod.plots.canvas import GUIDE, Style, axes, label, level_ticks, style
from linmod.plots.levels import Slot, boxes, check_boxes
from linmod.plots.marks import TREND, coordinates, curve, draw_rug, key, plotted_groups, points

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def scatter(
    formula: str,
    data: Data | None = None,
    *,
    line: bool = False,
    means: bool = False,
    rug: bool = False,
    ax: "Axes | None" = None,
    env: Variables | None = None,
) -> "Axes":
    """Plot y against x, as ggformula's ``gf_point``, or ``gf_boxplot`` if x is a factor.

    Parameters
    ----------
    formula : str
        ``"y ~ x"``, or ``"y ~ x | g"`` to give each group its own colour and marker.
        Rows with a missing value are left out.
    data, env
        As in `lm`.
    line : bool
        Whether to add each group's least-squares line. Boxes get a mark at their mean.
    means : bool
        Whether to add lines at the overall means.
    rug : bool
        Whether to mark each value along its axis.
    ax : matplotlib Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = scatter("Minutes ~ Units", computer_repair, line=True, means=True)
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Units', 'Minutes')
    """
    read = FormulaParts(formula, data, env)
    left, right = read.both_sides()
    given = read.factors(read.given)
    y_value, x_value, *factors = _complete(read, left, right, given)
    by = dict(zip(given, map(as_factor, factors), strict=True))
    groups = plotted_groups(by, len(numbers(y_value)), "Group by fewer, as cut(x, 4) does.")
    if isinstance(x_value, Factor):
        x_value = x_value.with_levels(x_value.used_levels())
        check_boxes(right.text, x_value)
    ax = axes(ax)
    y = coordinates(ax.yaxis, y_value)
    x = x_value if isinstance(x_value, Factor) else coordinates(ax.xaxis, x_value)
    for at, rows in enumerate(groups.members()):
        if isinstance(x, Factor):
            boxes(ax, take(x, np.arange(len(y))[rows]), y[rows], Slot(at, len(groups.labels)), line)
        else:
            points(ax, x[rows], y[rows], style(at), len(y))
            if line:
                _least_squares_line(ax, x[rows], y[rows], style(at) if by else TREND)
        if rug:
            draw_rug(ax, None if isinstance(x, Factor) else x[rows], y[rows], style(at).colour)
    if means:
        ax.axhline(y.mean(), **GUIDE)
    if isinstance(x, Factor):
        level_ticks(ax, x.levels)
    elif means:
        ax.axvline(x.mean(), **GUIDE)
    label(ax, right.shown, left.shown)
    key(ax, groups.labels if by else (), groups.name, lines=line and not isinstance(x, Factor))
    return ax


def _complete(read: FormulaParts, left: Node, right: Node, given: dict[str, Factor]) -> list[Value]:
    """y, x and the grouping factors, on the rows that can be drawn."""
    if right.is_chain("+", ":"):
        raise FormulaError(
            f'scatter takes one x. For groups write "y ~ x | g", and for a sum I({right.text}).'
        )
    y, x = read.numeric(left), read.value(right)
    x = read.factor(right) if isinstance(x, Factor | Logical) else read.numeric(right)
    values = [y, x, *given.values()]
    lost = np.logical_or.reduce([missing(value) for value in values])
    for node, value in ((left, y), (right, x)):
        if not isinstance(value, Factor) and (infinite := np.isinf(numbers(value))).any():
            warn(f"{node.text} is infinite in {infinite.sum():,} row(s), which are not plotted.")
            lost |= infinite
    if lost.all():
        raise DataError("There is nothing to plot: no row has all the variables.")
    return [take(value, np.flatnonzero(~lost)) for value in values] if lost.any() else values


def _least_squares_line(ax: "Axes", x: Floats, y: Floats, look: Style) -> None:
    ends, deviations = np.array([x.min(), x.max()]), x - x.mean()
    if ends[0] < ends[1]:
        slope = deviations @ (y - y.mean()) / (deviations @ deviations)
        heights = y.mean() + slope * (ends - x.mean())
        curve(ax, ends, heights, look)
