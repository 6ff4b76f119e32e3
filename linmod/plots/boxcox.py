"""The Box-Cox profile likelihood."""

from typing import TYPE_CHECKING

import numpy as np

from linmod.diagnostics import BoxCox
from linmod.errors import LinmodError
from linmod.plots import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_boxcox(profile: BoxCox, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the profile with the best λ and its interval, as ``boxcox`` of R's MASS does.

    Parameters
    ----------
    profile : BoxCox
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_boxcox(boxcox(lm("Volume ~ Girth + Height", trees))).get_ylabel()
    'Log-likelihood'
    """
    if not isinstance(profile, BoxCox):
        raise LinmodError(f"The result of boxcox() is needed, not a {type(profile).__name__}.")
    ax = canvas.axes(ax)
    lambdas = np.union1d(np.linspace(*profile.ends, 201), [profile.best])
    ax.plot(lambdas, profile.profile(lambdas), color=canvas.BLUE)
    best = ax.axvline(profile.best, color=canvas.ORANGE, linestyle="--", linewidth=1)
    cutoff = ax.axhline(profile.cutoff, color=canvas.GREY, linestyle=":", linewidth=1)
    for limit in profile.interval:
        if not np.isnan(limit):
            ax.axvline(limit, color=canvas.GREY, linestyle=":", linewidth=1)
    names = [f"Best λ = {profile.best:.2f}", f"{100 * profile.level:g}% interval"]
    canvas.legend(ax, [best, cutoff], names)
    canvas.label(ax, "λ", "Log-likelihood", f"Box-Cox profile of {profile.response}")
    return ax
