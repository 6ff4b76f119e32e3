"""Points, their labels and their rug, drawn in a time that hardly grows with their number."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from matplotlib.patheffects import withStroke

from linmod.arrays import Floats, Integers
from linmod.data import SECONDS_A_DAY, Factor, Times, Value, numbers
from linmod.describe import Groups, crossed
from linmod.errors import LinmodError
from linmod.plots.canvas import INK, ORANGE, Style, legend, literal, pyplot, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Beyond this many points, those that share a cell of a fine grid are drawn as one.
MAX_POINTS = 5000
GRID = 150
MAX_GROUPS = 32
CURVE_POINTS = 200
# The curve through points that are all of one group.
TREND = Style(ORANGE, "", "-")


def points(ax: "Axes", x: Floats, y: Floats, look: Style | None = None, crowd: int = 0) -> Integers:
    """Draw the finite points, of a `crowd` in the whole panel, and tell which were drawn.

    A point that stands for many is darker. No outlier is lost, as it would be from a sample.
    """
    look, crowd = look or style(0), max(crowd, len(x), 1)
    rows: Integers = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    alpha: Any = float(np.interp(np.log10(crowd), [1.5, 3.5], [0.85, 0.45]))
    if crowd > MAX_POINTS and len(rows):
        side = max(int(GRID * (len(x) / crowd) ** 0.25), 20)
        cells = _bins(x[rows], side) * side + _bins(y[rows], side)
        rows, counts = _one_of_each(cells, rows)
        alpha = 0.35 + 0.6 * counts / counts.max()
    area = float(np.interp(np.log10(crowd), [1.5, 4], [36, 7]))
    ax.scatter(
        x[rows], y[rows], area, color=look.colour, marker=look.marker, alpha=alpha, linewidths=0
    ).set_zorder(2.5 if crowd <= 200 else 1)  # A few points go over the curves, and many under.
    return rows


def _bins(x: Floats, count: int) -> Integers:
    low, high = x.min(), x.max()
    return np.asarray((x - low) / ((high - low) or 1) * (count - 1) + 0.5).astype(np.intp)


def _one_of_each(cells: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """A row from each cell that has any, and how many it has."""
    counts = np.bincount(cells)
    chosen = np.empty(len(counts), np.intp)
    chosen[cells] = rows
    return chosen[counts > 0], counts[counts > 0]


def distinct(x: Floats) -> Integers:
    """The positions of the values, less any that would be drawn on top of another."""
    rows = np.arange(len(x))
    if len(x) <= MAX_POINTS:
        return rows
    return np.union1d(_one_of_each(_bins(x, 1000), rows)[0], [x.argmin(), x.argmax()])


def draw_rug(ax: "Axes", x: Floats | None, y: Floats | None, colour: str) -> None:
    look: dict[str, Any] = {"color": colour, "linestyle": "", "markersize": 9, "alpha": 0.7}
    if y is not None:
        y = y[distinct(y)]
        ax.plot(np.zeros(len(y)), y, marker=1, transform=ax.get_yaxis_transform(), **look)
    if x is not None:
        x = x[distinct(x)]
        ax.plot(x, np.zeros(len(x)), marker=2, transform=ax.get_xaxis_transform(), **look)


def segments(
    ax: "Axes", x: Floats, start: ArrayLike, end: Floats, colour: str, width: float
) -> None:
    """Vertical strokes behind the points. As one broken line, thousands are quick to draw."""
    ends = np.column_stack(np.broadcast_arrays(start, end, np.nan)).ravel()
    ax.plot(np.repeat(x, 3), ends, color=colour, linewidth=width, zorder=0.9)


def curve(ax: "Axes", x: Floats, y: Floats, look: Style, width: float = 2) -> Any:
    """A line with a thin white edge, which keeps it in sight over points of its own colour."""
    edge = withStroke(linewidth=1.7 * width, foreground="white", alpha=0.7)
    return ax.plot(
        x, y, color=look.colour, linestyle=look.dashes, linewidth=width, path_effects=[edge]
    )[0]


def band(ax: "Axes", x: Floats, low: Floats, high: Floats, look: Style) -> Any:
    """Shading behind the points, and its edges in front of them."""
    for edge in (low, high):
        curve(ax, x, edge, look, 0.7)
    return ax.fill_between(x, low, high, color=look.colour, alpha=0.15, linewidth=0, zorder=0.5)


def largest(values: Floats, count: int) -> Integers:
    """The positions of the greatest values, in falling order."""
    keys = np.where(np.isnan(values), np.inf, -values)
    top = np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))
    top = top[np.argsort(keys[top], kind="stable")]
    return top[~np.isnan(values[top])]


def name_extremes(
    ax: "Axes", x: Floats, y: Floats, index: pd.Index, count: int, measures: Sequence[Floats]
) -> None:
    """Label the rows that are furthest from zero, so many by each measure."""
    if not count:
        return
    rows = np.unique(np.concatenate([largest(np.abs(each), count) for each in measures]))
    _name_points(ax, x[rows], y[rows], index[rows].tolist())


def _name_points(ax: "Axes", x: Floats, y: Floats, names: Sequence[object]) -> None:
    """Write each name beside its point, or on a leader if other named points are in the way."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi  # In points, as the offsets are.
    across, up = (x - left) / (right - left) * width, (y - bottom) / (top - bottom) * height
    taken = [(a - 2, a + 2, level) for a, level in zip(across, up, strict=True)]
    for at in np.argsort(-y, kind="stable"):
        room, inward = 5.0 * len(str(names[at])), -1 if across[at] > width / 2 else 1
        places = [(5 * inward, 0), (-5 * inward, 0)]
        places += [
            (12 * inward, step * (-12 if up[at] > height / 2 else 12)) for step in range(1, 6)
        ]
        for dx, dy in places:
            start, end = sorted(across[at] + [dx, dx + np.sign(dx) * room])
            clash = any(a < end and start < b and abs(up[at] + dy - c) < 9 for a, b, c in taken)
            if not clash and (dx * inward > 0 or (start > 0 and end < width)):
                break
        taken.append((start, end, up[at] + dy))
        leader = {"arrowstyle": "-", "linewidth": 0.6, "relpos": (dx < 0, 0.5), "shrinkA": 0}
        ax.annotate(
            literal(names[at]),
            (x[at], y[at]),
            xytext=(dx, dy),
            textcoords="offset points",
            ha="right" if dx < 0 else "left",
            va="center",
            fontsize="small",
            color=INK,
            arrowprops=leader if dy else None,
        ).set_in_layout(False)


def check_id_n(id_n: int) -> None:
    if not isinstance(id_n, int | np.integer) or id_n < 0:
        raise LinmodError(f"id_n, the number of rows to label, must be 0 or more, not {id_n!r}.")


def coordinates(axis: Any, value: Value) -> Floats:
    """Where numbers or dates lie along an axis, which is set up for dates if they are."""
    if not isinstance(value, Times):
        return numbers(value).reshape(-1)
    dates: Any = import_module("matplotlib.dates")  # It has no type annotations.
    axis.axis_date(value.zone)
    axis.set_major_formatter(dates.ConciseDateFormatter(axis.get_major_locator(), value.zone))
    days = value.values / (SECONDS_A_DAY if value.unit == "seconds" else 1)
    return np.asarray(days + dates.date2num(np.datetime64("1970-01-01")))


def plotted_groups(
    factors: dict[str, Factor], size: int, advice: str, most: int = MAX_GROUPS
) -> Groups:
    """The combinations of levels that occur, if they are few enough to tell apart."""
    groups = crossed(factors, size, ", ")
    if groups.codes is None:
        return groups
    used = np.flatnonzero(groups.counts)
    if len(used) > most:
        raise LinmodError(
            f"{groups.name} makes {len(used):,} groups, and a plot can tell {most} apart. " + advice
        )
    codes = (np.cumsum(groups.counts > 0) - 1)[groups.codes]
    return Groups(size, codes, tuple(groups.labels[at] for at in used), groups.name)


def key(
    place: "Figure | Axes",
    named: Sequence[str],
    title: str,
    lines: bool,
    others: dict[str, Any] | None = None,
) -> None:
    """A legend of the groups, if any are `named`, and then of some `others`."""
    handles = [
        pyplot().Line2D([], [], color=colour, marker=marker, linestyle=dashes if lines else "")
        for colour, marker, dashes in map(style, range(len(named)))
    ]
    if named or others:
        legend(place, [*handles, *(others or {}).values()], [*named, *(others or {})], title)
