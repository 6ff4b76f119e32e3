"""The bootstrap of a fit, by resampling its rows or its residuals."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.diagnostics import Influence
from linmod.distributions import Seed, generator
from linmod.errors import LinmodError, check_choice, check_level, warn
from linmod.inference import percentages
from linmod.models import Fit, Linear, any_model, linear_model, refuse_absorbed
from linmod.progress import counted
from linmod.report import NamedPanels, NumberTable, TableReport
from linmod.sampling.limits import Correction, percentiles
from linmod.sampling.refits import FitStatistic, Refits
from linmod.sampling.runs import check_nsim, check_residual_df
from linmod.sampling.shifts import LinearShifts, residual_pool

# A jackknife by refitting leaves out at most this many groups of rows, in turn.
_JACKKNIFE_FITS = 1000
_TROUBLES = {
    "deficient": "could not determine every coefficient. "
    "Each quantity is summarised over the resamples that gave it.",
    "failed": "could not be fitted or did not converge, and are left out.",
    "undefined": "gave a missing value, which is left out.",
    "separated": "were separated. What diverges in them is infinite: it counts in the limits, "
    "but not in the bias and the standard error.",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bootstrap(TableReport, NamedPanels):
    """What `bootstrap` finds.

    Attributes
    ----------
    estimates : DataFrame
        A row for each resample, and a column for each coefficient or value of the statistic.
    table : DataFrame
        The fit's own values, their bias and standard errors, and the limits.
    """

    estimates: pd.DataFrame
    level: float
    _correction: Correction | None = None

    def _confint(self, level: float | None) -> pd.DataFrame:
        level = self.level if level is None else level
        check_level(level)
        return _limits(self.estimates, level, self._correction)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = self.table.iloc[:, :3].set_axis(["statistic", "bias", "std.error"], axis=1)
        if level is not None:
            table["conf.low"], table["conf.high"] = self._confint(level).to_numpy().T
        return table.reset_index(names="term")


def _limits(estimates: pd.DataFrame, level: float, correction: Correction | None) -> pd.DataFrame:
    """The limits, labelled as the classical ones are."""
    limits = percentiles(estimates, level, correction)
    return pd.DataFrame(limits.T, estimates.columns, percentages(level))


def bootstrap(
    fit: Fit,
    statistic: FitStatistic | None = None,
    *,
    method: Literal["case", "residual"] = "case",
    interval: Literal["percentile", "bca"] = "percentile",
    nsim: int = 999,
    seed: Seed = None,
    level: float = 0.95,
) -> Bootstrap:
    """Bootstrap the coefficients, or any function of the fit, as car's ``Boot``.

    The columns of the design keep their meaning in every resample: the levels, knots and
    centres are the fit's. Rows of weight zero take no part.

    Parameters
    ----------
    fit : fit
    statistic : function, optional
        It takes a fit, and returns a number, or an array, Series or mapping of numbers.
        The default is the coefficients.
    method : {"case", "residual"}
        "case" resamples whole rows, with their weights and offsets. "residual" keeps a linear
        model's design, and resamples the weighted residuals, each divided by √(1 − h) and
        then centred.
    interval : {"percentile", "bca"}
        "bca" corrects the percentiles of a case bootstrap for bias and skewness, as boot's
        ``boot.ci`` does with the jackknife's influence values. Where those take a fit each and
        there are over 1,000 rows, the jackknife leaves out 1,000 random groups.
    nsim : int
        The number of resamples.
    seed : int or numpy Generator, optional
        The same seed gives the same resamples.
    level : float
        The level of the intervals.

    Returns
    -------
    Bootstrap
        With ``.estimates``, a row for each resample. A value is NaN in a resample that cannot
        determine it, as when a level is never drawn or a glm does not converge, and infinite if
        separation makes it diverge. A warning and the report count such resamples.
        `plot` draws it, and `confint` gives its limits at any level.

    Examples
    --------
    >>> bootstrap(lm("dist ~ speed", cars), seed=1)
    Case bootstrap: 999 resamples, with percentile intervals
    <BLANKLINE>
                original      bias std. error   2.5 % 97.5 %
    (Intercept)  -17.579  0.106195      5.654 -29.032 -7.366
    speed          3.932 -0.002717      0.410   3.185  4.763
    >>> runs = bootstrap(lm("dist ~ speed", cars), sigma, interval="bca", seed=1)
    >>> confint(runs).round(1).to_numpy().tolist()
    [[12.3, 20.0]]
    """
    refuse_absorbed(fit, "bootstrap")
    check_choice("method", method, ("case", "residual"))
    check_choice("interval", interval, ("percentile", "bca"))
    check_level(level)
    first, rng = any_model(fit).responses[0], generator(seed)
    if method == "residual":
        linear_model(fit, 'method="residual"')
        if interval == "bca":
            raise LinmodError('BCa intervals come from leaving out rows. Use method="case".')
    check_residual_df(first)
    if statistic is None and isinstance(first, Linear):
        runs = _by_shifts(fit, method, nsim, rng)
    else:
        runs = _by_refits(Refits(fit, statistic), method, nsim, rng)
    notes = [
        f"{n:,} resample(s) {text}" for x, text in _TROUBLES.items() if (n := runs.troubles[x])
    ]
    if notes:
        can_keep = runs.troubles["deficient"] and isinstance(first, Linear)
        warn(" ".join(notes) + ' method="residual" keeps the design whole.' * bool(can_keep))
    correction = None
    if interval == "bca":
        correction = Correction.of(runs.values, np.asarray(runs.original), runs.influence())
    estimates = pd.DataFrame(runs.values, columns=runs.original.index)
    limits = _limits(estimates, level, correction)
    table = pd.concat([_moments(estimates, runs.original), limits], axis=1)
    name = "BCa" if correction else "percentile"
    heading = f"{method.title()} bootstrap: {len(estimates):,} resamples, with {name} intervals\n"
    return Bootstrap(
        NumberTable.of(table, digits=4),
        heading,
        "\n".join(notes),
        estimates=estimates,
        level=level,
        _correction=correction,
    )


def _moments(estimates: pd.DataFrame, original: "pd.Series[float]") -> pd.DataFrame:
    finite, values = estimates.where(estimates.abs() < np.inf), original.to_numpy()
    columns = [values, finite.mean().to_numpy() - values, finite.std().to_numpy()]
    return pd.DataFrame(np.array(columns).T, original.index, ["original", "bias", "std. error"])


class _Runs(NamedTuple):
    """`influence` gives the original values less those without each row."""

    original: "pd.Series[float]"
    values: Floats
    troubles: Counter[str]
    influence: Callable[[], Floats]


def _by_shifts(fit: Fit, method: str, nsim: int, rng: "np.random.Generator") -> _Runs:
    model = linear_model(fit, "bootstrap")
    solution, rows = model.solution, model.in_memory()
    nsim, resampler = check_nsim(nsim, 2, solution.width), LinearShifts(rows, rng)
    shifts = resampler.cases(nsim) if method == "case" else resampler.residuals(nsim)
    return _Runs(
        fit.coefficients,
        solution.with_aliased((shifts + solution.estimates).T, np.nan).T,
        Counter(deficient=int(np.isnan(shifts).any(axis=1).sum())),
        lambda: solution.with_aliased(Influence(rows).dfbeta(), np.nan).T,
    )


def _by_refits(refits: Refits, method: str, nsim: int, rng: "np.random.Generator") -> _Runs:
    nsim, size = check_nsim(nsim, 2, len(refits.original)), len(refits.observed)

    def picks(among: int) -> Iterator[Integers]:
        return (rng.integers(among, size=size) for _ in counted(range(nsim), "samples"))

    def influence() -> Floats:
        groups = rng.permutation(size) % _JACKKNIFE_FITS
        each = counted(range(min(size, _JACKKNIFE_FITS)), "fits")
        without = refits.of_cases(np.flatnonzero(groups != group) for group in each)
        with np.errstate(invalid="ignore"):
            return np.asarray(refits.original.to_numpy() - without)

    if method == "case":
        values = refits.of_cases(picks(size))
    else:
        pool = residual_pool(refits.first.in_memory())
        values = refits.of_errors(map(pool.take, picks(len(pool))))
    return _Runs(refits.original, values, refits.troubles.copy(), influence)
