"""Two views of the studentised residuals: against their distribution, and against leverage."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from linmod.arrays import Floats, Integers
from linmod.distributions import Seed, generator, t_critical
from linmod.errors import LinmodError, check_level, some
from linmod.models import Fit, Model, linear_model, model_of, refuse_absorbed
from linmod.plots.canvas import BLUE, DOTTED, GUIDE, axes, caption, label
from linmod.plots.cases import Cases, plotting_positions
from linmod.plots.marks import TREND, band, check_id_n, curve, largest, name_extremes, points
from linmod.report import format_number
from linmod.sampling import batches, check_nsim, orthonormal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The envelope is worked out at no more than this many ranks, and joined between them.
_RANKS = 300
_LARGEST_AREA = 900
_MAX_CIRCLES = 500


def qq_plot(
    fit: Fit,
    *,
    envelope: float | bool = 0.95,
    nsim: int | None = None,
    seed: Seed = 0,
    id_n: int = 2,
    ax: "Axes | None" = None,
) -> "Axes":
    """A Q-Q plot of the studentised residuals with an envelope, as car's ``qqPlot``.

    The quantiles are those of t, and the line is Huber's robust regression. The envelope is
    simulated with normal errors on the fit's own design and weights. It is pointwise, so a few
    points may stray outside it by chance.

    Parameters
    ----------
    fit : LinearModel
    envelope : float or bool
        The envelope's level, or False for none.
    nsim : int, optional
        How many samples to simulate. The default is 1,000, and falls to 100 as the rows grow
        from 20,000 to 200,000.
    seed : int or numpy Generator, optional
        The default is fixed, so that a fit always gives the same picture.
    id_n : int
        How many of the most extreme rows to label.
    ax : matplotlib Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = qq_plot(lm("dist ~ speed", cars))
    >>> ax.get_title(), [text.get_text() for text in ax.texts]
    ('95% pointwise envelope', ['48', '22'])
    """
    level = 0.95 if isinstance(envelope, bool) else envelope
    check_level(level, "envelope")
    check_id_n(id_n)
    model = linear_model(fit, "qq_plot")
    cases, y = _studentised(model)
    df = model.estimation.df_residual - 1
    order, probabilities = plotting_positions(y)
    x = np.full(len(y), np.nan)
    x[order] = -t_critical(probabilities, df)
    ranks = _ranks(probabilities)
    limits = _envelope(cases, ranks, level, nsim, seed) if envelope else None

    ax = axes(ax)
    points(ax, x, y)
    ends = x[order[[0, -1]]]
    curve(ax, ends, np.polyval(_huber_line(x[order], y[order]), ends), TREND)
    if limits is not None:
        band(ax, x[order[ranks]], limits[0], limits[1], TREND)
        caption(ax, f"{100 * level:g}% pointwise envelope")
    name_extremes(ax, x, y, cases.index, id_n, [y - np.nanmean(y)])
    label(ax, f"t quantiles, {df:,} df", "Studentized residuals")
    return ax


def influence_plot(fit: Fit, *, id_n: int = 2, ax: "Axes | None" = None) -> "Axes":
    """Plot studentised residuals against leverage, as car's ``influencePlot``.

    A circle's area is proportional to the row's Cook's distance. Lines mark residuals of 0 and
    ±2, and leverages of two and three times the average.

    Parameters
    ----------
    fit : fit
    id_n : int
        How many rows to label by each of the residual, the leverage and Cook's distance.
    ax : matplotlib Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> sorted(text.get_text() for text in influence_plot(lm("mpg ~ wt + hp", mtcars)).texts)
    ['Chrysler Imperial', 'Lincoln Continental', 'Maserati Bora', 'Toyota Corolla']
    """
    refuse_absorbed(fit, "influence_plot")
    check_id_n(id_n)
    cases, y = _studentised(model_of(fit))
    distance = cases.distance
    x = np.where(np.isnan(y), np.nan, cases.hat)
    ax = axes(ax)
    circled = largest(distance, _MAX_CIRCLES)
    share = distance[circled] / distance[circled[0]]
    ax.scatter(
        x[circled],
        y[circled],
        _LARGEST_AREA * share,
        facecolors=[(BLUE, 0.08 + 0.4 * each) for each in share],
        edgecolors=BLUE,
        linewidths=0.7,
    )
    points(ax, x, y, crowd=1000)  # So that a row of no influence is still seen.
    ax.margins(0.08)
    for height in (-2, 0, 2):
        ax.axhline(height, **(GUIDE if height else DOTTED))
    for leverage in np.array([2, 3]) * cases.hat.mean():
        if leverage < ax.get_xlim()[1]:
            ax.axvline(leverage, **GUIDE)
    name_extremes(ax, x, y, cases.index, id_n, [y, x, distance])
    label(ax, "Hat values", "Studentized residuals")
    caption(ax, f"Area shows Cook's distance, up to {format_number(distance[circled[0]], 3)}")
    return ax


def _studentised(model: Model) -> tuple[Cases, Floats]:
    if model.estimation.df_residual < 2:
        raise LinmodError(
            "Studentised residuals need two residual degrees of freedom. "
            "Fit fewer terms, or more rows."
        )
    cases = Cases(model.in_memory())
    y = cases.influence.studentised()[cases.rows]
    if (infinite := np.isnan(y) & (cases.hat < 1)).any():
        raise LinmodError(
            f"Without row {some(cases.index[infinite])} the fit is exact, so its studentised "
            "residual is infinite. plot(fit) shows standardised ones."
        )
    return cases, y


def _ranks(probabilities: Floats) -> Integers:
    """All the ranks, or some that are evenly spread along the axis, with both ends."""
    if len(probabilities) <= _RANKS:
        return np.arange(len(probabilities))
    z = scipy.special.ndtri(probabilities)
    return np.unique(np.searchsorted(z, np.linspace(z[0], z[-1], _RANKS)))


def _envelope(cases: Cases, ranks: Integers, level: float, nsim: int | None, seed: Seed) -> Floats:
    """Percentiles of the ordered studentised residuals (Atkinson, 1985).

    They depend on neither β nor σ, so the samples are standard normal errors alone.
    """
    rows, size, rng = cases.influence.rows, len(cases.hat), generator(seed)
    default = int(np.clip(2e7 / size, 100, 1000))
    nsim = check_nsim(default if nsim is None else nsim, 2, len(ranks))
    q, df = orthonormal(rows.partition, rows.estimation.solution), rows.estimation.df_residual
    free = cases.hat < 1
    scale, ordered = (1 - cases.hat[free]) ** -0.5, np.empty((nsim, len(ranks)))
    for batch in batches(nsim, size):
        errors = rng.standard_normal((batch.stop - batch.start, size))
        errors -= errors @ q.T @ q
        # Studentising keeps a sample's order, so it can wait until the ranks are picked.
        scaled = np.sort(errors[:, free] * scale)[:, ranks]
        rss = np.einsum("ij,ij->i", errors, errors)[:, None]
        ordered[batch] = scaled / np.sqrt((rss - scaled**2) / (df - 1))
    return np.asarray(np.quantile(ordered, [(1 - level) / 2, (1 + level) / 2], axis=0))


def _huber_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope and intercept of Huber's M-estimate, with k = 1.345 and the MAD as scale."""
    weights, line = np.ones(len(x)), (0.0, 0.0)
    for _ in range(50):
        centre, height = np.average(x, weights=weights), np.average(y, weights=weights)
        slope = (weights * (x - centre)) @ y / (weights @ (x - centre) ** 2)
        previous, line = line, (float(slope), float(height - slope * centre))
        errors = np.abs(y - np.polyval(line, x))
        limit = 1.345 * np.median(errors) / 0.6745
        if not limit or np.allclose(line, previous, atol=1e-6):
            break
        weights = limit / np.maximum(errors, limit)
    return line
