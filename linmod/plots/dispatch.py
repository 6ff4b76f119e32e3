"""`plot`, which draws whatever suits its argument."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from linmod.diagnostics import BoxCox
from linmod.errors import LinmodError
from linmod.means import Contrasts, MarginalMeans, TukeyHSD
from linmod.models import Fit
from linmod.plots.boxcox import plot_boxcox
from linmod.plots.comparisons import plot_contrasts, plot_tukey
from linmod.plots.diagnostics import plot_diagnostics
from linmod.plots.histograms import plot_estimates
from linmod.plots.means import plot_means
from linmod.plots.subsets import plot_subsets
from linmod.report import NamedPanels, OnePanel, Report, draw_panel, draw_panels
from linmod.sampling import Bootstrap, SamplingDistribution
from linmod.selection import Subsets

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

draw_panel.register(BoxCox, plot_boxcox)
draw_panel.register(Contrasts, plot_contrasts)
draw_panel.register(MarginalMeans, plot_means)
draw_panels.register(Bootstrap, plot_estimates)
draw_panels.register(SamplingDistribution, plot_estimates)
draw_panels.register(Subsets, plot_subsets)
draw_panels.register(TukeyHSD, plot_tukey)


@overload
def plot(x: Report, *, which: int | str, id_n: int = 3, ax: "Axes | None" = None) -> "Axes": ...
@overload
def plot(x: MarginalMeans | Contrasts | BoxCox, *, ax: "Axes | None" = None) -> "Axes": ...
@overload
def plot(x: Fit, *, id_n: int = 3) -> "Figure": ...
@overload
def plot(
    x: Report,
    *,
    which: Sequence[int] | Sequence[str] | None = None,
    id_n: int = 3,
    ax: "Axes | None" = None,
) -> "Figure | Axes": ...
def plot(
    x: Report,
    *,
    which: int | str | Sequence[int] | Sequence[str] | None = None,
    id_n: int = 3,
    ax: "Axes | None" = None,
) -> "Figure | Axes":
    """Draw a fit's diagnostics, as R's ``plot.lm``, or the plot that suits another result.

    Parameters
    ----------
    x : fit or result
        A fit, or what `sampling_distribution`, `bootstrap`, `emmeans`, `pairs`, `contrast`,
        `tukey_hsd`, `boxcox` or `regsubsets` returned. Each has a method ``.plot()`` too.
    which : int, str or a list of them, optional
        For a fit, R's panels: 1 residuals against fitted values, 2 normal Q-Q, 3 scale and
        location, 4 Cook's distances, 5 residuals against leverage, 6 Cook's distance against
        leverage. The default is 1, 2, 3 and 5. A glm has Pearson residuals against the linear
        predictor, and a half-normal Q-Q plot. For a simulation, the names of coefficients,
        for `tukey_hsd` those of terms, and for `regsubsets` those of criteria, or "which".
    id_n : int
        How many of a fit's most extreme rows to label with their index.
    ax : matplotlib Axes, optional
        Where to draw a single panel.

    Returns
    -------
    Axes or Figure
        The Axes of a single panel, or else the Figure.

    Examples
    --------
    >>> fit = lm("dist ~ speed", cars)
    >>> [ax.get_title() for ax in plot(fit).axes]
    ['Residuals vs Fitted', 'Q-Q Residuals', 'Scale-Location', 'Residuals vs Leverage']
    >>> plot(sampling_distribution(fit, seed=1), which="speed").get_xlabel()
    'Estimate of speed'
    """
    if isinstance(x, Fit):
        return plot_diagnostics(x, which, id_n, ax)
    if isinstance(x, NamedPanels):
        return draw_panels(x, which, ax)
    if isinstance(x, OnePanel):
        if which is not None:
            raise LinmodError(
                "This plot has one panel, so which= has nothing to pick. Leave it out."
            )
        return draw_panel(x, ax)
    raise LinmodError(
        "plot takes a fit, a simulation, a bootstrap, marginal means, their comparisons or a "
        f'Box-Cox profile, not a {type(x).__name__}. For data, use scatter("y ~ x", data).'
    )
