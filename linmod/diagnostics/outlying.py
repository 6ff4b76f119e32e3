"""The Bonferroni test of the largest studentised residuals."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.diagnostics.influence import Influence
from linmod.errors import LinmodError, check_number
from linmod.inference import is_perfect, two_sided
from linmod.models import Fit, FittedRows, Generalized, linear_model, model_of
from linmod.report import Column, NumberTable, Role, TableReport, format_numbers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OutlierTest(TableReport):
    """What `outlier_test` finds. ``.table`` has a row for each row of the data that it lists."""

    _products: Floats

    @cached_property
    def table(self) -> pd.DataFrame:
        """As car's result, it keeps a Bonferroni p above 1, which is printed as NA."""
        return self._numbers.frame().assign(**{"Bonferroni p": self._products})

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = self.table.set_axis(["statistic", "p.value", "adj.p.value"], axis=1)
        table["adj.p.value"] = table["adj.p.value"].clip(upper=1)
        return table.reset_index(names="row")


def outlier_test(fit: Fit, *, cutoff: float = 0.05, n_max: int = 10) -> OutlierTest:
    """Test whether any row's mean is shifted, as car's ``outlierTest``.

    Each studentised residual is referred to t, or for a glm to the normal distribution, and its
    p-value is multiplied by the number of rows.

    Parameters
    ----------
    fit : fit
    cutoff : float
        Rows are listed if their Bonferroni p is at most this. If none is, the most extreme is.
    n_max : int
        The most rows to list.

    Returns
    -------
    OutlierTest
        The most extreme row comes first. As in car, a Bonferroni p above 1 prints as NA.

    Examples
    --------
    >>> outlier_test(lm("dist ~ speed", cars))
    No Studentized residuals with Bonferroni p < 0.05
    Largest |rstudent|:
       rstudent unadjusted p-value Bonferroni p
    48 3.184993          0.0025707      0.12853
    """
    if not (isinstance(cutoff, Real) and cutoff > 0):
        raise LinmodError(f"cutoff must be a positive number, such as 0.05, not {cutoff!r}.")
    if n_max != math.inf:
        check_number("n_max", n_max, 1)
    model = model_of(fit)
    is_generalized = isinstance(model, Generalized)
    is_exact = not is_generalized and is_perfect(linear_model(fit, "outlier_test"))
    if model.estimation.df_residual < 2 or is_exact or not model.estimation.dispersion:
        raise LinmodError(
            "outlier_test needs two residual degrees of freedom, and a fit that is not perfect. "
            "Fit fewer terms, or more rows."
        )
    most = int(min(n_max, model.estimation.tally.rows))
    parts, counts = zip(*model.collect(partial(_most_extreme, most)), strict=True)
    extreme = _first(pd.concat(parts), most)
    df = math.inf if is_generalized else model.estimation.df_residual - 1
    p = two_sided(extreme.to_numpy(), df)
    adjusted = p * sum(counts)
    listed = int((adjusted <= cutoff).sum())
    rows = slice(max(listed, 1))
    columns = [
        Column("rstudent", extreme.to_numpy()[rows], Role.STATISTIC),
        Column("unadjusted p-value", p[rows], Role.P_VALUE),
        Column("Bonferroni p", np.where(adjusted > 1, np.nan, adjusted)[rows], Role.P_VALUE),
    ]
    none = f"No Studentized residuals with Bonferroni p < {cutoff:g}\nLargest |rstudent|:"
    table = _Outliers(extreme.index[rows], columns)
    return OutlierTest(table, "" if listed else none, _products=adjusted[rows])


class _Outliers(NumberTable):
    def cells(self) -> list[list[str]]:
        pairs = zip(self.columns, (7, 5, 5), strict=True)
        return [format_numbers(column.values.tolist(), digits) for column, digits in pairs]


def _most_extreme(most: int, rows: FittedRows) -> tuple["pd.Series[float]", int]:
    """Some rows' largest studentised residuals, and how many rows have one."""
    influence = Influence(rows)
    values = influence.studentised()
    # If the other rows fit exactly, this one is infinitely far out.
    exact = np.isnan(values) & (influence.hat < 1) & (influence.sigma == 0)
    values[exact] = np.copysign(np.inf, rows.weighted_residuals[exact])
    known = pd.Series(values, rows.partition.frame.index).iloc[rows.observed].dropna()
    return _first(known, most), len(known)


def _first(values: "pd.Series[float]", most: int) -> "pd.Series[float]":
    return values.iloc[np.argsort(-np.abs(values.to_numpy()), kind="stable")[:most]]
