"""The bootstrap of a fit's coefficients, by resampling its rows or its residuals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import check_choice, check_level, warn
from linmod.inference.intervals import confint
from linmod.linalg.solve import solve
from linmod.linalg.threads import in_parallel, spans
from linmod.linalg.triangle import Triangle, factor_block, fold
from linmod.model.fit import Fit, check_fit
from linmod.model.leverage import leverages
from linmod.sampling.percentiles import percentiles, with_percentiles
from linmod.sampling.runs import (
    Seed,
    batches,
    check_nsim,
    check_residual_df,
    generator,
    observed,
    orthonormal,
)
from linmod.text.layout import numeric_matrix
from linmod.text.report import TableReport

# A resample that keeps less than this share of the information in some direction is refitted.
_WEAK = 1e-4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bootstrap(TableReport):
    """What `bootstrap` finds.

    Attributes
    ----------
    estimates : DataFrame
        A row for each resample, and a column for each coefficient.
    table : DataFrame
        The fit's estimates, their bias and standard errors, and the percentile limits.
    """

    fit: Fit
    estimates: pd.DataFrame
    level: float

    def _body(self) -> str:
        return "\n" + numeric_matrix(self.table, 4)

    def _confint(self, level: float | None) -> pd.DataFrame:
        level = self.level if level is None else level
        check_level(level)
        return _limits(self.fit, self.estimates, level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = self.table.iloc[:, :3].set_axis(["statistic", "bias", "std.error"], axis=1)
        table = table.reset_index(names="term")
        return table if level is None else with_percentiles(table, self.estimates, level)


def _limits(fit: Fit, estimates: pd.DataFrame, level: float) -> pd.DataFrame:
    """The percentile limits, labelled as the classical ones are."""
    like = confint(fit, level=level)
    return pd.DataFrame(percentiles(estimates, level).T, like.index, like.columns)


def bootstrap(
    fit: Fit,
    *,
    method: Literal["case", "residual"] = "case",
    nsim: int = 999,
    seed: Seed = None,
    level: float = 0.95,
) -> Bootstrap:
    """Bootstrap the coefficients, with percentile intervals, as car's ``Boot``.

    The columns of the design keep their meaning in every resample: the levels, knots and
    centres are the fit's. Rows of weight zero take no part.

    Parameters
    ----------
    fit : LinearModel
    method : {"case", "residual"}
        "case" resamples whole rows, with their weights and offsets. "residual" keeps the design,
        and resamples the weighted residuals, each divided by √(1 − h) and then centred.
    nsim : int
        The number of resamples.
    seed : int or numpy Generator, optional
        The same seed gives the same resamples.
    level : float
        The level of the intervals.

    Returns
    -------
    Bootstrap
        With ``.estimates``, a row for each resample. A coefficient is NaN in a resample that
        cannot determine it, as when a level is never drawn. `plot` draws it, and `confint`
        gives its limits at any level.

    Examples
    --------
    >>> bootstrap(lm("dist ~ speed", cars), seed=1)
    Case bootstrap: 999 resamples, with percentile intervals
    <BLANKLINE>
                original      bias std. error   2.5 % 97.5 %
    (Intercept)  -17.579  0.106195      5.654 -29.032 -7.366
    speed          3.932 -0.002717      0.410   3.185  4.763
    """
    check_choice("method", method, ("case", "residual"))
    check_level(level)
    solution = check_fit(fit).solution
    nsim, rng = check_nsim(nsim, 2, solution.width), generator(seed)
    resampler = _Resampler(fit, rng)
    check_residual_df(fit)
    shifts = resampler.cases(nsim) if method == "case" else resampler.residuals(nsim)
    shifts += solution.estimates
    estimates = pd.DataFrame(solution.spread(shifts.T, np.nan).T, columns=fit.design.index)
    footer = ""
    if lost := int(np.isnan(shifts).any(axis=1).sum()):
        footer = (
            f"{lost:,} resample(s) could not determine every coefficient. "
            "Each is summarised over the resamples that could."
        )
        warn(f'{footer} method="residual" keeps the design whole.')
    original = fit.coefficients.to_numpy()
    columns = [original, estimates.mean().to_numpy() - original, estimates.std().to_numpy()]
    limits = _limits(fit, estimates, level)
    names = ["original", "bias", "std. error", *limits.columns]
    table = pd.DataFrame(np.column_stack([*columns, limits]), fit.design.index, names)
    heading = f"{method.title()} bootstrap: {nsim:,} resamples, with percentile intervals"
    return Bootstrap(table, heading, footer, fit=fit, estimates=estimates, level=level)


class _Resampler:
    """Finds how far each resample moves the estimates that are not aliased."""

    def __init__(self, fit: Fit, rng: "np.random.Generator") -> None:
        self.fit, self.rng = fit, rng
        self.q = orthonormal(fit.rows, fit.solution)
        self.errors = fit.weighted_errors[observed(fit.rows)]
        self.rank, self.size = self.q.shape

    def residuals(self, nsim: int) -> Floats:
        spare = 1 - leverages(self.fit)[observed(self.fit.rows)]
        # The residual of a row of leverage 1 is zero whatever its error was.
        pool = self.errors[spare > 0] / np.sqrt(spare[spare > 0])
        pool -= pool.mean()
        effects = np.empty((nsim, self.rank))
        for batch in batches(nsim, self.size):
            effects[batch] = pool.take(self.picks(batch, len(pool))) @ self.q.T
        return effects @ self.fit.solution.inverse.T

    def picks(self, batch: slice, among: int) -> Integers:
        return self.rng.integers(among, size=(batch.stop - batch.start, self.size))

    def cases(self, nsim: int) -> Floats:
        shifts = np.empty((nsim, self.rank))
        for batch in batches(nsim if self.rank else 0, self.size * (self.rank + 1)):
            picks = self.picks(batch, self.size)
            picks += np.arange(len(picks))[:, None] * self.size
            counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
            shifts[batch] = self.reweighted(counts)
        return shifts

    def reweighted(self, counts: Integers) -> Floats:
        """A resample is a fit weighted by how often each row was drawn.

        In the basis Q its cross-products are near the identity, so forming them loses nothing.
        """

        def products(span: slice) -> Floats:
            q = self.q[:, span]
            weighted = (counts[:, None, span] * q).reshape(-1, q.shape[1])
            return np.column_stack([weighted @ q.T, weighted @ self.errors[span]])

        totals = np.sum(in_parallel(products, spans(self.size, self.rank)), axis=0)
        totals = totals.reshape(len(counts), self.rank, self.rank + 1)
        cross, right = totals[..., :-1], totals[..., -1:]
        weak = np.linalg.eigvalsh(cross)[:, 0] < _WEAK
        cross[weak] = np.eye(self.rank)
        shifts: Floats = np.linalg.solve(cross, right)[..., 0] @ self.fit.solution.inverse.T
        for at in np.flatnonzero(weak):
            shifts[at] = self.refitted(counts[at])
        return shifts

    @cached_property
    def columns(self) -> Floats:
        """The columns of X that are not aliased, and the residuals, a row each."""
        rows = self.fit.rows
        return np.vstack([rows.block(slice(0, rows.size))[self.fit.solution.kept], self.fit.errors])

    def refitted(self, counts: Integers) -> Floats:
        """The shifts by a QR of the resample itself, with NaN for those it leaves open."""
        fit, weights = self.fit, self.fit.row_weights.copy()
        weights[observed(fit.rows)] *= counts

        def factor(span: slice) -> Triangle:
            return factor_block(self.columns[:, span].copy(), weights[span], fit.terms.intercept)

        triangle = fold(factor, spans(len(weights), self.rank + 1))
        solution = solve(triangle, fit.arguments.tol, int(np.count_nonzero(counts)))
        # Without its baseline level, a factor's other coefficients would change their meaning.
        undetermined = solution.null_space.any(axis=1)
        return np.where(undetermined, np.nan, solution.spread(solution.estimates))
