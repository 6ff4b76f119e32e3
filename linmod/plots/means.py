"""Marginal means with their intervals."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import read
from linmod.means import Means, level_names
from linmod.plots.canvas import axes, label, legend, level_ticks, style
from linmod.plots.marks import coordinates

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_means(means: Means, ax: "Axes | None") -> "Axes":
    """Draw marginal means and their intervals, as ``emmip(..., CIs = TRUE)`` of R's emmeans.

    The first variable runs along the x axis, unless a covariate has several values. Each
    combination of the others gets a line, so two factors make an interaction plot.
    """
    labels, ax = means.labels, axes(ax)
    numeric = [name for name in means.covariates if labels[name].nunique() > 1]
    along = (numeric or list(labels.columns))[0]
    others = [name for name in labels.columns if name != along and labels[name].nunique() > 1]
    traces, names = _combinations(labels[others])
    # At a factor's level, the lines step aside so that their intervals don't hide each other.
    aside = min(0.08, 0.5 / len(names)) * (traces - (len(names) - 1) / 2)
    if numeric:
        x = coordinates(ax.xaxis, read(along, labels[along]))
    else:
        x = _places(ax, labels[[along]]) + aside
    value = means.values()[0].values
    lower, upper = (column.values for column in means.limits(means.level))
    handles = []
    for trace in range(len(names)):
        rows = np.flatnonzero(traces == trace)
        rows, look = rows[np.argsort(x[rows])], style(trace)
        dashes = look.dashes if others or numeric else "none"
        ax.vlines(x[rows], lower[rows], upper[rows], color=look.colour, linewidth=1.5)
        handles += ax.plot(
            x[rows], value[rows], color=look.colour, marker=look.marker, linestyle=dashes
        )
    if others:
        legend(ax, handles, names, ", ".join(others))
    x_label = along if means.levels.get(along) != ["overall"] else ""
    label(ax, x_label, f"{_quantity(means)}, with {100 * means.level:g}% interval")
    return ax


def row_labels(labels: pd.DataFrame) -> list[str]:
    columns = [level_names(column) for _, column in labels.items()]
    return [", ".join(row) for row in zip(*columns, strict=True)] or [""] * len(labels)


def _combinations(labels: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Which line each row is on, and the lines' names."""
    codes, names = pd.factorize(pd.Index(row_labels(labels)))
    return codes.astype(np.float64), names.tolist()


def _places(ax: "Axes", column: pd.DataFrame) -> Floats:
    """Name a factor's levels along the x axis, and give each row's place there."""
    codes, levels = _combinations(column)
    level_ticks(ax, levels)
    return codes


def _quantity(means: Means) -> str:
    if means.name.endswith(".trend"):
        return f"Slope of {means.name.removesuffix('.trend')}"
    return "Response" if means.undone else f"Mean {means.response}"
