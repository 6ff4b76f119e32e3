"""The criteria of the best subsets, against their size."""

import math
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd

from linmod.models import Fit
from linmod.plots.canvas import BLUE, ORANGE, chosen_panels, label, literal, panels
from linmod.selection import Criterion, Subsets

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMES = {"bic": "BIC", "cp": "Mallows' Cp", "adjr2": "Adjusted R²", "rsq": "R²", "rss": "RSS"}
_USUAL = ["bic", "cp", "adjr2", "which"]


def plot_subsets(found: Subsets[Fit], which: object, ax: "Axes | None") -> "Figure | Axes":
    """A panel for each criterion, and "which" for the columns of each subset, ranked by BIC."""
    names = [*_NAMES, "which"]
    chosen = [names[at] for at in chosen_panels(names, range(6), which or _USUAL, "panel")]
    drawn, places = panels(len(chosen), ax)
    for name, place in zip(chosen, places, strict=True):
        if name == "which":
            _members(place, found.which, found.table["bic"])
        else:
            _criterion(place, found.table[name], name)
    return drawn


def _criterion(ax: "Axes", values: "pd.Series[float]", name: str) -> None:
    ax.plot(values.index, values, "o-", color=BLUE)
    if name in get_args(Criterion) and values.notna().any():
        best = int(values.argmax() if name == "adjr2" else values.argmin())
        ax.plot(values.index[best], values.iloc[best], "o", color=ORANGE, markersize=10)
    ax.locator_params("x", integer=True)
    label(ax, "Size of the subset", _NAMES[name])


def _members(ax: "Axes", which: pd.DataFrame, bic: "pd.Series[float]") -> None:
    """As leaps draws it, with the best subset at the top."""
    ranked = bic.sort_values()
    shown = which.loc[ranked.index, which.any()]
    shades = np.where(shown, np.linspace(1, 0.35, len(shown))[:, None], 0)
    ax.imshow(shades, cmap="Greys", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.set_xticks(range(shown.shape[1]), list(map(literal, shown.columns)), rotation=90)
    every = math.ceil(len(ranked) / 15)
    ax.set_yticks(range(0, len(ranked), every), [f"{x:.1f}" for x in ranked.iloc[::every]])
    label(ax, "", "BIC")
