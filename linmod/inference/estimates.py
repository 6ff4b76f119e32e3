"""Every estimate is L·β̂. Its standard error, test and interval are worked out here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.errors import check_level
from linmod.inference.covariance import Covariance, VcovOption, read_covariance
from linmod.labels import labels, plain_frame
from linmod.models import Estimation, Fit, model_of
from linmod.report import CoefficientTable, Column, Role


class Estimates(NamedTuple):
    """Estimates with their standard errors, on `df` degrees of freedom."""

    value: Floats
    standard_error: Floats
    df: float

    @property
    def t(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.value / self.standard_error

    def columns(self) -> list[Column]:
        """The estimates, standard errors, t statistics and two-sided p-values."""
        t = self.t
        return [
            Column("Estimate", self.value, Role.ESTIMATE),
            Column("Std. Error", self.standard_error, Role.STANDARD_ERROR),
            Column("t value", t, Role.STATISTIC),
            Column("Pr(>|t|)", two_sided(t, self.df), Role.P_VALUE),
        ]

    def table(self, names: Sequence[str], digits: int) -> CoefficientTable:
        """As R prints them: NA in an aliased row, and NaN for any other missing number."""
        return CoefficientTable(
            names, self.columns(), digits, np.tile(~np.isnan(self.value), (4, 1)).T
        )

    def interval(self, level: float) -> tuple[Floats, Floats]:
        check_level(level)
        margin = self.standard_error * -scipy.special.stdtrit(self.df, (1 - level) / 2)
        return self.value - margin, self.value + margin


def two_sided(t: Floats, df: float) -> Floats:
    return np.asarray(2.0 * scipy.special.stdtr(float(df), -np.abs(t)))


def upper_f(statistic: ArrayLike, numerator_df: ArrayLike, denominator_df: ArrayLike) -> Floats:
    """The p-value of an F statistic."""
    given = map(np.asarray, (numerator_df, denominator_df, statistic))
    return np.asarray(scipy.special.fdtrc(*given))


def f_test(
    ratios: Floats, df: ArrayLike, residual_df: ArrayLike, name: str = "F value"
) -> list[Column]:
    """The two columns of an F test."""
    p_values = upper_f(ratios, df, residual_df)
    return [Column(name, ratios, Role.STATISTIC), Column("Pr(>F)", p_values, Role.P_VALUE)]


def coefficient_estimates(
    estimation: Estimation, covariance: Covariance | None = None
) -> Estimates:
    """The case L = I, with NaN for the aliased coefficients."""
    if covariance is None:
        errors = estimation.standard_errors()
    else:
        errors = np.where(estimation.aliased, np.nan, covariance.standard_errors(covariance.root.T))
    return Estimates(estimation.coefficients(), errors, estimation.reference_df)


def estimate(estimation: Estimation, combinations: Floats, covariance: Covariance) -> Estimates:
    """L·β̂ for each row of L, which has a column for every coefficient. NaN if not estimable."""
    value = combinations @ estimation.coefficients(aliased=0)
    errors = covariance.standard_errors((combinations @ covariance.root).T)
    unknown = ~estimation.estimable(combinations)
    value, errors = np.where(unknown, np.nan, [value, errors])
    return Estimates(value, errors, estimation.reference_df)


def estimates_under(fit: Fit, vcov: VcovOption) -> Estimates:
    """A fit's coefficients, with the standard errors that a `vcov=` argument asks for."""
    covariance = None if vcov is None else read_covariance(fit, vcov)
    return coefficient_estimates(model_of(fit).estimation, covariance)


def tidy_estimates(terms: Sequence[str], estimates: Estimates, level: float | None) -> pd.DataFrame:
    """Coefficients under broom's column names. `level` asks for confidence limits."""
    columns = {column.broom_name: column.values for column in estimates.columns()}
    if level is not None:
        columns["conf.low"], columns["conf.high"] = estimates.interval(level)
    return plain_frame({"term": labels(terms).array.copy(), **columns})


def by_response(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    """Tidy tables, one under another. Several get a column that names their responses."""
    if len(tables) == 1:
        return tables[0]
    return pd.concat(tables, keys=names, names=["response"]).reset_index(0).reset_index(drop=True)
