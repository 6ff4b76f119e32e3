"""The Box-Cox profile likelihood."""

from typing import TYPE_CHECKING

import numpy as np

from linmod.diagnostics import BoxCox
from linmod.plots.canvas import BLUE, DOTTED, ORANGE, axes, label, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_boxcox(profile: BoxCox, ax: "Axes | None") -> "Axes":
    """The profile with the best λ and its interval, as ``boxcox`` of R's MASS draws it."""
    ax = axes(ax)
    lambdas = np.union1d(np.linspace(*profile.ends, 201), [profile.best])
    ax.plot(lambdas, profile.profile(lambdas), color=BLUE)
    best = ax.axvline(profile.best, color=ORANGE, linestyle="--", linewidth=1)
    cutoff = ax.axhline(profile.cutoff, **DOTTED)
    for limit in profile.interval:
        if not np.isnan(limit):
            ax.axvline(limit, **DOTTED)
    names = [f"Best λ = {profile.best:.2f}", f"{100 * profile.level:g}% interval"]
    legend(ax, [best, cutoff], names)
    label(ax, "λ", "Log-likelihood", f"Box-Cox profile of {profile.response}")
    return ax
