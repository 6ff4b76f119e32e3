"""Reports that can be drawn. The plots package, which sits above them, registers how."""

from collections.abc import Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class OnePanel:
    """A report whose plot has one panel, unless it has more factors than a panel can show."""

    def plot(self, *, ax: "Axes | None" = None) -> "Axes | Any":
        """Draw the report, as `plot` does."""
        return draw_panel(self, ax)


class NamedPanels:
    """A report whose plot has a panel for each coefficient or term."""

    @overload
    def plot(self, *, which: str, ax: "Axes | None" = None) -> "Axes": ...
    @overload
    def plot(
        self, *, which: Sequence[str] | None = None, ax: "Axes | None" = None
    ) -> "Figure | Axes": ...
    def plot(
        self, *, which: str | Sequence[str] | None = None, ax: "Axes | None" = None
    ) -> "Figure | Axes":
        """Draw the report, or the panels that `which` names, as `plot` does."""
        return draw_panels(self, which, ax)


@singledispatch
def draw_panel(report: OnePanel, ax: "Axes | None") -> "Figure | Axes":
    raise NotImplementedError(f"No plot is registered for {type(report).__name__}.")


@singledispatch
def draw_panels(report: NamedPanels, which: object, ax: "Axes | None") -> "Figure | Axes":
    raise NotImplementedError(f"No plot is registered for {type(report).__name__}.")
