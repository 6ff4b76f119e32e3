"""Marginal means with their intervals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import read
from linmod.errors import LinmodError
from linmod.means import Letters, Means, Method, level_names
from linmod.plots.canvas import Style, caption, label, legend, level_ticks, literal, panels, style
from linmod.plots.marks import coordinates

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


def plot_means(means: Means, ax: "Axes | None", letters: Sequence[str] = ()) -> "Figure | Axes":
    """Draw marginal means and their intervals, as ``emmip(..., CIs = TRUE)`` of R's emmeans.

    The first variable runs along the x axis, unless a covariate has several values. The next has
    a line for each level, so two factors make an interaction plot. Any others make the panels.
    """
    labels = means.labels
    numeric = [name for name in means.covariates if labels[name].nunique() > 1]
    along = (numeric or list(labels.columns))[0]
    others = [name for name in labels.columns if name != along and labels[name].nunique() > 1]
    lined, split = (others[:1], others[1:]) if ax is None else (others, [])
    (traces, names), (places, titles) = _combinations(labels[lined]), _combinations(labels[split])
    drawn, each = panels(len(titles), ax, "emmeans' at", share_x=bool(numeric), share_y=True)
    # At a factor's level, the lines step aside so that their intervals don't hide each other.
    aside = min(0.2 if letters else 0.08, 0.6 / len(names)) * (traces - (len(names) - 1) / 2)
    numbers = np.array([x.values for x in (means.values()[0], *means.limits(means.level))])
    for panel, (place, title) in enumerate(zip(each, titles, strict=True)):
        if numeric:
            x = coordinates(place.xaxis, read(along, labels[along]))
        else:
            x = _places(place, labels[[along]]) + aside
        handles, is_joined = [], bool(lined or numeric)
        for trace in range(len(names)):
            rows = np.flatnonzero((traces == trace) & (places == panel))
            handles += _trace(place, x[rows], numbers[:, rows], style(trace), is_joined)
            if letters:
                marks = [letters[at] for at in rows.tolist()]
                _mark(place, x[rows], numbers[2, rows], marks, style(trace))
        x_label = along if means.levels.get(along) != ["overall"] else ""
        y_label = f"{_quantity(means)}, with {100 * means.level:g}% interval"
        label(place, x_label, y_label, f"{', '.join(split)} = {title}" if split else "")
    if lined:
        legend(drawn, handles, names, ", ".join(lined))
    return drawn


def plot_letters(display: Letters, ax: "Axes | None") -> "Figure | Axes":
    """The means in the order of their levels, each under its letters."""
    if not isinstance(display.unranked, Means):
        raise LinmodError("Only the letters of means can be drawn. Plot the contrasts without cld.")
    means = display.unranked.summary(
        type="response" if display.undone else "link",
        level=display.level,
        adjust=cast(Method, display.display.adjust),
    )
    drawn = plot_means(means, ax, [display.letters[at] for at in np.argsort(display.order)])
    within = f" for one {' and '.join(means.by)}" if means.by else ""
    caption(drawn, f"Means{within} that share a letter were not shown to differ")
    return drawn


def _trace(ax: "Axes", x: Floats, numbers: Floats, look: Style, is_joined: bool) -> "list[Line2D]":
    order = np.argsort(x)
    x, (value, lower, upper) = x[order], numbers[:, order]
    ax.vlines(x, lower, upper, color=look.colour, linewidth=1.5)
    dashes = look.dashes if is_joined else "none"
    return ax.plot(x, value, color=look.colour, marker=look.marker, linestyle=dashes)


def _mark(ax: "Axes", x: Floats, tops: Floats, letters: Sequence[str], look: Style) -> None:
    for place, top, text in zip(x, tops, letters, strict=True):
        if np.isfinite(top):
            ax.annotate(
                literal(text),
                (place, top),
                (0, 3),
                textcoords="offset points",
                ha="center",
                color=look.colour,
            )
    ax.margins(y=0.1)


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
