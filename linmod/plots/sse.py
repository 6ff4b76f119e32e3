"""The surface that least squares descends."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.describe import sse
from linmod.errors import LinmodError
from linmod.models import Fit, Linear, linear_model
from linmod.plots.canvas import INK, ORANGE, axes, label, legend, new_figure, pyplot
from linmod.report import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_sse(
    fit: Fit, *, limits: ArrayLike | None = None, surface: bool = False, ax: "Axes | None" = None
) -> "Axes":
    """Plot the SSE of a model with two coefficients, and mark its minimum.

    It is R's ``contour``, or ``persp``, of `sse` over a grid.

    Parameters
    ----------
    fit : LinearModel
    limits : pair of pairs, optional
        The range of each coefficient, such as ``[(0, 10), (14, 17)]``. The default is four
        standard errors either side of the estimates.
    surface : bool
        Whether to draw in three dimensions, in place of contours.
    ax : matplotlib Axes, optional
        Where to draw. A surface needs one made with ``projection="3d"``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_sse(lm("Minutes ~ Units", computer_repair))
    >>> ax.get_legend().get_texts()[0].get_text()
    'Least SSE, 348.8, at (4.162, 15.51)'
    """
    model = linear_model(fit, "plot_sse")
    solution, names = model.solution, model.design.names
    if not solution.rank == len(names) == 2:
        raise LinmodError(
            f"plot_sse needs two coefficients, neither aliased, and the fit has {len(names)}, "
            f"of rank {solution.rank}. sse(fit, coefficients) works for any number."
        )
    ranges = _default_limits(model) if limits is None else _read_limits(limits)
    first, second = np.meshgrid(*(np.linspace(low, high, 201) for low, high in ranges))
    heights = np.asarray(sse(fit, np.stack([first, second], axis=-1)))
    if surface:
        ax = _surface(ax, first, second, heights)
    else:
        ax = _contours(axes(ax), first, second, heights)
    lowest = [*solution.estimates, solution.rss][: 2 + surface]
    look: dict[str, Any] = {"markersize": 11, "color": ORANGE, "markeredgecolor": "w", "zorder": 9}
    mark = ax.plot(*([value] for value in lowest), "X", **look)
    ax.set(xlim=ranges[0], ylim=ranges[1])
    least, *place = (format_number(value, 4) for value in (solution.rss, *solution.estimates))
    label(ax, *names)
    legend(ax, mark, [f"Least SSE, {least}, at ({', '.join(place)})"])
    return ax


def _default_limits(model: Linear) -> Floats:
    solution = model.solution
    # An exact fit has no standard errors, so the size of the response sets the scale.
    exact = solution.rss <= 1e-20 * float(solution.effects @ solution.effects)
    scale = (
        float(np.abs(solution.effects).max()) / 20 if exact else model.estimation.dispersion**0.5
    )
    reach = np.outer((scale or 1) * solution.unscaled_errors, [-4, 4])
    return np.asarray(solution.estimates[:, None] + reach)


def _read_limits(limits: ArrayLike) -> Floats:
    try:
        ranges = np.asarray(limits, dtype=float)
    except TypeError, ValueError:
        ranges = np.empty(0)
    if ranges.shape != (2, 2) or not (np.isfinite(ranges).all() and (np.diff(ranges) > 0).all()):
        raise LinmodError("limits needs (low, high) for each coefficient, as in [(0, 9), (4, 7)].")
    return ranges


def _contours(ax: "Axes", first: Floats, second: Floats, heights: Floats) -> "Axes":
    # A bowl rises as the square of the distance, so these levels make evenly spaced rings.
    levels = heights.min() + np.ptp(heights) * np.linspace(0, 1, 11) ** 2
    ax.contourf(first, second, heights, levels, colors=_shades(len(levels) - 1))
    rings = ax.contour(first, second, heights, levels[1:-1], colors=INK, linewidths=0.5)
    digits = 3 + max(int(np.log10(levels[1] / (levels[2] - levels[1]))), 0)
    ax.clabel(rings, fmt=lambda level: format_number(level, min(digits, 15)), fontsize="small")
    return ax


def _shades(count: int) -> Any:
    """Darkest at the bottom, and light enough everywhere for black text."""
    return pyplot().get_cmap("Blues")(np.linspace(0.55, 0.02, count))


def _surface(ax: Any, first: Floats, second: Floats, heights: Floats) -> Any:
    if ax is None:
        ax = new_figure(6.4, 5.2).add_subplot(projection="3d")
    elif axes(ax).name != "3d":
        raise LinmodError('A surface needs 3D axes: figure.add_subplot(projection="3d").')
    ax.plot_surface(first, second, heights, cmap="viridis", alpha=0.8, linewidth=0)
    ax.set_zlabel("SSE", fontsize="large", labelpad=10)
    ax.set_box_aspect(None, zoom=0.9)
    ax.locator_params(nbins=5)
    return ax
