"""The sampling distribution of the estimates, by simulation on a fixed design."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import Data, Variables, as_table
from linmod.describe import Coefficients, read_coefficients
from linmod.distributions import Seed, generator, t_critical
from linmod.errors import FormulaError, LinmodError, check_level, some
from linmod.formula import DEFAULT_TOL, ContrastsFor
from linmod.inference import Estimates, design_rows
from linmod.language import names_in, parse_formula
from linmod.linalg import Solution, Triangle, fold, solve, tall_spans, triangle_of
from linmod.models import Fit, linear_model
from linmod.report import NamedPanels, NumberTable, Report, Section, format_number
from linmod.rows import Partition
from linmod.sampling.limits import with_percentiles
from linmod.sampling.runs import batches, check_nsim, check_residual_df, orthonormal

type Draw = Callable[[np.random.Generator, int], ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class SamplingDistribution(Report, NamedPanels):
    """What `sampling_distribution` finds.

    Attributes
    ----------
    estimates, std_errors : DataFrame
        A row for each sample, and a column for each coefficient.
    sigmas : Series
        Each sample's σ̂.
    truth, theoretical_sd : Series
        β, and the square roots of the diagonal of σ²(XᵀX)⁻¹.
    table : DataFrame
        The numbers that are printed.
    """

    estimates: pd.DataFrame
    std_errors: pd.DataFrame
    sigmas: "pd.Series[float]"
    truth: "pd.Series[float]"
    theoretical_sd: "pd.Series[float]"
    df_residual: int
    level: float
    heading: str

    @cached_property
    def table(self) -> pd.DataFrame:
        values, truth = self.estimates.to_numpy(), self.truth.to_numpy()
        each = Estimates(values, self.std_errors.to_numpy(), self.df_residual)
        low, high = each.interval(self.level)
        covered = ((low <= truth) & (truth <= high)).mean(axis=0)
        columns = {
            "Truth": truth,
            "Mean": values.mean(axis=0),
            "SD": values.std(axis=0, ddof=1),
            "Theoretical SD": self.theoretical_sd.to_numpy(),
            "Coverage": np.where(np.isnan(low[0]), np.nan, covered),
        }
        return pd.DataFrame(np.array([*columns.values()]).T, self.truth.index, list(columns))

    def _layout(self) -> list[Section]:
        footer = f"Coverage is that of {100 * self.level:g}% confidence intervals."
        return [self.heading, "", NumberTable.of(self.table, digits=4), "", footer]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        names = ["truth", "mean", "sd", "theoretical.sd", "coverage"]
        table = self.table.set_axis(names, axis=1).reset_index(names="term")
        return table if level is None else with_percentiles(table, self.estimates, level)


def sampling_distribution(
    formula: str | Fit,
    data: Data | None = None,
    *,
    coefficients: Coefficients | None = None,
    sigma: float | None = None,
    nsim: int = 1000,
    seed: Seed = None,
    errors: Draw | None = None,
    level: float = 0.95,
    contrasts: ContrastsFor | None = None,
    env: Variables | None = None,
) -> SamplingDistribution:
    """Draw many responses from a known model on one design, and fit them all.

    It does the work of mosaic's ``do(nsim) * tidy(lm(Y ~ X))``, with one factorisation.

    Parameters
    ----------
    formula : str or LinearModel
        The design, such as ``"~ X"``. A fit lends its design and weights, and its estimates
        as the default truth.
    data, contrasts, env
        With a formula, as in `lm`.
    coefficients : list, Series or mapping
        The true coefficients, in the order of `model_matrix`'s columns or by name.
    sigma : float
        The standard deviation of the errors.
    nsim : int
        The number of samples.
    seed : int or numpy Generator, optional
        The same seed gives the same samples.
    errors : function, optional
        ``errors(rng, n)`` draws one sample's n errors from the Generator `rng`. They are not
        multiplied by `sigma`, which then serves only the theoretical SD, and by default is
        measured from the draws. One that the draws contradict is refused.
        With weights, the errors are divided by √w.
    level : float
        The level of the confidence intervals whose coverage is counted.

    Returns
    -------
    SamplingDistribution
        With ``.estimates`` and ``.std_errors``, a row for each sample. `plot` draws it.

    Examples
    --------
    >>> design = {"X": range(1, 11)}
    >>> sampling_distribution("~ X", design, coefficients=[3, 4], sigma=5, seed=1234)
    Sampling distribution: 1,000 samples of 10 rows, normal errors with sigma = 5
    <BLANKLINE>
                Truth  Mean     SD Theoretical SD Coverage
    (Intercept)     3 3.288 3.4403         3.4157    0.963
    X               4 3.945 0.5456         0.5505    0.958
    <BLANKLINE>
    Coverage is that of 95% confidence intervals.
    >>> skewed = lambda rng, n: rng.exponential(5, n) - 5
    >>> runs = sampling_distribution("~ X", design, coefficients=[3, 4], errors=skewed, seed=1)
    >>> runs.estimates.shape
    (1000, 2)
    """
    rng = generator(seed)
    check_level(level)
    if isinstance(formula, Fit):
        model = linear_model(formula, "sampling_distribution")
        rows, solution = design_rows(formula, data, contrasts, env).in_memory(), model.solution
        coefficients = formula.coefficients if coefficients is None else coefficients
        if sigma is None and errors is None:
            check_residual_df(model)
            sigma = model.estimation.dispersion**0.5
    else:
        rows = _design(formula, data, contrasts, env)
        solution = _solution(rows)
    nsim = check_nsim(nsim, 2, 2 * solution.width)  # Estimates and standard errors.
    truth = _truth(coefficients, rows.design.names, solution)
    _check_errors(sigma, errors)

    q = orthonormal(rows, solution)
    size, df = q.shape[1], q.shape[1] - solution.rank
    effects, rss = _project(q, nsim, lambda count: _draw(rng, count, size, sigma, errors))
    if errors is not None:
        sigma = _measured(sigma, size, effects, rss)
    assert sigma is not None
    sigmas = np.sqrt(rss / (df or np.nan))
    unscaled_errors = solution.with_aliased(solution.unscaled_errors, np.nan)
    names = rows.design.index
    estimates = truth + solution.with_aliased(solution.inverse @ effects.T, np.nan).T
    kind = "normal errors" if errors is None else "custom errors"
    return SamplingDistribution(
        pd.DataFrame(estimates, columns=names, copy=False),
        pd.DataFrame(np.outer(sigmas, unscaled_errors), columns=names.view(), copy=False),
        pd.Series(sigmas, copy=False),
        pd.Series(truth, names.view()),
        pd.Series(sigma * unscaled_errors, names.view(), copy=False),
        df,
        level,
        f"Sampling distribution: {nsim:,} samples of {size:,} rows, "
        f"{kind} with sigma = {format_number(float(sigma), 4)}",
    )


def _design(
    formula: str, data: Data | None, contrasts: ContrastsFor | None, env: Variables | None
) -> Partition:
    left, right = parse_formula(formula)
    if left is not None:
        raise FormulaError(f'The response is drawn, so leave it out: "~ {right.text}".')
    if isinstance(data, Mapping) and not names_in(right):
        data = pd.DataFrame(data)  # No variable would tell the number of rows.
    return design_rows(formula, as_table(data), contrasts, env).in_memory()


def _solution(rows: Partition) -> Solution:
    """The design's triangle, as that of a fit to a response of zeros."""

    def triangle_in(span: slice) -> Triangle:
        block = np.vstack([rows.block(span), np.zeros(span.stop - span.start)])
        return triangle_of(block, None, rows.design.terms.intercept)

    triangle = fold(triangle_in, tall_spans(rows.size, len(rows.design.names) + 1))
    return solve(triangle, DEFAULT_TOL, rows.size)


def _truth(coefficients: Coefficients | None, names: tuple[str, ...], solution: Solution) -> Floats:
    if coefficients is None:
        raise LinmodError(f"Give the true coefficients=, one for each of {some(names)}.")
    truth, aliased = read_coefficients(coefficients, names), solution.aliased
    if truth.ndim > 1 or not np.isfinite(truth[~aliased]).all():
        raise LinmodError("The true coefficients must be one vector of finite numbers.")
    if np.nan_to_num(truth[aliased]).any():
        lost = [name for name, absent in zip(names, aliased, strict=True) if absent]
        raise LinmodError(
            f"The design cannot tell {some(lost)} from its other columns. "
            "Remove such terms, or make their coefficients 0."
        )
    return np.where(aliased, np.nan, truth)


def _check_errors(sigma: float | None, errors: object) -> None:
    if errors is not None and not callable(errors):
        raise LinmodError(
            "errors must be a function, such as lambda rng, n: rng.uniform(-1, 1, n)."
        )
    if sigma is None and errors is None:
        raise LinmodError("Give sigma=, the SD of the errors, or errors=, a function to draw them.")
    is_number = isinstance(sigma, int | float | np.integer | np.floating)
    if sigma is not None and not (is_number and 0 < sigma < math.inf):
        raise LinmodError(f"sigma must be one positive number, not {sigma!r}.")


def _draw(
    rng: "np.random.Generator", count: int, size: int, sigma: float | None, errors: Draw | None
) -> Floats:
    """The errors of `count` samples, a row each."""
    draws = np.empty((count, size))
    if errors is None:
        rng.standard_normal(out=draws)
        draws *= sigma or 1
        return draws
    for row in draws:
        drawn = np.asarray(errors(rng, size))
        if drawn.shape != (size,) or drawn.dtype.kind not in "fiub":
            raise LinmodError(
                f"errors(rng, n) must return n = {size:,} numbers, "
                f"and returned {drawn.dtype} values of shape {drawn.shape}."
            )
        row[:] = drawn
    if not np.isfinite(draws).all():
        raise LinmodError("errors(rng, n) returned a value that is missing or infinite.")
    return draws


def _project(q: Floats, nsim: int, draw: Callable[[int], Floats]) -> tuple[Floats, Floats]:
    """Each sample's Qᵀe and residual sum of squares. Neither depends on the true mean."""
    effects, rss = np.empty((nsim, len(q))), np.empty(nsim)
    for batch in batches(nsim, q.shape[1]):
        errors = draw(batch.stop - batch.start)
        effects[batch] = errors @ q.T
        errors -= effects[batch] @ q
        rss[batch] = np.einsum("ij,ij->i", errors, errors)
    return effects, rss


def _measured(sigma: float | None, size: int, effects: Floats, rss: Floats) -> float:
    """The σ of the user's own errors: as stated, or else their root mean square."""
    squares = (rss + np.einsum("ij,ij->i", effects, effects)) / size
    drawn = math.sqrt(squares.mean())
    if sigma is not None and _contradicts(squares / sigma**2, size):
        raise LinmodError(
            f"sigma is {sigma:.4g}, but the errors drawn have a root mean square of {drawn:.4g}. "
            "They are not multiplied by sigma: centre and scale them in your function, or leave "
            "sigma out to have it measured."
        )
    return drawn if sigma is None else sigma


def _contradicts(ratios: Floats, size: int) -> bool:
    """Whether the samples' mean squares, over σ², are further from 1 than chance explains."""
    count, ratio = len(ratios), float(ratios.mean())
    margin = float(t_critical(1e-9, count - 1)) * ratios.std(ddof=1) / math.sqrt(count)
    # A rounded sigma may be 1% out. A few long samples have a wide margin, but leave no doubt.
    is_gross = count * size >= 1000 and not 0.8 < math.sqrt(ratio) < 1.25
    return is_gross or bool(abs(ratio - 1) > margin + 0.02)
