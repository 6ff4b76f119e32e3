"""What is drawn over the levels of a factor."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
lazy from matplotlib.cbook import boxplot_stats

from linmod.arrays import Floats, Integers
from linmod.data import Factor
from linmod.describe import Groups
from linmod.errors import LinmodError
from linmod.plots.canvas import INK, Style, style
from linmod.plots.marks import band, curve, points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_BOXES = 300


class Slot(NamedTuple):
    """One group's place at each level, which `groups` share side by side."""

    group: int = 0
    groups: int = 1

    @property
    def width(self) -> float:
        return 0.7 / self.groups

    @property
    def shift(self) -> float:
        return (self.group + 0.5) * self.width - 0.35


def check_boxes(name: str, factor: Factor) -> None:
    if len(factor.levels) > MAX_BOXES:
        raise LinmodError(f"{name} has {len(factor.levels):,} levels: too many boxes.")


def boxes(ax: "Axes", x: Factor, y: Floats, slot: Slot, means: bool = False) -> None:
    """One group's boxes. Whiskers reach the last values within 1.5 IQR of the quartiles."""
    look, levels = style(slot.group), Groups(len(y), x.codes, x.levels)
    places = np.flatnonzero(levels.counts) + slot.shift
    found = boxplot_stats([part for rows in levels.members() if len(part := y[rows])])
    ax.bxp(
        found,
        places,
        widths=0.85 * slot.width,
        patch_artist=True,
        showfliers=False,
        showcaps=False,
        manage_ticks=False,
        boxprops={"facecolor": (look.colour, 0.25), "edgecolor": look.colour},
        whiskerprops={"color": look.colour},
        medianprops={"color": INK, "linewidth": 2},
    )
    outliers = [box["fliers"] for box in found]
    points(ax, np.repeat(places, list(map(len, outliers))), np.concatenate(outliers), look)
    if means:
        centres = [box["mean"] for box in found]
        ax.plot(places, centres, linestyle="", marker=look.marker, color=INK, markerfacecolor="w")


class Track(NamedTuple):
    """Where a curve runs. Over a factor, it is a short level stroke at each level."""

    x: Floats
    repeats: int = 1

    @classmethod
    def over_levels(cls, levels: Floats | Integers, slot: Slot) -> Track:
        stroke = slot.shift + slot.width * np.array([-0.4, 0.4, np.nan])
        return cls((levels[:, None] + stroke).ravel(), 3)

    def line(self, ax: "Axes", heights: Floats, look: Style) -> Any:
        return curve(ax, self.x, heights.repeat(self.repeats), look)

    def band(self, ax: "Axes", low: Floats, high: Floats, look: Style) -> Any:
        return band(ax, self.x, low.repeat(self.repeats), high.repeat(self.repeats), look)
