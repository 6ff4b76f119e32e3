"""The data with the fitted curve."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import take
from linmod.errors import LinmodError, check_choice, check_level, warn
from linmod.inference import Interval
from linmod.means import read_at
from linmod.models import Fit, Generalized, model_of, refuse_absorbed
from linmod.plots.canvas import GREY, INK, Style, caption, label, panels, style
from linmod.plots.carriers import Carrier
from linmod.plots.curves import FittedCurve, Truth
from linmod.plots.inputs import Inputs
from linmod.plots.levels import Slot, Track
from linmod.plots.marks import TREND, coordinates, key, points, segments
from linmod.plots.observed import PlottedResponse
from linmod.plots.strata import arrange, find_strata

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_fit(
    fit: Fit,
    x: str | None = None,
    *,
    interval: Interval = "none",
    level: float = 0.95,
    partial_resid: bool = True,
    residuals: bool = False,
    truth: Truth | None = None,
    at: Mapping[str, object] | None = None,
    by: str | Sequence[str] | None = None,
    weights: str | float | None = None,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Plot the data and the fitted curve, one for each group, as mosaic's ``plotModel``.

    The y axis is the formula's left side, and the x axis a variable as it is in the data.
    The model's factors make the groups. A curve is `emmeans` at each x: a covariate is held at
    its mean, or averaged over its two values, as a caption says. Rows of weight zero are not drawn.

    Where other variables are held, each point is a partial residual, as in R's visreg and
    effects: the curve at the row's x, plus the row's residual. Otherwise it is the response.

    A glm is drawn on the scale of its response, with the band carried back through the link.
    Binomial points are proportions, or 0 and 1. A partial residual keeps to the family's range:
    it has the same odds ratio to the curve, or for a positive response the same ratio, as the
    row has to its own fitted mean.

    Parameters
    ----------
    fit : fit
    x : str, optional
        The variable along the x axis. The default is the first numeric one, or the first factor.
    interval : {"none", "confidence", "prediction"}
        A pointwise band for the mean, or in a linear model for one new observation.
    level : float
        The band's level.
    partial_resid : bool
        If False, the points are the response as observed, whatever is held.
    residuals : bool
        Whether to draw each point's residual as a stroke.
    truth : function or coefficients, optional
        A "true" curve to add: a function of x, or coefficients for the model's columns.
    at : mapping, optional
        Values at which to hold other variables, such as ``{"hp": 100}``. Several values give
        a curve each, and a row is drawn with the nearest number, or with its own level.
    by : str or list of str, optional
        The groups that get panels. By default, panels keep each axis to six curves or fewer.
        With ``by=[]``, or on your own `ax`, all the curves share one.
    weights : str or number, optional
        For the prediction band of a weighted fit, as in `predict`. The default is the fit's
        own expression, if it uses only the model's variables.
    ax : matplotlib Axes, optional
        Where to draw.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> ax = plot_fit(lm("mpg ~ log(wt) + factor(am)", mtcars), interval="confidence")
    >>> ax.get_xlabel(), [text.get_text() for text in ax.get_legend().get_texts()]
    ('wt', ['0', '1', '95% confidence'])
    """
    refuse_absorbed(fit, "plot_fit")
    check_choice("interval", interval, ("none", "confidence", "prediction"))
    check_level(level)
    if interval == "prediction" and isinstance(model_of(fit), Generalized):
        raise LinmodError(
            'A generalized linear model has no prediction band. Use interval="confidence".'
        )
    inputs = Inputs(model_of(fit), x, read_at(at))
    response = PlottedResponse(inputs.model)
    strata = find_strata(inputs)
    lines, split = arrange(strata, inputs, [] if by is None and ax is not None else by)
    # All that can go wrong does so before anything is drawn.
    curves = [FittedCurve(inputs, stratum) for stratum in strata]
    is_determined = not any(np.isnan(each.estimates.value).any() for each in curves)
    if not is_determined:
        warn("The fit is rank-deficient, and what it cannot determine of a curve is not drawn.")
    is_partial = partial_resid and is_determined and inputs.holds_any and not response.is_binary
    layers = [
        _Layer(
            each,
            response.is_binary,
            *_cloud(each, response, is_partial),
            None if interval == "none" else each.limits(interval, level, weights),
            None if truth is None else each.true_heights(truth),
        )
        for each in curves
    ]
    if ax is not None and len(split.labels) > 1:
        raise LinmodError("ax= takes one panel. Leave out by=, and the curves will share it.")

    result, places = panels(len(split.labels), ax, share_x=True, share_y=True)
    others: dict[str, Any] = {}
    for layer, line, panel in zip(layers, lines.codes, split.codes, strict=True):
        place, slot = places[panel], Slot(line, len(lines.labels))
        layer.draw_points(place, slot, residuals)
        look = style(line) if lines.names else None
        listed = layer.draw_curves(place, slot, look, f"{100 * level:g}% {interval}")
        others = others or listed
    y_name = response.name + " (partial residuals)" * is_partial
    for panel, place in enumerate(places):
        label(place, inputs.x or "Obs. number", y_name, split.title(panel))
    caption(result, inputs.caption())
    names = [", ".join(each) for each in lines.labels] if lines.names else []
    key(result, names, ", ".join(lines.names), lines=True, others=others)
    return result


class _Layer(NamedTuple):
    """All that is drawn for one stratum. A residual runs from its centre to its y."""

    curve: FittedCurve
    is_binary: bool
    centres: Floats
    y: Floats
    limits: tuple[Floats, Floats] | None
    truth: Floats | None

    def draw_points(self, ax: "Axes", slot: Slot, residuals: bool) -> None:
        inputs = self.curve.inputs
        along = take(inputs.x_factor or inputs.along, self.curve.stratum.rows)
        x = Carrier("", along).positions(ax) + (slot.shift if inputs.x_factor else 0)
        if self.is_binary:
            x = _spread(x, slot.width if inputs.x_factor else None)
        drawn = points(ax, x, self.y, style(slot.group), len(inputs.rows))
        if residuals:
            width = 0.8 if len(inputs.rows) < 500 else 0.1
            segments(ax, x[drawn], self.centres[drawn], self.y[drawn], GREY, width)

    def draw_curves(
        self, ax: "Axes", slot: Slot, look: Style | None, band_name: str
    ) -> dict[str, Any]:
        """Draw in a group's `look`, if there are groups, and give what else the key must list."""
        if self.curve.inputs.x_factor:
            track = Track.over_levels(self.curve.levels, slot)
        else:
            track = Track(coordinates(ax.xaxis, self.curve.steps))
        line = track.line(ax, self.curve.heights, look or TREND)
        listed = {"Fitted": line} if self.truth is not None and not look else {}
        if self.limits is not None:
            listed[band_name] = track.band(ax, *self.limits, look or TREND)
        if self.truth is not None:
            listed["True"] = track.line(ax, self.truth, Style(INK, "", ":"))
        return listed


def _spread(x: Floats, room: float | None) -> Floats:
    """Move a binary response's rows sideways, if many would otherwise fall on a few points."""
    if room is None:
        values = np.unique(x[np.isfinite(x)])
        room = np.diff(values).min() if 1 < len(values) <= len(x) / 4 else 0.0
    return x + np.random.default_rng(0).uniform(-0.35, 0.35, len(x)) * room


def _cloud(
    curve: FittedCurve, response: PlottedResponse, is_partial: bool
) -> tuple[Floats, Floats]:
    """The heights from which a stratum's residuals are measured, and those of its points."""
    rows = curve.inputs.rows[curve.stratum.rows]
    if is_partial:
        centres = curve.at_rows()
        return centres, response.about(centres, rows)
    return response.rows.fitted[rows], response.y[rows]
