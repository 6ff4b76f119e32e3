"""The data with the fitted curve."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.data import Table, Times, Value, caller_scope, length, like, numbers, take, to_pandas
from linmod.describe import Coefficients, read_coefficients
from linmod.errors import DataError, LinmodError, check_choice, check_level, warn
from linmod.formula import Given, prediction_weights
from linmod.inference import Interval, classical
from linmod.language import Node, parse
from linmod.means import estimate_with_offset, read_at
from linmod.models import Fit, Model, model_of
from linmod.plots.canvas import GREY, INK, Style, axes, label, level_ticks, literal, style
from linmod.plots.inputs import Inputs, as_data
from linmod.plots.levels import Slot
from linmod.plots.marks import (
    TREND,
    band,
    coordinates,
    curve,
    key,
    plotted_groups,
    points,
    segments,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE_POINTS = 200


def plot_fit(
    fit: Fit,
    x: str | None = None,
    *,
    interval: Interval = "none",
    level: float = 0.95,
    residuals: bool = False,
    truth: Callable[[Floats], ArrayLike] | Coefficients | None = None,
    at: Mapping[str, object] | None = None,
    weights: str | float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the data and the fitted curve, one for each group, as mosaic's ``plotModel``.

    The y axis is the formula's left side, and the x axis a variable as it is in the data.
    The model's factors make the groups. A curve is `emmeans` at each x: a covariate is held at
    its mean, or averaged over its two values, as a caption says. Rows of weight zero are not drawn.

    Parameters
    ----------
    fit : LinearModel
    x : str, optional
        The variable along the x axis. The default is the first numeric one, or the first factor.
    interval : {"none", "confidence", "prediction"}
        A pointwise band for the mean, or for one new observation.
    level : float
        The band's level.
    residuals : bool
        Whether to join each point to its own fitted value.
    truth : function or coefficients, optional
        A "true" curve to add: a function of x, or coefficients for the model's columns.
    at : mapping, optional
        Values at which to hold other variables, such as ``{"hp": 100}``.
    weights : str or number, optional
        For the prediction band of a weighted fit, as in `predict`. The default is the fit's
        own expression, if it uses only the model's variables.
    ax : matplotlib Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_fit(lm("mpg ~ log(wt) + factor(am)", mtcars), interval="confidence")
    >>> ax.get_xlabel(), [text.get_text() for text in ax.get_legend().get_texts()]
    ('wt', ['0', '1', '95% confidence'])
    """
    check_choice("interval", interval, ("none", "confidence", "prediction"))
    check_level(level)
    model = model_of(fit)
    view = _View(model, x, read_at(at))
    # All that can go wrong does so before anything is drawn.
    members = [np.arange(view.size)[rows] for rows in view.groups.members()]
    means = [view.inputs.averages(view.steps(rows), rows[0]) for rows in members]
    noise = [view.noise(rows, weights) if interval == "prediction" else 0.0 for rows in members]
    fits = [_limits(model, *each, level) for each in zip(means, noise, strict=True)]
    truths = [
        None if truth is None else view.true_curve(truth, *each)
        for each in zip(members, means, strict=True)
    ]
    if any(each["fit"].isna().any() for each in fits):
        warn("The fit is rank-deficient, and what it cannot determine of a curve is not drawn.")

    ax = axes(ax)
    across, others = view.positions(ax), {}
    fitted = model.in_memory()
    y, means_of_rows = fitted.partition.y[view.inputs.rows], fitted.fitted[view.inputs.rows]
    for group, rows in enumerate(members):
        look, xs = style(group), across[rows] + view.dodge(group)
        drawn = points(ax, xs, y[rows], look, view.size)
        if residuals:
            segments(
                ax,
                xs[drawn],
                means_of_rows[rows[drawn]],
                y[rows[drawn]],
                GREY,
                0.8 if view.size < 500 else 0.1,
            )
        look, path = look if view.by else TREND, _Path(view, ax, rows, group)
        line = path.line(fits[group]["fit"], look)
        if truth is not None and not view.by:
            others["Fitted"] = line
        if interval != "none":
            others.setdefault(f"{100 * level:g}% {interval}", path.band(fits[group], look))
        if truth is not None:
            others["True"] = path.line(truths[group], Style(INK, "", ":"))
    view.annotate(ax)
    key(ax, view.groups, lines=True, others=others)
    return ax


class _View:
    """Which variable runs along x, which make the groups, and where the rest are held."""

    def __init__(self, model: Model, x: str | None, at: Mapping[str, object]) -> None:
        self.model, self.inputs = model, Inputs(model, x, at)
        self.size = len(self.inputs.rows)
        self.x = x = self.inputs.x
        self.factor = self.inputs.factors.get(x or "")
        self.value = np.arange(1.0, self.size + 1) if x is None else self.inputs.values[x]
        self.by = {name: self.inputs.factors[name] for name in self.inputs.by}
        self.groups = plotted_groups(self.by, self.size, "Hold a factor at one level with at=.")

    def steps(self, rows: Integers) -> Value:
        """The values of x at which a group's curve is worked out: within the group's own range."""
        if self.factor is not None:
            return take(self.value, rows[np.unique(self.factor.codes[rows], return_index=True)[1]])
        x = numbers(take(self.value, rows))
        x = x[np.isfinite(x)]
        if not len(x):
            raise DataError(f"{self.x} has no finite values to plot. Choose another x.")
        steps = np.linspace(x.min(), x.max(), CURVE_POINTS)
        is_date = isinstance(self.value, Times) and self.value.unit == "days"
        return like(self.value, np.round(steps) if is_date else steps)

    def noise(self, rows: Integers, weights: object) -> Floats | float:
        """The variance of a new observation about a group's curve."""
        if weights is None and not self.model.spec.is_weighted:
            return self.model.estimation.dispersion
        steps = self.steps(rows)
        own = {name: take(self.inputs.values[name], rows[:1]) for name in self.by}
        data = as_data({**self.inputs.fixed, **own, self.x or "": steps}, length(steps))
        frame = replace(self.model.rows.frame.emptied(), table=Table(data))
        with np.errstate(divide="ignore"):
            found = prediction_weights(frame, self.read_weights(weights, data), caller_scope())
            return self.model.estimation.dispersion / found

    def read_weights(self, weights: object, data: pd.DataFrame) -> Node | Given:
        if weights is not None:
            return parse(weights) if isinstance(weights, str) else Given(weights)
        own = self.model.spec.arguments.extras.get("weights")
        if isinstance(own, Node) and {*self.model.rows.frame.state.inputs_of([own])} <= {*data}:
            return own
        raise LinmodError(
            "The prediction band of a weighted fit needs the weight of a new observation. "
            "Give weights=, such as 1."
        )

    def true_curve(
        self, truth: Callable[[Floats], ArrayLike] | Coefficients, rows: Integers, means: Floats
    ) -> Floats:
        if callable(truth):
            return _heights(truth, pd.Series(to_pandas(self.steps(rows))).to_numpy())
        model = self.model
        coefficients = read_coefficients(truth, model.design.names)
        if coefficients.ndim > 1:
            raise LinmodError("truth must be one vector of coefficients, or a function of x.")
        coefficients = np.where(model.estimation.aliased & np.isnan(coefficients), 0, coefficients)
        if not np.isfinite(coefficients).all():
            raise LinmodError("The coefficients in truth must be finite numbers.")
        return np.asarray(means @ np.append(coefficients, 1))

    def positions(self, ax: "Axes") -> Floats:
        if self.factor is None:
            return coordinates(ax.xaxis, self.value)
        return self.factor.codes.astype(float)

    def slot(self, group: int) -> Slot:
        return Slot(group, len(self.groups.labels))

    def dodge(self, group: int) -> float:
        return 0 if self.factor is None else self.slot(group).shift

    def annotate(self, ax: "Axes") -> None:
        label(ax, self.x or "Obs. number", self.model.spec.response.shown)
        if self.factor is not None:
            level_ticks(ax, self.factor.levels)
        if caption := self.inputs.caption():
            caption = fill(shorten(caption, 180, placeholder=" ..."), 65)
            ax.set_title(literal(caption), fontsize="medium", color=GREY)


def _limits(model: Model, means: Floats, noise: Floats | float, level: float) -> pd.DataFrame:
    """A curve, and its band when `noise` is added to the variance of each mean."""
    found = estimate_with_offset(model.estimation, means, classical(model.estimation))
    lower, upper = found._replace(standard_error=np.sqrt(found.standard_error**2 + noise)).interval(
        level
    )
    return pd.DataFrame({"fit": found.value, "lwr": lower, "upr": upper})


def _heights(function: Callable[[Any], Any], x: Any) -> Floats:
    try:
        found = function(x)
    except (TypeError, ValueError):  # Such as math.exp, which takes one number at a time.
        found = [function(each) for each in x]
    heights = np.asarray(found, dtype=float)
    if heights.shape not in ((), x.shape):
        raise LinmodError("truth must return one number for each value of x.")
    return np.broadcast_to(heights, len(x))


class _Path:
    """Where one group's curve runs. Over a factor, it is a short level stroke at each level."""

    def __init__(self, view: _View, ax: "Axes", rows: Integers, group: int) -> None:
        self.ax = ax
        if view.factor is None:
            self.x, self.repeats = coordinates(ax.xaxis, view.steps(rows)), 1
        else:
            centres = np.unique(view.factor.codes[rows])[:, None] + view.dodge(group)
            self.x, self.repeats = (
                (centres + view.slot(group).width * np.array([-0.4, 0.4, np.nan])).ravel(),
                3,
            )

    def along(self, heights: Any) -> Floats:
        return np.repeat(np.asarray(heights), self.repeats)

    def line(self, heights: Any, look: Style, width: float = 2) -> Any:
        return curve(self.ax, self.x, self.along(heights), look, width)

    def band(self, limits: pd.DataFrame, look: Style) -> Any:
        return band(self.ax, self.x, self.along(limits["lwr"]), self.along(limits["upr"]), look)
