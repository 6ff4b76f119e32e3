"""What all plots share: axes, colours, and text that stays as the user wrote it."""

import math
from collections.abc import Iterable, Sequence
from textwrap import fill, shorten
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from linmod.errors import LinmodError, did_you_mean
lazy from linmod.plots.notebook import PlotFigure

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE = COLOURS[:2]
INK, GREY = "#222222", "#777777"
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))

# A line of reference, behind the data.
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": "--", "zorder": 0.8}
DOTTED: dict[str, Any] = GUIDE | {"linestyle": ":"}

MAX_PANELS = 36


class Style(NamedTuple):
    """How one group is drawn. Colour is never all that tells two groups apart."""

    colour: str
    marker: str
    dashes: Any


def style(group: int) -> Style:
    """The style of a group, counted from 0. The first 56 differ in colour or marker."""
    return Style(
        COLOURS[group % len(COLOURS)], MARKERS[group % len(MARKERS)], DASHES[group % len(DASHES)]
    )


def pyplot() -> Any:
    """matplotlib's pyplot, or an error that says how to get it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise LinmodError(
            'Plots need matplotlib. Install it with: pip install ".[plot]" in your clone of '
            "linmod, or: pip install matplotlib"
        ) from error
    return plt


def new_figure(width: float, height: float) -> "Figure":
    plt = pyplot()
    figure: Figure = plt.figure(
        figsize=(width, height), layout="constrained", FigureClass=PlotFigure
    )
    return figure


def axes(ax: "Axes | None" = None, height: float = 0) -> "Axes":
    """The user's Axes, left in their own style, or else those of a new figure."""
    if ax is None:
        return _plain(new_figure(6.4, max(height, 4.4)).add_subplot())
    pyplot()
    if not isinstance(ax, Axes):
        raise LinmodError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")
    return ax


def panels(
    count: int,
    ax: "Axes | None",
    option: str = "which",
    *,
    height: float = 3.5,
    share_x: bool = False,
    share_y: bool = False,
) -> "tuple[Figure | Axes, list[Axes]]":
    """What a plot of so many panels returns, and the panels. One alone is returned as Axes."""
    if count == 1:
        ax = axes(ax, height)
        return ax, [ax]
    if ax is not None:
        raise LinmodError(
            f"ax= takes one panel, and this plot has {count}. Pick one with {option}=."
        )
    check_panels(count, option)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = new_figure(4.4 * columns, height * rows)
    places = [_plain(figure.add_subplot(rows, columns, at + 1)) for at in range(count)]
    for place in places[1:]:
        if share_x:
            place.sharex(places[0])
        if share_y:
            place.sharey(places[0])
    return figure, places


def check_panels(count: int, option: str) -> None:
    if count > MAX_PANELS:
        raise LinmodError(f"{count:,} panels would be too many to read. Pick some with {option}=.")


def chosen_panels(
    names: Sequence[str], drawable: Sequence[int], which: object, kind: str
) -> list[int]:
    """The positions of the names that `which` picks, or of all that can be drawn."""
    chosen = list(drawable) if which is None else []
    for name in [] if which is None else np.atleast_1d(np.asarray(which, dtype=object)):
        found = [at for at in drawable if names[at] == name]
        if not found:
            advice = did_you_mean(name, [names[at] for at in drawable])
            raise LinmodError(f"There is no {kind} {name!r} to plot. {advice}")
        chosen += found
    if not chosen:
        raise LinmodError(f"There are no {kind}s to plot.")
    return chosen


def _plain(ax: "Axes") -> "Axes":
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Text that matplotlib will show as it is, though it holds dollar signs."""
    return str(text).replace("$", r"\$") if pyplot().rcParams["text.parse_math"] else str(text)


def label(ax: "Axes", x: str, y: str, title: str = "") -> None:
    """Name the axes, and the panel if there is a `title`."""
    ax.set_xlabel(literal(fill(x, 48, break_long_words=False)), fontsize="large")
    ax.set_ylabel(literal(fill(y, 36, break_long_words=False)), fontsize="large")
    if title:
        ax.set_title(literal(title))


def caption(place: "Figure | Axes", text: str) -> None:
    """A grey note over a panel, or over all of a figure's."""
    if text:
        write = place.suptitle if isinstance(place, Figure) else place.set_title
        write(
            literal(fill(shorten(text, 180, placeholder=" ..."), 65)), fontsize="medium", color=GREY
        )


def level_ticks(ax: "Axes", levels: Sequence[str], positions: Iterable[float] = ()) -> None:
    """Name a factor's levels along the x axis, at 0, 1, ... unless `positions` are given."""
    every = math.ceil(len(levels) / 30)
    places = (list(positions) or list(range(len(levels))))[::every]
    names = [literal(level) for level in levels[::every]]
    ax.set_xlim(-0.6, len(levels) - 0.4)
    if len(names) * (max(map(len, names)) + 1) > 50:
        ax.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(places, names)


def legend(
    place: "Figure | Axes", handles: Sequence[Any], names: Sequence[str], title: str = ""
) -> None:
    """A key. A handle may be a tuple of artists, which are overlaid."""
    # A key goes beside the panel if it is long, or if it would be likely to hide some points.
    where: dict[str, Any] = {"loc": "best", "edgecolor": "0.85"}
    if isinstance(place, Figure):
        where = {"loc": "outside right center", "frameon": False}
    elif len(names) > 6 or sum(np.shape(x.get_offsets())[0] for x in place.collections) > 300:
        where = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    key = place.legend(
        handles,
        ["?"] * len(names),  # matplotlib would drop a name that starts with an underscore.
        title=literal(title) or None,
        ncols=math.ceil(len(names) / 16),
        **where,
    )
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(literal(name))
