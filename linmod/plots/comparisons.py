"""Differences between means, each with its interval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.means import Contrasts, TukeyHSD
from linmod.plots.canvas import BLUE, GUIDE, axes, chosen_panels, label, literal, panels
from linmod.plots.means import row_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_INTERVALS = 200


def plot_tukey(result: TukeyHSD, which: object, ax: "Axes | None") -> "Figure | Axes":
    """A panel for each term, as R's ``plot.TukeyHSD``."""
    terms = list(result)
    chosen = [terms[at] for at in chosen_panels(terms, range(len(terms)), which, "term")]
    tables = [result[term] for term in chosen]
    height = _height(max(map(len, tables)), "Pick a term of fewer levels with which=.")
    drawn, places = panels(len(chosen), ax, height=height)
    for term, table, place in zip(chosen, tables, places, strict=True):
        _intervals(place, list(table.index), table[["diff", "lwr", "upr"]].to_numpy().T, 0)
        title = f"{100 * result.level:g}% family-wise confidence level"
        label(place, f"Differences in mean levels of {term}", "", title)
    return drawn


def plot_contrasts(contrasts: Contrasts, ax: "Axes | None") -> "Axes":
    """The contrasts with their adjusted intervals, as ``plot`` of R's emmeans."""
    columns = [contrasts.values()[0], *contrasts.limits(contrasts.level)]
    names = row_labels(contrasts.labels)
    ax = axes(ax, _height(len(names), "Compare within groups, or with a control."))
    _intervals(ax, names, np.array([x.values for x in columns]), int(contrasts.has_ratios))
    label(ax, f"{contrasts.name}, with {100 * contrasts.level:g}% interval", "")
    return ax


def _height(count: int, advice: str) -> float:
    """The inches that so many intervals need."""
    if count > MAX_INTERVALS:
        raise LinmodError(f"{count:,} intervals would be too many to read. {advice}")
    return max(3.5, 1 + 0.2 * count)


def _intervals(ax: "Axes", names: Sequence[str], numbers: Floats, null: float) -> None:
    (value, lower, upper), y = numbers, np.arange(len(names))
    ax.hlines(y, lower, upper, color=BLUE, linewidth=1.5)
    ax.plot(value, y, "o", color=BLUE)
    ax.axvline(null, **GUIDE)
    ax.set_yticks(y, [literal(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
