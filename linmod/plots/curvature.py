"""Residuals against each predictor, with a test of the bend in each."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.data import Factor, numbers
from linmod.errors import LinmodError, LinmodWarning
from linmod.formula import Terms
from linmod.inference import is_perfect, predict, two_sided
from linmod.models import Fit, Generalized, Linear, Model, model_of, refuse_absorbed
from linmod.plots.canvas import GUIDE, caption, check_panels, chosen_panels, label, panels
from linmod.plots.carriers import (
    Carrier,
    input_carrier,
    on_observed_rows,
    own_carrier,
    read_term_labels,
)
from linmod.plots.levels import Slot, boxes
from linmod.plots.marks import CURVE_POINTS, TREND, check_id_n, curve, name_extremes, points
from linmod.plots.smooth import residual_smooth
from linmod.report import format_number
from linmod.selection import update

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def residual_plots(
    fit: Fit,
    *,
    terms: str | Sequence[str] | None = None,
    fitted: bool = True,
    tests: bool = True,
    id_n: int = 0,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Plot Pearson residuals against each predictor and the fit, as car's ``residualPlots``.

    A numeric predictor gets the least-squares parabola, and a factor gets box plots. A panel's
    title has the t test of adding the predictor's square to the model. For the fitted values
    that is Tukey's test of additivity, which is referred to the normal distribution.
    A glm gets a lowess curve, the likelihood-ratio test of each square, and a panel for the
    linear predictor.

    Parameters
    ----------
    fit : fit
    terms : str or list of str, optional
        Names of predictors as the formula has them, or a formula such as ``"~ . - x"``.
        The default is all, and ``"~ 1"`` is none.
    fitted : bool
        Whether to add a panel for the fitted values.
    tests : bool
        Whether to show the tests. A square that the model already holds has none.
    id_n : int
        How many rows to label for their large residuals.
    ax : matplotlib Axes, optional
        Where to draw a single panel.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> for ax in residual_plots(lm("mpg ~ wt + hp", mtcars)).axes:
    ...     print(ax.get_xlabel(), "|", ax.get_title())
    wt | Curvature: t = 3.138, p = 0.00398
    hp | Curvature: t = 2.497, p = 0.0187
    Fitted values | Tukey test: z = 3.797, p = 0.000147
    """
    refuse_absorbed(fit, "residual_plots")
    check_id_n(id_n)
    model = model_of(fit)
    rows = model.in_memory()
    chosen = _chosen_predictors(model.terms, terms)
    if not (chosen or fitted):
        raise LinmodError("There is nothing to plot. Name some terms, or leave fitted=True.")
    check_panels(len(chosen) + fitted, "terms")
    found = [_predictor(fit, at, tests) for at in chosen] + [_linear_predictor(model)] * fitted
    if ax is not None and len(found) == 2 and fitted:
        raise LinmodError('ax= takes one panel. Pass fitted=False, or else terms="~ 1".')
    result, places = panels(len(found), ax, "terms")
    observed = rows.observed
    y, index = rows.pearson_residuals[observed], rows.partition.frame.index[observed]
    for (carrier, test), place in zip(found, places, strict=True):
        x = carrier.positions(place)
        if isinstance(carrier.value, Factor):
            boxes(place, carrier.value, y, Slot())
        else:
            points(place, x, y)
            if isinstance(model, Generalized):
                curve(place, *residual_smooth(rows, x, y), TREND)
            else:
                _parabola(place, x, y)
        place.axhline(0, **GUIDE)
        name_extremes(place, x, y, index, id_n, [y])
        label(place, carrier.name, "Pearson residuals")
        if tests:
            caption(place, test)
    return result


def _chosen_predictors(terms: Terms, given: object) -> list[int]:
    """A variable that is only in interactions gets a panel too."""
    names = read_term_labels(terms, given)
    if names is not None:
        variables = dict(zip(terms.labels, terms.terms, strict=True))
        within = [[terms.variables[at].text for at in variables.get(x, ())] or [x] for x in names]
        # In a formula, a dot brings the interactions, which must not bring back a dropped term.
        plain = [each for each in within if len(each) == 1] or within
        names = list(dict.fromkeys(name for each in plain for name in each))
    if names == [] or (names is None and not terms.predictors):
        return []
    return chosen_panels([x.text for x in terms.variables], terms.predictors, names, "predictor")


def _predictor(fit: Fit, at: int, tested: bool) -> tuple[Carrier, str]:
    """What runs along x for one of the model's variables, and its test."""
    model = model_of(fit)
    partition, terms = model.numeric_rows.in_memory(), model.terms
    own = own_carrier(partition, at)
    if own is None:
        return input_carrier(partition, at) or _combination(fit, at), ""
    if isinstance(own.value, Factor) or not tested:
        return own, ""
    if isinstance(model, Generalized):
        return own, _square_deviance(fit, terms.variables[at].text)
    if not isinstance(model, Linear):
        return own, ""
    t = _square_t(model, numbers(own.value).reshape(-1), is_spanned=(at,) in terms.terms)
    return own, _spelt("Curvature: t", t, two_sided(np.array(t), model.estimation.df_residual - 1))


def _combination(fit: Fit, at: int) -> Carrier:
    """For a variable of several columns and inputs: the first term that it is in, as fitted."""
    model = model_of(fit)
    pairs = zip(model.terms.labels, model.terms.terms, strict=True)
    first = next(name for name, term in pairs if at in term)
    values = predict(fit, type="terms", terms=first)[first]
    return Carrier(f"Partial for {first}", on_observed_rows(model.numeric_rows.in_memory(), values))


def _linear_predictor(model: Model) -> tuple[Carrier, str]:
    partition = model.numeric_rows.in_memory()
    x = model.estimation.linear_predictor(partition)[partition.observed]
    if not isinstance(model, Linear):
        return Carrier("Linear predictor", x), ""
    t = _square_t(model, x, is_spanned=not model.spec.has_offset)
    return Carrier("Fitted values", x), _spelt("Tukey test: z", t, two_sided(np.array(t), np.inf))


def _square_t(model: Linear, x: Floats, is_spanned: bool) -> float:
    """The t statistic that x² would have if it were added. NaN if it would be aliased.

    It is the regression of the residuals on what the model's columns leave of x².
    """
    rows, solution = model.in_memory(), model.solution
    partition, df = rows.partition, model.estimation.df_residual - 1
    weights = np.ones(partition.size) if rows.weights is None else rows.weights
    # If 1 and x are among the columns, centring changes nothing but the rounding error.
    x = x - x.mean() if is_spanned and model.terms.intercept else x
    square = np.zeros(partition.size)
    square[partition.observed] = np.square(x / (np.abs(x).max() or 1))
    effects = np.sum(rows.q_blocks(lambda span, q: q @ (weights[span] * square[span])), axis=0)
    left = square - partition.times(solution.centred_inverse @ effects, solution.centre)
    length = weights @ left**2
    if df < 1 or length <= model.spec.arguments.tol**2 * (weights @ square**2) or is_perfect(model):
        return np.nan
    slope = (weights * left) @ rows.residuals / length
    rss = weights @ np.square(rows.residuals - slope * left)
    with np.errstate(divide="ignore"):
        return float(slope * np.sqrt(length * df / rss))


def _square_deviance(fit: Fit, variable: str) -> str:
    """The test of a variable's square in a glm, unless it is aliased or cannot be fitted."""
    try:
        with warnings.catch_warnings(action="ignore", category=LinmodWarning):
            larger = model_of(update(fit, f". ~ . + I(({variable})^2)")).estimation
    except LinmodError:
        return ""
    own = model_of(fit).estimation
    if larger.rank == own.rank or not larger.dispersion > 0:
        return ""
    statistic = max(own.deviance - larger.deviance, 0) / larger.dispersion
    return _spelt("Curvature: χ²", statistic, np.asarray(scipy.special.chdtrc(1, statistic)))


def _spelt(name: str, statistic: float, p: Floats) -> str:
    if np.isnan(statistic):
        return ""
    p_value = float(p)
    p_text = "< 2e-16" if p_value < 2e-16 else f"= {format_number(p_value, 3)}"
    return f"{name} = {format_number(statistic, 4)}, p {p_text}"


def _parabola(ax: "Axes", x: Floats, y: Floats) -> None:
    if ((x.min() < x) & (x < x.max())).any():  # It takes three values of x.
        parabola, _ = np.polynomial.Polynomial.fit(x, y, 2, full=True)
        steps = np.linspace(x.min(), x.max(), CURVE_POINTS)
        curve(ax, steps, np.asarray(parabola(steps), float), TREND)
