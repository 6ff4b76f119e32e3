"""Histograms of simulated estimates."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.plots.canvas import COLOURS, INK, ORANGE, chosen_panels, label, legend, panels
from linmod.sampling import Bootstrap, SamplingDistribution

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_estimates(
    runs: SamplingDistribution | Bootstrap, which: object, ax: "Axes | None"
) -> "Figure | Axes":
    estimates = runs.estimates.where(runs.estimates.abs() < np.inf)
    drawable = np.flatnonzero(estimates.notna().any()).tolist()
    chosen = chosen_panels(list(estimates.columns), drawable, which, "coefficient")
    result, places = panels(len(chosen), ax)
    for at, place in zip(chosen, places, strict=True):
        _histogram(place, estimates.iloc[:, at].dropna().to_numpy())
        row = runs.table.iloc[at]
        lines = _limits(place, row) if isinstance(runs, Bootstrap) else _theory(place, row)
        label(place, f"Estimate of {estimates.columns[at]}", "Density")
        place.locator_params(axis="x", nbins=6)
        place.set_ylim(top=1.25 * place.get_ylim()[1])  # Room for the key.
        if place is places[0]:
            legend(place, list(lines.values()), list(lines))
    return result


def _histogram(ax: "Axes", values: Floats) -> None:
    bins = int(np.clip(np.sqrt(len(values)), 5, 60))
    if np.ptp(values) <= 1e-12 * np.abs(values).max():  # Only rounding tells them apart.
        values = np.full(len(values), values[0])
    heights, edges = np.histogram(values, bins, density=True)
    ax.stairs(heights, edges, fill=True, color=COLOURS[5], alpha=0.7)


def _theory(ax: "Axes", row: "pd.Series[float]") -> dict[str, Any]:
    truth, sd, z = row["Truth"], row["Theoretical SD"], np.linspace(-4, 4, 201)
    lines = {"Truth": ax.axvline(truth, ymax=0.8, color=INK, linestyle="--")}
    if sd > 0:
        density = np.exp(-z * z / 2) / (sd * np.sqrt(2 * np.pi))
        lines["Normal theory"] = ax.plot(truth + sd * z, density, color=ORANGE, linewidth=2)[0]
    return lines


def _limits(ax: "Axes", row: "pd.Series[float]") -> dict[str, Any]:
    lines = {"Original": ax.axvline(row["original"], ymax=0.8, color=INK, linestyle="--")}
    for limit in row.iloc[-2:]:
        lines[" and ".join(row.index[-2:])] = ax.axvline(limit, ymax=0.8, color=ORANGE, linewidth=2)
    return lines
