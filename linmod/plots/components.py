"""Each term's share of the linear predictor, with the partial residuals about it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor
from linmod.errors import LinmodError, check_choice, some, warn
from linmod.inference import predict, residuals
from linmod.models import Fit, FittedRows, Model, model_of, refuse_absorbed
from linmod.plots.canvas import GREY, INK, Style, check_panels, chosen_panels, label, panels
from linmod.plots.carriers import (
    Carrier,
    input_carrier,
    on_observed_rows,
    own_carrier,
    read_term_labels,
)
from linmod.plots.levels import Slot, Track, boxes
from linmod.plots.marks import TREND, check_id_n, curve, distinct, draw_rug, name_extremes, points
from linmod.plots.smooth import residual_smooth

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SMOOTH = Style(INK, "", "--")


def termplot(
    fit: Fit,
    *,
    terms: str | Sequence[str] | None = None,
    partial_resid: bool = True,
    se: bool = False,
    smooth: bool = False,
    rug: bool = False,
    transform_x: bool = False,
    ylim: Literal["common", "free"] = "common",
    id_n: int = 0,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Plot each term against its variable, with partial residuals, as R's ``termplot``.

    A term is its column of ``predict(fit, type="terms")``, and a partial residual is that plus
    the row's residual: for a glm its working one, on the scale of the link. A term that is part
    of an interaction has no effect of its own, and is left to `plot_fit`.

    Parameters
    ----------
    fit : fit
    terms : str or list of str, optional
        Names of terms, or a formula such as ``"~ . - x"``. The default is all that can be drawn.
    partial_resid : bool
        Whether to draw the partial residuals.
    se : bool
        Whether to add a band of two standard errors either side.
    smooth : bool
        Whether to add a dashed lowess curve through the partial residuals of a numeric term.
    rug : bool
        Whether to mark each value along the x axis.
    transform_x : bool
        Whether a term such as ``log(x)`` is drawn against itself, and not against x.
    ylim : {"common", "free"}
        Whether the panels share their y axis, so that the terms' sizes compare.
    id_n : int
        How many rows to label for their large residuals, and how many for their extreme x.
    ax : matplotlib Axes, optional
        Where to draw a single panel.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> figure = termplot(lm("mpg ~ log(hp) + factor(cyl)", mtcars), se=True)
    >>> [(ax.get_xlabel(), ax.get_ylabel()) for ax in figure.axes]
    [('hp', 'Partial for log(hp)'), ('factor(cyl)', 'Partial for factor(cyl)')]
    """
    refuse_absorbed(fit, "termplot")
    check_choice("ylim", ylim, ("common", "free"))
    check_id_n(id_n)
    components = _components(fit, terms, transform_x)
    result, places = panels(len(components), ax, "terms", share_y=ylim == "common")
    for component, place in zip(components, places, strict=True):
        x = component.carrier.positions(place)
        if partial_resid:
            points(place, x, component.partial)
        component.draw_term(place, x, se)
        if smooth:
            component.draw_smooth(place, x)
        if rug:
            draw_rug(place, x, None, GREY)
        label(place, component.carrier.name, f"Partial for {component.term}")
    if partial_resid:
        _name_rows(components, places, id_n)
    return result


def cr_plots(
    fit: Fit,
    *,
    terms: str | Sequence[str] | None = None,
    smooth: bool = True,
    id_n: int = 0,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Component-plus-residual plots, as car's ``crPlots``.

    They are `termplot` with a term such as ``log(x)`` along its own axis, so that the fitted
    term is a straight line. A smooth that bends away from it suggests another transformation.
    A factor gets box plots.

    Parameters
    ----------
    fit : fit
    terms, smooth, id_n, ax
        As in `termplot`.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> [ax.get_xlabel() for ax in cr_plots(lm("mpg ~ log(hp) + wt", mtcars)).axes]
    ['log(hp)', 'wt']
    """
    refuse_absorbed(fit, "cr_plots")
    check_id_n(id_n)
    components = _components(fit, terms, transform_x=True)
    result, places = panels(len(components), ax, "terms")
    response = model_of(fit).spec.response.shown
    for component, place in zip(components, places, strict=True):
        name, value = component.carrier
        x = component.carrier.positions(place)
        if isinstance(value, Factor):
            boxes(place, value, component.partial, Slot())
        else:
            points(place, x, component.partial)
            component.draw_term(place, x, se=False)
        if smooth:
            component.draw_smooth(place, x)
        label(place, name, f"Component + residual ({response})")
    _name_rows(components, places, id_n)
    return result


class _Component(NamedTuple):
    """One term on the rows whose weight is not zero."""

    term: str
    carrier: Carrier
    value: Floats
    standard_error: Floats
    partial: Floats
    rows: FittedRows

    def draw_term(self, ax: "Axes", x: Floats, se: bool) -> None:
        rows = distinct(x)
        rows = rows[np.unique(x[rows], return_index=True)[1]]
        path = Track.over_levels(x[rows], Slot()) if self.is_factor else Track(x[rows])
        value, margin = self.value[rows], 2 * self.standard_error[rows]
        path.line(ax, value, TREND)
        if se:
            path.band(ax, value - margin, value + margin, TREND)

    def draw_smooth(self, ax: "Axes", x: Floats) -> None:
        if not self.is_factor:
            curve(ax, *residual_smooth(self.rows, x, self.partial), _SMOOTH, 1.5)

    @property
    def is_factor(self) -> bool:
        return isinstance(self.carrier.value, Factor)


def _name_rows(components: Sequence[_Component], places: "Sequence[Axes]", id_n: int) -> None:
    """Labels go on last, once the panels that share an axis have all set its limits."""
    for component, place in zip(components, places, strict=True):
        rows, x = component.rows, component.carrier.positions(place)
        observed = rows.observed
        measures = [rows.weighted_residuals[observed], *[x - x.mean()] * (not component.is_factor)]
        index = rows.partition.frame.index[observed]
        name_extremes(place, x, component.partial, index, id_n, measures)


def _components(fit: Fit, wanted: object, transform_x: bool) -> list[_Component]:
    model = model_of(fit)
    rows = model.in_memory()
    partition, terms = model.numeric_rows.in_memory(), model.terms
    chosen = _chosen_terms(model, read_term_labels(terms, wanted))
    check_panels(len(chosen), "terms")
    labels, result = [terms.labels[at] for at in chosen], []
    table = predict(fit, type="terms", terms=labels, se_fit=True)
    frames = table["fit"], table["se.fit"], residuals(fit, type="partial")
    for at, term in zip(chosen, labels, strict=True):
        value, error, partial = (on_observed_rows(partition, frame[term]) for frame in frames)
        (variable,), name = terms.terms[at], terms.variables[terms.terms[at][0]].shown
        own, plain = own_carrier(partition, variable), input_carrier(partition, variable)
        carrier = (own or plain) if transform_x else (plain or own)
        result.append(
            _Component(name, carrier or Carrier(name, value), value, error, partial, rows)
        )
    return result


def _chosen_terms(model: Model, names: list[str] | None) -> list[int]:
    """What a term in an interaction seems to do depends on how the other variables are coded."""
    terms, aliased = model.terms, model.estimation.aliased
    interacting = {at for term in terms.terms if len(term) > 1 for at in term}
    entangled = [
        x for x, term in zip(terms.labels, terms.terms, strict=True) if term[0] in interacting
    ]
    drawable = [
        at
        for at, columns in enumerate(model.design.term_columns)
        if terms.terms[at][0] not in interacting and not aliased[columns].all()
    ]
    if left_out := [name for name in entangled if names is None or name in names]:
        cause = (
            f"A term in an interaction has no effect of its own to plot: {some(left_out)}. "
            "plot_fit(fit) draws an interaction with its partial residuals."
        )
        if names is not None or not drawable:
            raise LinmodError(cause)
        warn(cause)
    return chosen_panels(terms.labels, drawable, names, "term")
