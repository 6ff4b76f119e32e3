"""Tests that a fit's errors have constant variance, are independent, and are normal."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats
from linmod.diagnostics.shapiro import shapiro_wilk
from linmod.distributions.quadratic_forms import probability_negative
from linmod.errors import DataError, LinmodError, check_choice
from linmod.formula.design import Design, build_design
from linmod.formula.source import read
from linmod.linalg.solve import reveal_rank
from linmod.linalg.triangle import Triangle, merge
from linmod.model.fit import Fit, check_fit
from linmod.model.rows import Rows
from linmod.model.scope import caller_scope, name_of
from linmod.text.numbers import format_number, format_p_values
from linmod.text.report import Report

_ALTERNATIVES = {"greater": "greater than", "two.sided": "not", "less": "less than"}
# lmtest's limit for the exact Durbin-Watson test by default, and ours when it is asked for.
_EXACT_BY_DEFAULT = 100
_EXACT_AT_MOST = 5000


@dataclass(frozen=True, eq=False, repr=False)
class SingleTest(Report):
    """One test, like R's ``htest``: ``.statistic``, ``.p_value``, and ``.df`` if it has any."""

    method: str
    data_name: str
    symbol: str
    statistic: float
    p_value: float
    df: int | None = None
    alternative: str | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The numbers in one row."""
        df = {} if self.df is None else {"df": self.df}
        row = {self.symbol: self.statistic, **df, "p-value": self.p_value}
        return pd.DataFrame(row, [self.method])

    def __repr__(self) -> str:
        p = format_p_values([self.p_value], 4)[0]
        parts = [f"{self.symbol} = {format_number(self.statistic, 5)}"]
        parts += [] if self.df is None else [f"df = {self.df}"]
        parts.append(f"p-value {p}" if p.startswith("<") else f"p-value = {p}")
        lines = ["", f"\t{self.method}", "", f"data:  {self.data_name}", ", ".join(parts)]
        return "\n".join([*lines, *self._alternative(), ""])

    def _alternative(self) -> list[str]:
        return [f"alternative hypothesis: {self.alternative}"] if self.alternative else []

    def _sections(self) -> list[str | pd.DataFrame]:
        return [f"data: {self.data_name}", self.table, *self._alternative()]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        row = {
            "statistic": self.statistic,
            "p.value": self.p_value,
            "parameter": self.df,
            "method": self.method,
            "alternative": self.alternative,
        }
        return pd.DataFrame({name: [value] for name, value in row.items() if value is not None})


def bptest(fit: Fit, *, studentize: bool = True) -> SingleTest:
    """The Breusch-Pagan test of constant variance, as ``bptest`` of R's lmtest.

    The squared residuals are regressed on the model's columns and an intercept. For a weighted
    fit these are the weighted residuals, so the test asks whether the weights were enough.

    Parameters
    ----------
    fit : LinearModel
    studentize : bool
        Whether to use Koenker's statistic, which does not rely on normal errors.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = bptest(lm("dist ~ speed", cars))
    >>> round(test.statistic, 4), test.df, round(test.p_value, 4)
    (3.2149, 1, 0.073)
    """
    _check_residuals(fit)
    size = fit.tally.observations
    design = fit.design
    if not design.terms.intercept:
        design = build_design(replace(design.terms, intercept=True), tuple(design.shapes.values()))
    triangle = merge(fit.gather(partial(_variance_regression, design=design)))
    kept, _, effects, rss = reveal_rank(triangle.about(0.0), fit.arguments.tol, size)
    if len(kept) < 2:
        raise LinmodError("bptest needs a model with a predictor for the variance to depend on.")
    explained, df = effects[1:] @ effects[1:], len(kept) - 1
    with np.errstate(invalid="ignore"):
        statistic = float(size * explained / (explained + rss) if studentize else explained / 2)
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return SingleTest(
        method, _name(fit), "BP", statistic, float(scipy.special.chdtrc(df, statistic)), df
    )


def _variance_regression(fit: Fit, design: Design) -> Triangle:
    """The factor of the predictors and the squared residuals, over their mean."""
    frame = fit.rows.frame
    squares = np.zeros(frame.table.size or 0)
    squares[slice(None) if frame.rows is None else frame.rows] = fit.weighted_errors**2 / (
        fit.solution.rss / fit.tally.observations
    )
    frame = replace(
        frame.with_values({0: squares}),
        terms=replace(frame.terms, offsets=()),
        given_offset=None,
        weights=None if frame.weights is None else (frame.weights > 0).astype(np.float64),
    )
    return Rows(design, frame).triangle()


def dwtest(
    fit: Fit,
    *,
    alternative: Literal["greater", "two.sided", "less"] = "greater",
    exact: bool | None = None,
) -> SingleTest:
    """The Durbin-Watson test of autocorrelation, as ``dwtest`` of R's lmtest.

    Parameters
    ----------
    fit : LinearModel
        Its rows must be in time order. A weighted fit is tested on its weighted residuals.
    alternative : {"greater", "two.sided", "less"}
        The sign of the autocorrelation.
    exact : bool, optional
        Whether to use the exact distribution, or a normal one with the exact mean and variance.
        The default is exact for fewer than 100 rows.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = dwtest(lm("Volume ~ Girth + Height", trees))
    >>> round(test.statistic, 4), round(test.p_value, 5)
    (1.2665, 0.00917)
    """
    check_choice("alternative", alternative, _ALTERNATIVES)
    _check_residuals(fit)
    if fit.df_residual < 2:
        raise LinmodError("dwtest needs at least two residual degrees of freedom.")
    errors = _observed_errors(fit)
    statistic = float(np.square(np.diff(errors)).sum() / np.square(errors).sum())
    exact = len(errors) < _EXACT_BY_DEFAULT if exact is None else exact
    below, above = (_exact_tails if exact else _normal_tails)(fit, statistic)
    p_value = {"greater": below, "less": above, "two.sided": 2 * min(below, above)}[alternative]
    claim = f"true autocorrelation is {_ALTERNATIVES[alternative]} 0"
    return SingleTest("Durbin-Watson test", _name(fit), "DW", statistic, p_value, None, claim)


def _exact_tails(fit: Fit, statistic: float) -> tuple[float, float]:
    if fit.tally.observations > _EXACT_AT_MOST:
        raise LinmodError(
            f"The exact test is limited to {_EXACT_AT_MOST:,} rows. With more, the normal "
            "approximation is close: leave out exact=."
        )
    solution = fit.solution
    blocks = fit.rows.products(solution.centred_inverse, solution.centre, partial(_weighted, fit))
    residual_space = np.linalg.qr(np.hstack(blocks).T, "complete")[0][:, fit.rank :]
    steps = np.diff(residual_space, axis=0)
    weights = np.linalg.eigvalsh(steps.T @ steps) - statistic
    below = probability_negative(weights)
    return below, 1 - below if below < 0.5 else probability_negative(-weights)


def _normal_tails(fit: Fit, statistic: float) -> tuple[float, float]:
    """The statistic is eᵀAe / eᵀe. Its moments need only QᵀAQ and the length of AQ."""
    size, df, solution = fit.tally.observations, fit.df_residual, fit.solution
    inner, length = np.zeros((fit.rank, fit.rank)), 0.0
    last = np.empty((fit.rank, 0))

    def add(span: slice, block: Floats) -> None:
        nonlocal inner, length, last
        q = _weighted(fit, span, block)
        if q.shape[1]:
            # AQ is the second difference of Q, once its first and last rows are repeated.
            q = np.hstack([last if last.shape[1] else q[:, [0, 0]], q])
            steps = q[:, 1:] - q[:, :-1]
            bends = steps[:, 1:] - steps[:, :-1]
            inner += steps[:, 1:] @ steps[:, 1:].T
            length += np.vdot(bends, bends)
            last = q[:, -2:]

    fit.rows.products(solution.centred_inverse, solution.centre, add, in_order=True)
    length += np.square(np.diff(last)).sum()
    trace = 2 * (size - 1) - np.trace(inner)
    trace_of_square = 2 * (3 * size - 4) - 2 * length + np.square(inner).sum()
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    z = (statistic - trace / df) / math.sqrt(variance)
    return float(scipy.special.ndtr(z)), float(scipy.special.ndtr(-z))


def _weighted(fit: Fit, span: slice, block: Floats) -> Floats:
    """A block of the weighted Q, without the rows of weight zero."""
    weights = fit.rows.weights_in(span)
    return block if weights is None else (block * np.sqrt(weights))[:, weights > 0]


def shapiro_test(x: Any) -> SingleTest:
    """The Shapiro-Wilk test of normality, as R's ``shapiro.test``.

    Parameters
    ----------
    x : array or LinearModel
        From 3 to 5,000 numbers, besides any that are missing. A fit stands for its weighted
        residuals.

    Returns
    -------
    SingleTest

    Examples
    --------
    >>> test = shapiro_test(residuals(lm("dist ~ speed", cars)))
    >>> round(test.statistic, 4), round(test.p_value, 4)
    (0.9451, 0.0215)
    """
    if isinstance(x, Fit):
        _check_residuals(x)
        values, name = _observed_errors(x), f"residuals({_name(x)})"
    else:
        value, name = read("x", x, copy=False), name_of(x, caller_scope()) or "x"
        if not isinstance(value, np.ndarray) or np.isinf(value).any():
            raise DataError("shapiro_test needs one column of finite numbers, or a fit.")
        values = value[~np.isnan(value)].astype(np.float64)
    if not 3 <= len(values) <= 5000:
        raise DataError(
            f"shapiro_test needs from 3 to 5,000 values, and there are {len(values):,}. "
            "Judge a larger sample by its normal Q-Q plot."
        )
    if values.min() == values.max():
        raise DataError("All the values are identical, so their normality cannot be tested.")
    return SingleTest("Shapiro-Wilk normality test", name, "W", *shapiro_wilk(values))


def _check_residuals(fit: Fit) -> None:
    if not check_fit(fit).solution.rss:
        raise LinmodError("The fit passes through every point, so it has no residuals to test.")
    # Against the explained variation, since a large mean alone leaves the residuals sound.
    effects = fit.solution.effects[int(fit.terms.intercept) :]
    if fit.solution.rss < 1e-24 * (effects @ effects):
        raise LinmodError(
            "The fit is essentially perfect, so its residuals are only rounding errors. "
            "Check whether the response was computed from the predictors."
        )


def _observed_errors(fit: Fit) -> Floats:
    return fit.weighted_errors[fit.row_weights > 0] if fit.is_weighted else fit.errors


def _name(fit: Fit) -> str:
    return name_of(fit, caller_scope()) or fit.formula
