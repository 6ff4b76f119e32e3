"""The bootstrap of a fit's coefficients, by resampling its rows or its residuals."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import check_choice, check_level, warn
from linmod.inference import percentages
from linmod.lazy import lazy
from linmod.linalg import Triangle, fold, in_parallel, solve, spans, tall_spans, triangle_of
from linmod.models import Fit, FittedRows, leverages, linear_model
from linmod.report import NamedPanels, NumberTable, TableReport
from linmod.sampling.runs import (
    Seed,
    batches,
    check_nsim,
    check_residual_df,
    generator,
    orthonormal,
    percentiles,
    with_percentiles,
)

# A resample that keeps less than this share of the information in some direction is refitted.
_WEAK = 1e-4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bootstrap(TableReport, NamedPanels):
    """What `bootstrap` finds.

    Attributes
    ----------
    estimates : DataFrame
        A row for each resample, and a column for each coefficient.
    table : DataFrame
        The fit's estimates, their bias and standard errors, and the percentile limits.
    """

    estimates: pd.DataFrame
    level: float

    def _confint(self, level: float | None) -> pd.DataFrame:
        level = self.level if level is None else level
        check_level(level)
        return _limits(self.estimates, level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = self.table.iloc[:, :3].set_axis(["statistic", "bias", "std.error"], axis=1)
        table = table.reset_index(names="term")
        return table if level is None else with_percentiles(table, self.estimates, level)


def _limits(estimates: pd.DataFrame, level: float) -> pd.DataFrame:
    """The percentile limits, labelled as the classical ones are."""
    return pd.DataFrame(percentiles(estimates, level).T, estimates.columns, percentages(level))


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
    model = linear_model(fit, "bootstrap")
    solution = model.solution
    nsim, rng = check_nsim(nsim, 2, solution.width), generator(seed)
    resampler = _Resampler(model.in_memory(), rng)
    check_residual_df(model)
    shifts = resampler.cases(nsim) if method == "case" else resampler.residuals(nsim)
    shifts += solution.estimates
    estimates = pd.DataFrame(solution.with_aliased(shifts.T, np.nan).T, columns=model.design.index)
    footer = ""
    if lost := int(np.isnan(shifts).any(axis=1).sum()):
        footer = (
            f"{lost:,} resample(s) could not determine every coefficient. "
            "Each is summarised over the resamples that could."
        )
        warn(f'{footer} method="residual" keeps the design whole.')
    original = fit.coefficients.to_numpy()
    columns = [original, estimates.mean().to_numpy() - original, estimates.std().to_numpy()]
    limits = _limits(estimates, level)
    names = ["original", "bias", "std. error", *limits.columns]
    table = pd.DataFrame(np.column_stack([*columns, limits]), model.design.index, names)
    heading = f"{method.title()} bootstrap: {nsim:,} resamples, with percentile intervals\n"
    return Bootstrap(
        NumberTable.of(table, digits=4), heading, footer, estimates=estimates, level=level
    )


class _Resampler:
    """Finds how far each resample moves the estimates that are not aliased."""

    def __init__(self, rows: FittedRows, rng: "np.random.Generator") -> None:
        self.rows, self.solution, self.rng = rows, rows.estimation.solution, rng
        self.observed = rows.partition.observed
        self.q = orthonormal(rows.partition, self.solution)
        self.weighted_residuals = rows.weighted_residuals[self.observed]
        self.rank, self.size = self.q.shape

    def residuals(self, nsim: int) -> Floats:
        spare = 1 - leverages(self.rows)[self.observed]
        # The residual of a row of leverage 1 is zero whatever its error was.
        pool = self.weighted_residuals[spare > 0] / np.sqrt(spare[spare > 0])
        pool -= pool.mean()
        effects = np.empty((nsim, self.rank))
        for batch in batches(nsim, self.size):
            effects[batch] = pool.take(self.picks(batch, len(pool))) @ self.q.T
        return effects @ self.solution.inverse.T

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
            return np.column_stack([weighted @ q.T, weighted @ self.weighted_residuals[span]])

        totals = np.sum(in_parallel(products, spans(self.size, self.rank)), axis=0)
        totals = totals.reshape(len(counts), self.rank, self.rank + 1)
        cross, right = totals[..., :-1], totals[..., -1:]
        weak = np.linalg.eigvalsh(cross)[:, 0] < _WEAK
        cross[weak] = np.eye(self.rank)
        shifts: Floats = np.linalg.solve(cross, right)[..., 0] @ self.solution.inverse.T
        for at in np.flatnonzero(weak):
            shifts[at] = self.refitted(counts[at])
        return shifts

    @lazy
    def columns(self) -> Floats:
        """The columns of X that are not aliased, and the residuals, a row each."""
        rows = self.rows.partition
        return np.vstack([rows.block(slice(0, rows.size))[self.solution.kept], self.rows.residuals])

    def refitted(self, counts: Integers) -> Floats:
        """The shifts by a QR of the resample itself, with NaN for those it leaves open."""
        spec, prior = self.rows.spec, self.rows.weights
        weights = np.ones(len(counts)) if prior is None else prior.copy()
        weights[self.observed] *= counts

        def triangle_in(span: slice) -> Triangle:
            return triangle_of(
                self.columns[:, span].copy(), weights[span], spec.design.terms.intercept
            )

        triangle = fold(triangle_in, tall_spans(len(weights), self.rank + 1))
        solution = solve(triangle, spec.arguments.tol, int(np.count_nonzero(counts)))
        # Without its baseline level, a factor's other coefficients would change their meaning.
        undetermined = solution.null_space.any(axis=1)
        return np.where(undetermined, np.nan, solution.with_aliased(solution.estimates))
