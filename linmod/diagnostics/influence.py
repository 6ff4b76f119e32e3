"""What would change if each row were left out, in closed form.

As in R, rows of weight zero are not in the results. Several responses give a column each.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import matched
from linmod.models import (
    Fit,
    FittedRows,
    GeneralizedRows,
    PerResponse,
    any_model,
    leverages,
    linear_responses,
    refuse_absorbed,
)

_ROUNDING = 1e-6


class Influence:
    """The measures for the model's rows, as arrays. A row of leverage 1 makes most of them NaN."""

    def __init__(self, rows: FittedRows) -> None:
        self.rows, self.estimation = rows, rows.estimation
        self.hat = leverages(rows)

    @cached_property
    def spare(self) -> Floats:
        """1 − h, the share of σ² that is left in a residual."""
        spare = 1 - self.hat
        spare[spare == 0] = np.nan
        return spare

    @cached_property
    def sigma(self) -> Floats:
        """σ̂ without each row."""
        rss, df = self.estimation.deviance, self.estimation.df_residual - 1
        left = rss - _zero_if_nan(self.rows.weighted_residuals**2 / self.spare)
        if isinstance(self.rows, GeneralizedRows):  # Then it is approximate, and may be negative.
            left[left < -_ROUNDING * rss] = np.nan
        # With one degree of freedom nothing is left, and R's 0/0 is only rounding noise.
        return np.sqrt(np.maximum(left, 0) / df) if df > 0 else np.full(len(left), np.nan)

    def scaled(self, residuals: Floats, sigma: Floats | float) -> Floats:
        """The residuals over their standard deviations."""
        with np.errstate(all="ignore"):
            result = residuals / np.sqrt(self.spare)
            result /= sigma
        result[np.isinf(result)] = np.nan
        return result

    def standardised(self) -> Floats:
        return self.scaled(self.rows.weighted_residuals, self.estimation.dispersion**0.5)

    def standardised_pearson(self) -> Floats:
        return self.scaled(self.rows.pearson_residuals, self.estimation.dispersion**0.5)

    def predictive(self) -> Floats:
        """The errors of predicting each row from the others."""
        return self.rows.weighted_residuals / self.spare

    def studentised(self) -> Floats:
        """For a glm, Williams' (1987) approximation to the fall in deviance without the row."""
        residuals, pearson = self.rows.weighted_residuals, self.rows.pearson_residuals
        if isinstance(self.rows, GeneralizedRows):
            squares = self.spare * residuals**2 + self.hat * pearson**2
            residuals = np.copysign(np.sqrt(squares), residuals)
        return self.scaled(residuals, 1 if self.estimation.reference_df == math.inf else self.sigma)

    def cooks_distance(self) -> Floats:
        result = np.square(self.standardised_pearson())
        result *= self.hat
        result /= self.spare
        return result / (self.estimation.rank or np.nan)

    def dffits(self) -> Floats:
        return self.scaled(self.rows.weighted_residuals, self.sigma) * np.sqrt(
            self.hat / self.spare
        )

    def covratio(self) -> Floats:
        with np.errstate(all="ignore"):
            ratios = self.sigma**2 * self.estimation.df_residual / self.estimation.deviance
            return np.asarray(ratios**self.estimation.rank / self.spare)

    def dfbeta(self, spare_rows: int = 0) -> Floats:
        """(XᵀWX)⁻¹x·w·e/(1 − h): a row for each coefficient that is not aliased.

        `spare_rows` of zeros follow, so that a larger table needs no copy of these.
        """
        solution = self.estimation.solution
        inverse = np.vstack([solution.inverse, np.zeros((spare_rows, solution.rank))])
        # By way of Q: multiplying the two inverses first would square the condition number.
        changes = self.rows.partition.per_row(
            solution.centred_inverse, solution.centre, lambda q: inverse @ q, len(inverse)
        )
        roots = 1 if self.rows.weights is None else np.sqrt(self.rows.weights)
        changes *= _zero_if_nan(roots * self.predictive())
        return changes

    def dfbetas(self, spare_rows: int = 0) -> Floats:
        changes = self.dfbeta(spare_rows)
        with np.errstate(all="ignore"):
            changes /= self.sigma
        changes[: self.estimation.rank] /= self.estimation.solution.unscaled_errors[:, None]
        return changes


def _zero_if_nan(values: Floats) -> Floats:
    """A row of leverage 1 has no residual, so leaving it out changes nothing else."""
    values[np.isnan(values)] = 0
    return values


def _per_row(fit: Fit, measure: Callable[[Influence], Floats]) -> PerResponse:
    return any_model(fit).map(
        lambda rows: cast(
            "pd.Series[float]", rows.labelled(measure(Influence(rows)), observed_only=True)
        )
    )


def _per_coefficient(fit: Fit, measure: Callable[[Influence], Floats], fill: float) -> pd.DataFrame:
    model = any_model(fit)
    names = [model.spec.design.names[at] for at in model.responses[0].estimation.kept]
    return model.map(
        lambda rows: cast(
            pd.DataFrame,
            rows.labelled(measure(Influence(rows)), names, fill=fill, observed_only=True),
        )
    )


def hatvalues(fit: Fit) -> "pd.Series[float]":
    """The leverages, the diagonal of the hat matrix, as R's ``hatvalues``.

    Returns
    -------
    Series
        As in R, a row set aside by ``na_action="exclude"`` has leverage 0.

    Examples
    --------
    >>> hatvalues(lm("dist ~ speed", cars)).head(3).round(4).tolist()
    [0.1149, 0.1149, 0.0715]
    """
    refuse_absorbed(fit, "hatvalues")
    first = any_model(fit).responses[0]
    return first.map(
        lambda rows: cast(
            "pd.Series[float]", rows.labelled(leverages(rows), fill=0, observed_only=True)
        )
    )


def rstandard(
    fit: Fit, *, type: Literal["sd.1", "predictive", "deviance", "pearson"] = "deviance"
) -> PerResponse:
    """The residuals over their estimated standard deviations, as R's ``rstandard``.

    Parameters
    ----------
    fit : fit
    type : {"deviance", "pearson", "predictive"}
        The first two differ only for a glm, and "sd.1" is R's name for them in a linear model.
        "predictive" gives a linear model's leave-one-out errors, whose squares sum to PRESS.

    Returns
    -------
    Series
        Several responses give a frame, a column each.

    Examples
    --------
    >>> rstandard(lm("dist ~ speed", cars)).head(3).round(4).tolist()
    [0.266, 0.8189, -0.4013]
    """
    refuse_absorbed(fit, "rstandard")
    kind = matched("type", type, ("sd.1", "predictive", "deviance", "pearson"))
    if kind == "predictive":
        linear_responses(fit, 'type="predictive"')
        return _per_row(fit, Influence.predictive)
    is_pearson = kind == "pearson"
    return _per_row(fit, Influence.standardised_pearson if is_pearson else Influence.standardised)


def rstudent(fit: Fit) -> PerResponse:
    """The standardised residuals, each by a σ̂ that leaves its row out, as R's ``rstudent``.

    Returns
    -------
    Series
        Several responses give a frame, a column each.

    Examples
    --------
    >>> rstudent(lm("dist ~ speed", cars)).head(3).round(4).tolist()
    [0.2635, 0.8161, -0.3978]
    """
    refuse_absorbed(fit, "rstudent")
    return _per_row(fit, Influence.studentised)


def cooks_distance(fit: Fit) -> PerResponse:
    """How far all the fitted values move without each row, as R's ``cooks.distance``.

    Returns
    -------
    Series
        Several responses give a frame, a column each.

    Examples
    --------
    >>> cooks_distance(lm("dist ~ speed", cars)).nlargest(2).round(4).to_dict()
    {48: 0.3404, 22: 0.0856}
    """
    refuse_absorbed(fit, "cooks_distance")
    return _per_row(fit, Influence.cooks_distance)


def dffits(fit: Fit) -> PerResponse:
    """How many standard errors each row moves its own fitted value, as R's ``dffits``.

    Returns
    -------
    Series
        Several responses give a frame, a column each.

    Examples
    --------
    >>> dffits(lm("dist ~ speed", cars)).head(3).round(4).tolist()
    [0.0949, 0.294, -0.1104]
    """
    refuse_absorbed(fit, "dffits")
    return _per_row(fit, Influence.dffits)


def covratio(fit: Fit) -> PerResponse:
    """The determinant of the covariance without each row over that with it, as R's ``covratio``.

    Returns
    -------
    Series
        Several responses give a frame, a column each.

    Examples
    --------
    >>> covratio(lm("dist ~ speed", cars)).head(3).round(4).tolist()
    [1.1749, 1.1457, 1.1158]
    """
    refuse_absorbed(fit, "covratio")
    return _per_row(fit, Influence.covratio)


def dfbeta(fit: Fit) -> pd.DataFrame:
    """Each coefficient less its value without each row, as R's ``dfbeta``.

    Returns
    -------
    DataFrame
        A column for each coefficient that is not aliased, of each response.

    Examples
    --------
    >>> dfbeta(lm("dist ~ speed", cars)).head(2).round(4)
       (Intercept)   speed
    0       0.6443 -0.0362
    1       1.9832 -0.1114
    """
    refuse_absorbed(fit, "dfbeta")
    return _per_coefficient(fit, Influence.dfbeta, fill=0)


def dfbetas(fit: Fit) -> pd.DataFrame:
    """`dfbeta` in standard errors, as R's ``dfbetas``.

    Returns
    -------
    DataFrame
        A column for each coefficient that is not aliased, of each response.

    Examples
    --------
    >>> dfbetas(lm("dist ~ speed", cars)).head(2).round(4)
       (Intercept)   speed
    0       0.0944 -0.0862
    1       0.2924 -0.2672
    """
    refuse_absorbed(fit, "dfbetas")
    found = (each.estimation for each in any_model(fit).responses)
    varies = all(each.df_residual and each.deviance > 0 for each in found)
    return _per_coefficient(fit, Influence.dfbetas, fill=0 if varies else np.nan)
