"""R's `summary.lm`, and how it prints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.inference.estimates import Estimates, by_response, coefficient_estimates, tidy_estimates
from linmod.inference.explained import FStatistic, Goodness, goodness, warn_if_perfect
from linmod.labels import labels
from linmod.models import (
    Estimation,
    Fit,
    Linear,
    call_section,
    linear_responses,
    response_position,
    several_responses,
)
from linmod.report import (
    Column,
    Correlations,
    NamedRow,
    NumberTable,
    Prose,
    Report,
    Section,
    format_g,
    format_number,
    format_p_values,
    signif,
    zapsmall,
)

_DIGITS = 4
_QUARTILES = ("Min", "1Q", "Median", "3Q", "Max")


class _Response(NamedTuple):
    """The summary of one response."""

    name: str
    call: Prose
    names: tuple[str, ...]
    estimates: Estimates
    estimation: Estimation
    goodness: Goodness
    # The quartiles of the weighted residuals, or all of them by label if there are few.
    residual_names: Sequence[str]
    residuals: Floats


def summary(fit: Fit, *, correlation: bool = False) -> "Summary":
    """Summarise a fit, as R's ``summary.lm``.

    Parameters
    ----------
    fit : LinearModel
    correlation : bool
        Whether to print the correlations of the coefficients too.

    Returns
    -------
    Summary

    Examples
    --------
    >>> summary(lm("dist ~ speed", cars))
    <BLANKLINE>
    Call:
    lm(formula = dist ~ speed, data = cars)
    <BLANKLINE>
    Residuals:
        Min      1Q  Median      3Q     Max
    -29.069  -9.525  -2.272   9.215  43.201
    <BLANKLINE>
    Coefficients:
                Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.5791     6.7584  -2.601   0.0123 *
    speed         3.9324     0.4155   9.464 1.49e-12 ***
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    <BLANKLINE>
    Residual standard error: 15.38 on 48 degrees of freedom
    Multiple R-squared:  0.6511,	Adjusted R-squared:  0.6438
    F-statistic: 89.57 on 1 and 48 DF,  p-value: 1.49e-12
    """
    return Summary(tuple(map(_summarise, linear_responses(fit, "summary"))), correlation)


def _summarise(model: Linear) -> _Response:
    warn_if_perfect(model)
    names: Sequence[str] = _QUARTILES
    if model.estimation.df_residual > 5:
        residuals = model.rows.quartiles(model.on_partition(lambda rows: rows.weighted_residuals))
    else:
        parts = model.collect(lambda rows: (rows.partition.frame.index, rows.weighted_residuals))
        names = [str(label) for index, _ in parts for label in index]
        residuals = np.concatenate([values for _, values in parts])
    return _Response(
        model.names[0],
        call_section(model.spec),
        model.design.names,
        coefficient_estimates(model.estimation),
        model.estimation,
        goodness(model),
        names,
        residuals,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Report):
    """The summary of a fit. With several responses, ``summary["y1"]`` is that of one."""

    _responses: tuple[_Response, ...]
    _shows_correlation: bool = False

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors, t values and p-values. As in R, aliased ones are left out."""
        if len(self._responses) > 1:
            return pd.concat([each.coefficients for each in self._each()], keys=self._names)
        one = self._only
        table = NumberTable(one.names, one.estimates.columns()).frame()
        return table if one.estimation.rank == len(table) else table.iloc[one.estimation.kept]

    @property
    def aliased(self) -> "pd.Series[bool]":
        """Whether each coefficient is aliased."""
        return pd.Series(self._responses[0].estimation.aliased, labels(self._responses[0].names))

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._only.estimation.dispersion)

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom, and the number of coefficients."""
        first = self._responses[0]
        return first.estimation.rank, first.estimation.df_residual, len(first.names)

    @property
    def r_squared(self) -> float:
        """The share of the variation that the model explains: about zero if it has no intercept."""
        return self._only.goodness.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R², adjusted for the number of coefficients."""
        return self._only.goodness.adj_r_squared

    @property
    def fstatistic(self) -> FStatistic:
        """The overall F test. Its value is NaN if the model has no term to test."""
        return self._only.goodness.fstatistic

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """(XᵀWX)⁻¹, for the coefficients that are not aliased."""
        first = self._responses[0]
        kept = first.estimation.kept
        root, names = first.estimation.unscaled_root()[kept], labels(first.names)[kept]
        return pd.DataFrame(root @ root.T, names, names.view())

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlations of the coefficients that are not aliased."""
        covariance = self.cov_unscaled
        scales = np.sqrt(np.diag(covariance)) * (1 if self.sigma > 0 else np.nan)
        return covariance.div(scales, axis=0).div(scales, axis=1)

    def __getitem__(self, response: str) -> "Summary":
        return self._each()[response_position(self._names, response)]

    __iter__ = None  # Or Python would iterate by calling summary[0].

    @property
    def _names(self) -> list[str]:
        return [each.name for each in self._responses]

    @property
    def _only(self) -> _Response:
        if len(self._responses) > 1:
            raise several_responses(self._names)
        return self._responses[0]

    def _each(self) -> list["Summary"]:
        return [Summary((each,), self._shows_correlation) for each in self._responses]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        tables = [tidy_estimates(each.names, each.estimates, level) for each in self._responses]
        return by_response(tables, self._names).dropna(subset="estimate", ignore_index=True)

    def _layout(self) -> list[Section]:
        if len(self._responses) > 1:
            titles = [Prose(f"Response {name} :", f"Response {name}") for name in self._names]
            pairs = zip(titles, self._each(), strict=True)
            return [part for title, each in pairs for part in (title, *each._layout(), "")]
        one = self._only
        sections = ["", one.call, "", *_residuals(one), "", *_coefficients(one), "", *_closing(one)]
        if self._shows_correlation and one.estimation.rank > 1:
            sections += ["", "Correlation of Coefficients:", Correlations.of(self.correlation)]
        return [*sections, ""]


def _residuals(one: _Response) -> list[Section]:
    tally, df = one.estimation.tally, one.estimation.df_residual
    title = "Weighted Residuals:" if tally.least_weight != tally.greatest_weight else "Residuals:"
    if not df:
        return [
            title,
            f"ALL {one.estimation.rank} residuals are 0: no residual degrees of freedom!",
        ]
    values = np.array(zapsmall(one.residuals, _DIGITS + 1)) if df > 5 else one.residuals
    columns = list(map(Column, one.residual_names, values[:, None]))
    return [title, NamedRow(pd.RangeIndex(1), columns, _DIGITS)]


def _coefficients(one: _Response) -> list[Section]:
    if not one.names:
        return ["No Coefficients"]
    aliased = len(one.names) - one.estimation.rank
    note = f" ({aliased} not defined because of singularities)" if aliased else ""
    return [f"Coefficients:{note}", one.estimates.table(one.names, _DIGITS)]


def _closing(one: _Response) -> list[Section]:
    estimation, (r_squared, adjusted, test) = one.estimation, one.goodness
    df, omitted = estimation.df_residual, estimation.tally.omitted
    sigma = format_number(signif([estimation.dispersion**0.5], _DIGITS)[0]).replace("NA", "NaN")
    lines: list[Section] = [f"Residual standard error: {sigma} on {df} degrees of freedom"]
    if omitted and estimation.rank:
        lines.append(f"  ({omitted} observation{'s' * (omitted > 1)} deleted due to missingness)")
    if test.numdf:
        lines += [
            f"Multiple R-squared:  {format_g(r_squared, _DIGITS)},"
            f"\tAdjusted R-squared:  {format_g(adjusted, _DIGITS)} ",
            f"F-statistic: {format_g(test.value, _DIGITS)} on {test.numdf} and {df} DF,  "
            f"p-value: {format_p_values([test.p_value], _DIGITS)[0]}",
        ]
    return lines
