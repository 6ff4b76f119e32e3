"""R's `summary.lm`, and how it prints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.inference.coefficient_reports import SUMMARY_DIGITS, CoefficientReport, Coefficients
from linmod.inference.covariance import Covariance
from linmod.inference.estimates import by_response
from linmod.inference.explained import FStatistic, Goodness, goodness, warn_if_perfect
from linmod.models import (
    Estimation,
    Linear,
    ResidualDigest,
    omitted_note,
    response_position,
    several_responses,
)
from linmod.report import (
    Column,
    NamedRow,
    Prose,
    Section,
    format_g,
    format_number,
    format_p_values,
    paper_p_value,
    signif,
    zapsmall,
)


class _Response(NamedTuple):
    """The summary of one response."""

    name: str
    coefficients: Coefficients
    goodness: Goodness
    residuals: ResidualDigest


def linear_summary(
    models: Sequence[Linear], covariances: Sequence[Covariance], correlation: bool
) -> Summary:
    return Summary(tuple(map(_summarise, models, covariances, strict=False)), correlation)


def _summarise(model: Linear, covariance: Covariance) -> _Response:
    warn_if_perfect(model)
    return _Response(
        model.names[0],
        Coefficients.of(model, covariance),
        goodness(model, covariance),
        model.residual_digest(),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Summary(CoefficientReport):
    """The summary of a fit. With several responses, ``summary["y1"]`` is that of one."""

    _responses: tuple[_Response, ...]
    _shows_correlation: bool = False

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors, t values and p-values. As in R, aliased ones are left out."""
        tables = [each.coefficients.frame() for each in self._responses]
        return pd.concat(tables, keys=self._names) if tables[1:] else tables[0]

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._only.coefficients.estimation.dispersion)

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

    def __getitem__(self, name: str) -> Summary | Any:
        """The summary of one response, or a column of the coefficients."""
        if len(self._responses) == 1 and name not in self._names:
            return super().__getitem__(name)
        return self._each()[response_position(self._names, name)]

    __iter__ = None  # Or Python would iterate by calling summary[0].

    @property
    def _names(self) -> list[str]:
        return [each.name for each in self._responses]

    @property
    def _only(self) -> _Response:
        if len(self._responses) > 1:
            raise several_responses(self._names)
        return self._responses[0]

    def _each(self) -> list[Summary]:
        return [Summary((each,), self._shows_correlation) for each in self._responses]

    @property
    def _first(self) -> Coefficients:
        return self._responses[0].coefficients

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return by_response([x.coefficients.tidy(level) for x in self._responses], self._names)

    def _layout(self) -> list[Section]:
        if len(self._responses) > 1:
            titles = [Prose(f"Response {name} :", f"Response {name}") for name in self._names]
            pairs = zip(titles, self._each(), strict=True)
            return [part for title, each in pairs for part in (title, *each._layout(), "")]
        one = self._only
        sections = ["", self._first.call, "", *_residuals(one), "", *self._first.sections(), ""]
        return [*sections, *_closing(one), *self._correlations(self._shows_correlation), ""]


def _residuals(one: _Response) -> list[Section]:
    estimation = one.coefficients.estimation
    tally, df = estimation.tally, estimation.df_residual
    title = "Weighted Residuals:" if tally.least_weight != tally.greatest_weight else "Residuals:"
    if not df:
        return [title, f"ALL {estimation.rank} residuals are 0: no residual degrees of freedom!"]
    names, values = one.residuals
    values = np.array(zapsmall(values, SUMMARY_DIGITS + 1)) if df > 5 else values
    columns = list(map(Column, names, values[:, None], strict=False))
    return [title, NamedRow(pd.RangeIndex(1), columns, SUMMARY_DIGITS)]


def _closing(one: _Response) -> list[Section]:
    estimation, (r_squared, adjusted, test) = one.coefficients.estimation, one.goodness
    lines: list[Section] = [sigma_line(estimation)]
    if estimation.rank:
        lines += omitted_note(estimation.tally)
    return [*lines, r_squared_line(r_squared, adjusted), f_line(test)] if test.numdf else lines


def sigma_line(estimation: Estimation) -> str:
    sigma = format_number(signif([estimation.dispersion**0.5], SUMMARY_DIGITS)[0])
    df = estimation.df_residual
    return f"Residual standard error: {sigma.replace('NA', 'NaN')} on {df} degrees of freedom"


def r_squared_line(r_squared: float, adjusted: float) -> str:
    return (
        f"Multiple R-squared:  {format_g(r_squared, SUMMARY_DIGITS)},"
        f"\tAdjusted R-squared:  {format_g(adjusted, SUMMARY_DIGITS)} "
    )


def f_line(test: FStatistic) -> Prose:
    value, p_value = format_g(test.value, SUMMARY_DIGITS), test.p_value
    ratio = f"F-statistic: {value} on {test.numdf} and {test.dendf:.15g} DF"
    return Prose(
        f"{ratio},  p-value: {format_p_values([p_value], SUMMARY_DIGITS)[0]}",
        f"{ratio}, p-value: {paper_p_value(p_value)}",
    )
