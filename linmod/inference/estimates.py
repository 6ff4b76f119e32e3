"""Every estimate is L·β̂. Its standard error, test and interval are worked out here."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.distributions import t_critical, t_upper_tail
from linmod.errors import check_level
from linmod.inference.covariance import Covariance
from linmod.labels import labels, plain_frame
from linmod.models import Estimation
from linmod.report import CoefficientTable, Column, Role


class Estimates(NamedTuple):
    """Estimates with their standard errors, on `df` degrees of freedom: one number, or one each."""

    value: Floats
    standard_error: Floats
    df: float | Floats

    @property
    @np.errstate(all="ignore")
    def t(self) -> Floats:
        return self.value / self.standard_error

    @property
    def letter(self) -> str:
        """The name of the statistic."""
        return "z" if not isinstance(self.df, np.ndarray) and self.df == math.inf else "t"

    def take(self, rows: Integers) -> Estimates:
        df = self.df[rows] if isinstance(self.df, np.ndarray) else self.df
        return Estimates(self.value[rows], self.standard_error[rows], df)

    def columns(self) -> list[Column]:
        """The estimates, standard errors, t statistics and two-sided p-values."""
        t, letter = self.t, self.letter
        return [
            Column("Estimate", self.value, Role.ESTIMATE),
            Column("Std. Error", self.standard_error, Role.STANDARD_ERROR),
            Column(f"{letter} value", t, Role.STATISTIC),
            Column(f"Pr(>|{letter}|)", two_sided(t, self.df), Role.P_VALUE),
        ]

    def table(self, names: Sequence[str], digits: int) -> CoefficientTable:
        """As R prints them: NA in an aliased row, and NaN for any other missing number."""
        return CoefficientTable(
            names, self.columns(), digits, np.array([~np.isnan(self.value)] * 4).T
        )

    def interval(self, level: float) -> tuple[Floats, Floats]:
        check_level(level)
        margin = self.standard_error * t_critical((1 - level) / 2, self.df)
        return self.value - margin, self.value + margin


def two_sided(t: Floats, df: float | Floats) -> Floats:
    return 2.0 * t_upper_tail(np.abs(t), df)


def upper_f(statistic: ArrayLike, numerator_df: ArrayLike, denominator_df: ArrayLike) -> Floats:
    """The p-value of an F statistic."""
    ratio, first, second = map(np.asarray, (statistic, numerator_df, denominator_df))
    p_values: Floats = np.asarray(scipy.special.fdtrc(first, second, ratio))
    if np.count_nonzero(is_deep := p_values < 1e-250):  # It underflows inside.
        with np.errstate(all="ignore"):
            share = first * ratio / (second + first * ratio)
        deep = scipy.special.betaincc(first / 2, second / 2, share)
        p_values = np.where(is_deep & (share < 0.9999), deep, p_values)
    if (is_limit := second == math.inf).any():
        p_values = np.where(is_limit, scipy.special.chdtrc(first, first * ratio), p_values)
    return p_values


def chisq_p_values(statistics: Floats, df: ArrayLike, name: str = "Pr(>Chi)") -> Column:
    """Blank where there is nothing to test."""
    df = np.asarray(df)
    p_values = np.where(df > 0, scipy.special.chdtrc(df, statistics), np.nan)
    return Column(name, p_values, Role.P_VALUE)


def f_test(
    ratios: Floats, df: ArrayLike, residual_df: ArrayLike, name: str = "F value"
) -> list[Column]:
    """The two columns of an F test."""
    p_values = upper_f(ratios, df, residual_df)
    return [Column(name, ratios, Role.STATISTIC), Column("Pr(>F)", p_values, Role.P_VALUE)]


def wald_columns(test: str, ratios: Floats, df: ArrayLike, residual_df: ArrayLike) -> list[Column]:
    """The two columns of an F or χ² test, from Wald statistics over their `df`."""
    if test == "F":
        return f_test(ratios, df, residual_df, "F")
    statistics = ratios * np.asarray(df)
    return [
        Column("Chisq", statistics, Role.STATISTIC),
        chisq_p_values(statistics, df, "Pr(>Chisq)"),
    ]


def coefficient_estimates(estimation: Estimation, covariance: Covariance) -> Estimates:
    """The case L = I, with NaN for the aliased coefficients."""
    if covariance.is_classical:
        errors = estimation.standard_errors()
    else:
        errors = covariance.standard_errors(covariance.root.T)
        errors = np.where(estimation.has_error, errors, np.nan)
    df: float | Floats = covariance.df_or(estimation.reference_df)
    if covariance.satterthwaite:
        df = covariance.satterthwaite(np.eye(len(errors)))
    return Estimates(estimation.coefficients(), errors, df)


def estimate(estimation: Estimation, combinations: Floats, covariance: Covariance) -> Estimates:
    """L·β̂ for each row of L, which has a column for every coefficient. NaN if not estimable."""
    value = combinations @ estimation.coefficients(aliased=0)
    errors = covariance.standard_errors((combinations @ covariance.root).T)
    unknown = ~estimation.estimable(combinations)
    value, errors = np.where(unknown, np.nan, [value, errors])
    errors[estimation.diverges(combinations)] = np.nan
    return Estimates(value, errors, covariance.df_of(combinations, estimation.reference_df))


def tidy_estimates(
    terms: Sequence[str], estimates: Estimates, limits: Iterable[Floats] | None = None
) -> pd.DataFrame:
    """Coefficients under broom's column names, with any confidence limits."""
    columns = {column.broom_name: column.values for column in estimates.columns()}
    if limits is not None:
        columns["conf.low"], columns["conf.high"] = limits
    return plain_frame({"term": labels(terms).array.copy(), **columns})


def by_response(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    """Tidy tables, one under another. Several get a column that names their responses."""
    if len(tables) == 1:
        return tables[0]
    return pd.concat(tables, keys=names, names=["response"]).reset_index(0).reset_index(drop=True)
