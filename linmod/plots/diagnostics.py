"""R's six diagnostic panels for a fit."""

from collections.abc import Callable, Sequence
from math import prod
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
lazy from matplotlib.ticker import MaxNLocator

from linmod.arrays import Floats
from linmod.data import Factor
from linmod.describe import crossed
from linmod.errors import check_choice
from linmod.models import Fit, FittedRows, Generalized, unabsorbed_model
from linmod.plots.canvas import BLUE, DOTTED, GREY, GUIDE, label, level_ticks, literal, panels
from linmod.plots.cases import Cases, plotting_positions
from linmod.plots.marks import TREND, check_id_n, curve, name_extremes, points, segments
from linmod.plots.smooth import residual_smooth

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_PANELS = (1, 2, 3, 5)
MAX_CELLS = 10_000
COOK_LEVELS = (0.5, 1.0)
_NOTE: dict[str, Any] = {"color": GREY, "fontsize": "small", "textcoords": "offset points"}


def plot_diagnostics(fit: Fit, which: object, id_n: int, ax: "Axes | None") -> "Figure | Axes":
    chosen = DEFAULT_PANELS if which is None else which
    chosen = np.atleast_1d(np.asarray(chosen, dtype=object)).tolist()
    for number in chosen or [None]:
        check_choice(
            "which", int(number) if isinstance(number, np.integer) else number, range(1, 7)
        )
    check_id_n(id_n)
    model = unabsorbed_model(fit, "plot")
    kind = _GeneralizedPanels if isinstance(model, Generalized) else _Panels
    draw = kind(model.in_memory(), id_n, chosen)
    painters = (
        draw.versus_fitted,
        draw.qq,
        draw.scale,
        draw.cook,
        draw.leverage,
        draw.cook_leverage,
    )
    result, places = panels(len(chosen), ax)
    for number, place in zip(chosen, places, strict=True):
        painters[number - 1](place)
    if len(chosen) > 1:
        title = shorten(f"{model.spec.function}({fit.formula})", 80, placeholder=" ...")
        places[0].figure.suptitle(literal(title), color=GREY)
    return result


class _Panels:
    """The measures of the rows whose weight is not zero, and a method to draw each panel."""

    fitted_name, residual_name = "Fitted values", "Residuals"
    standardised_name = "Standardized residuals"

    def __init__(self, rows: FittedRows, id_n: int, chosen: Sequence[int]) -> None:
        self.all_rows, self.id_n, self.rows = rows, id_n, rows.observed
        self.frame, self.rank = rows.partition.frame, rows.estimation.rank
        self.index = self.frame.index[self.rows]
        self.residuals, self.fitted = (x[self.rows] for x in self.residuals_and_fit())
        if set(chosen) != {1}:
            self.cases = Cases(rows)

    def residuals_and_fit(self) -> tuple[Floats, Floats]:
        return self.all_rows.residuals, self.all_rows.fitted

    def cloud(self, ax: "Axes", x: Floats, y: Floats) -> None:
        points(ax, x, y)
        curve(ax, *residual_smooth(self.all_rows, x, y), TREND)

    def name(self, ax: "Axes", x: Floats, y: Floats, extremity: Floats) -> None:
        name_extremes(ax, x, y, self.index, self.id_n, [extremity])

    def versus_fitted(self, ax: "Axes") -> None:
        self.cloud(ax, self.fitted, self.residuals)
        ax.axhline(0, **GUIDE)
        self.name(ax, self.fitted, self.residuals, self.residuals)
        label(ax, self.fitted_name, self.residual_name, "Residuals vs Fitted")

    def qq(self, ax: "Axes") -> None:
        self.quantiles(ax, self.cases.standardised, scipy.special.ndtri, self.standardised_name)

    def quantiles(self, ax: "Axes", y: Floats, law: Callable[[Floats], Floats], name: str) -> None:
        """Plot values against the quantiles of a law, with a line through the quartiles."""
        (order, probabilities), x = plotting_positions(y), np.full(len(y), np.nan)
        x[order] = law(probabilities)
        points(ax, x, y)
        quartiles = np.array([0.25, 0.75])
        line = np.polyfit(law(quartiles), np.quantile(y[order], quartiles), 1)
        ends = x[order[[0, -1]]]
        ax.plot(ends, np.polyval(line, ends), **GUIDE)
        self.name(ax, x, y, y)
        label(ax, "Theoretical Quantiles", name, "Q-Q Residuals")

    def scale(self, ax: "Axes") -> None:
        y = np.sqrt(np.abs(self.cases.standardised))
        self.cloud(ax, self.fitted, y)
        ax.set_ylim(bottom=0)
        self.name(ax, self.fitted, y, y)
        label(ax, self.fitted_name, f"√|{self.standardised_name}|", "Scale-Location")

    def cook(self, ax: "Axes") -> None:
        # As in R, rows that na_action="exclude" set aside keep their numbers.
        distances = self.all_rows.labelled(
            self.cases.influence.cooks_distance(), observed_only=True
        )
        y = distances.to_numpy()
        x = np.arange(1.0, len(y) + 1)
        # Of the strokes that would fall on one another, only the tallest can be seen.
        starts = np.arange(0, len(y), max(len(y) // 2000, 1))
        segments(ax, x[starts], 0, np.fmax.reduceat(y, starts), BLUE, 1.5 if len(y) < 200 else 0.8)
        ax.set_ylim(bottom=0)
        ax.locator_params(axis="x", integer=True, nbins=5)
        name_extremes(ax, x, y, distances.index, self.id_n, [y])
        label(ax, "Obs. number", "Cook's distance", "Cook's distance")

    def leverage(self, ax: "Axes") -> None:
        factors = self.factors()
        cells = prod(len(factor.levels) for factor in factors.values())
        if 1 < cells <= MAX_CELLS and np.ptp(self.cases.hat) <= 1e-10 * self.cases.hat.mean():
            self.factor_levels(ax, factors)
            return
        x, y = self.cases.hat, self.cases.standardised
        self.cloud(ax, x, y)
        ax.axhline(0, **DOTTED)
        ax.set_xlim(0, min(1.08 * x[x < 1].max(), 1))
        ax.margins(y=0.1)
        ax.set_ylim(ax.get_ylim())  # The contours must not stretch the axis.
        ax.locator_params(axis="x", nbins=6)
        self.cook_contours(ax)
        self.name(ax, x, y, self.cases.distance)
        label(ax, "Leverage", self.standardised_name, "Residuals vs Leverage")

    def cook_contours(self, ax: "Axes") -> None:
        hat = np.linspace(0, ax.get_xlim()[1], 201)[1:]
        bottom, top = ax.get_ylim()
        for level in COOK_LEVELS:
            height = np.sqrt(level * self.rank * (1 - hat) / hat)
            for y in (height, -height):
                ax.plot(hat, y, **GUIDE)
                if bottom < y[-1] < top:
                    ax.annotate(f"{level:g}", (hat[-1], y[-1]), (3, 0), va="center", **_NOTE)
        ax.annotate("- - Cook's distance", (0, 0), (4, 4), xycoords="axes fraction", **_NOTE)

    def factors(self) -> dict[str, Factor]:
        frame, terms = self.frame, self.frame.terms
        return {
            terms.variables[at].text: frame.kept(frame.factor(at))
            for at in terms.predictors
            if isinstance(frame.values[at], Factor)
        }

    def factor_levels(self, ax: "Axes", factors: dict[str, Factor]) -> None:
        """In a balanced design all the leverages are equal, so R shows the cells instead."""
        cells = crossed(dict(reversed(factors.items())), self.frame.size)
        x, y = np.asarray(cells.codes, dtype=float)[self.rows], self.cases.standardised
        name, first = next(iter(factors.items()))
        each = len(cells.labels) / len(first.levels)
        self.cloud(ax, x, y)
        ax.axhline(0, **DOTTED)
        level_ticks(ax, first.levels, (np.arange(len(first.levels)) + 0.5) * each - 0.5)
        ax.set_xlim(-0.5, len(cells.labels) - 0.5)
        self.name(ax, x, y, y)
        title = "Constant Leverage:\nResiduals vs Factor Levels"
        label(ax, f"Factor Level Combinations, by {name}", self.standardised_name, title)

    def cook_leverage(self, ax: "Axes") -> None:
        hat, y = np.where(self.cases.hat < 1, self.cases.hat, np.nan), self.cases.distance
        x = hat / (1 - hat)
        self.cloud(ax, x, y)
        right, top = 1.06 * np.nanmax(x), 1.1 * np.nanmax(y)
        # On this scale, the rows that share a standardised residual lie on a ray.
        for size in _round_numbers(np.nanmax(np.abs(self.cases.standardised)))[1:]:
            slope = size**2 / self.rank
            end = min(right, top / slope)
            ax.plot([0, end], [0, slope * end], **GUIDE)
            shift = (3, -3) if end == right else (0, -9)
            ax.annotate(f"{size:g}", (end, slope * end), shift, annotation_clip=False, **_NOTE)
        ticks = _round_numbers(right / (1 + right))
        ticks = ticks[ticks < 1]
        ax.set_xticks(ticks / (1 - ticks), [f"{tick:g}" for tick in ticks])
        ax.set(xlim=(0, right), ylim=(0, top))
        self.name(ax, x, y, y)
        label(ax, "Leverage h", "Cook's distance", "Cook's dist vs Leverage h/(1 − h)")


class _GeneralizedPanels(_Panels):
    """Pearson residuals against the linear predictor, and a half-normal plot of deviance ones."""

    fitted_name, residual_name = "Predicted values", "Pearson Residuals"
    standardised_name = "Std. Pearson resid."

    def residuals_and_fit(self) -> tuple[Floats, Floats]:
        rows = self.all_rows
        return rows.pearson_residuals, rows.estimation.linear_predictor(rows.partition)

    def qq(self, ax: "Axes") -> None:
        y = np.abs(self.cases.influence.standardised()[self.rows])
        self.quantiles(ax, y, lambda p: scipy.special.ndtri((1 + p) / 2), "|Std. Deviance resid.|")


def _round_numbers(top: float) -> Floats:
    return np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top))
