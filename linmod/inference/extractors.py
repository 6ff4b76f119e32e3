"""R's extractor functions."""

import math
from typing import overload

import pandas as pd

from linmod.data import Data, Variables, caller_scope
from linmod.errors import LinmodError
from linmod.formula import ContrastsFor, read_arguments
from linmod.inference.coefficient_reports import CoefficientReport
from linmod.language import parse_formula
from linmod.models import Fit, Generalized, PerResponse, any_model, held_model, model_of
from linmod.rows import Partition, Rows, read_rows


@overload
def coef(fit: Fit) -> PerResponse: ...
@overload
def coef(fit: CoefficientReport) -> pd.DataFrame: ...
def coef(fit: Fit | CoefficientReport) -> PerResponse:
    """The estimated coefficients, as R's ``coef``. ``coefficients`` is another name for it.

    Returns
    -------
    Series or DataFrame
        NaN where a coefficient is aliased. Several responses give a frame, a column each.
        A summary gives its table.

    Examples
    --------
    >>> coef(lm("dist ~ speed", cars)).round(3)
    (Intercept)   -17.579
    speed           3.932
    dtype: float64
    """
    if not isinstance(fit, CoefficientReport):
        any_model(fit)
    return fit.coefficients


coefficients = coef


def fitted(fit: Fit) -> PerResponse:
    """The fitted values, as R's ``fitted``.

    Returns
    -------
    Series
        On the data's index. Several responses give a frame, a column each.

    Examples
    --------
    >>> fitted(lm("dist ~ speed", cars)).head(3).round(3).tolist()
    [-1.849, -1.849, 9.948]
    """
    return any_model(fit).per_row(lambda rows: rows.fitted)


def sigma(fit: Fit) -> float:
    """The residual standard deviation, as R's ``sigma``.

    Returns
    -------
    float

    Examples
    --------
    >>> round(sigma(lm("dist ~ speed", cars)), 2)
    15.38
    """
    return math.sqrt(model_of(fit).estimation.dispersion)


def nobs(fit: Fit) -> int:
    """The number of rows used, without those of weight zero, as R's ``nobs``.

    Returns
    -------
    int

    Examples
    --------
    >>> nobs(lm("Ozone ~ Wind", airquality))
    116
    """
    model = held_model(fit)
    # Only the estimation knows of a binomial row with no trials.
    return (model.estimation if isinstance(model, Generalized) else model.rows).tally.observations


def df_residual(fit: Fit) -> int:
    """The residual degrees of freedom, as R's ``df.residual``.

    Returns
    -------
    int

    Examples
    --------
    >>> df_residual(lm("dist ~ speed", cars))
    48
    """
    return any_model(fit).responses[0].estimation.df_residual


def deviance(fit: Fit) -> float:
    """The weighted residual sum of squares, or a glm's residual deviance, as R's ``deviance``.

    Returns
    -------
    float

    Examples
    --------
    >>> round(deviance(lm("dist ~ speed", cars)), 2)
    11353.52
    """
    return model_of(fit).estimation.deviance


def model_frame(fit: Fit) -> pd.DataFrame:
    """The model's variables on the rows that it used, as R's ``model.frame``.

    Returns
    -------
    DataFrame
        A column for each variable, and ``(weights)`` and ``(offset)`` if they were given.
        A variable with several columns, such as ``poly(x, 2)``, is spread over as many.

    Examples
    --------
    >>> model_frame(lm("log(Ozone) ~ Wind", airquality)).iloc[3:5].round(2)
       log(Ozone)  Wind
    3        2.89  11.5
    5        3.33  14.9
    """
    held_model(fit)
    return fit.model


def model_matrix(
    fit: Fit | str,
    data: Data | None = None,
    *,
    contrasts: ContrastsFor | None = None,
    env: Variables | None = None,
) -> pd.DataFrame:
    """The design matrix of a fit, or of a formula on some data, as R's ``model.matrix``.

    Parameters
    ----------
    fit : LinearModel or str
        A fit, or a formula, which needs no response.
    data, contrasts, env
        With a formula, as in `lm`.

    Returns
    -------
    DataFrame
        A column for each coefficient, and a row for each complete row of the data.

    Examples
    --------
    >>> groups = {"g": ["a", "b", "c"]}
    >>> model_matrix("~ g", groups)
       (Intercept)   gb   gc
    0          1.0  0.0  0.0
    1          1.0  1.0  0.0
    2          1.0  0.0  1.0
    >>> model_matrix("~ 0 + g", groups)
        ga   gb   gc
    0  1.0  0.0  0.0
    1  0.0  1.0  0.0
    2  0.0  0.0  1.0
    """
    return design_rows(fit, data, contrasts, env).map(_matrix)


def design_rows(
    fit: Fit | str, data: Data | None, contrasts: ContrastsFor | None, env: Variables | None
) -> Rows:
    """The rows of a fit, or those of a formula on some data."""
    if not isinstance(fit, str):
        if data is not None or contrasts is not None:
            raise LinmodError("A fit has its own data and contrasts. For others, pass a formula.")
        return held_model(fit).rows
    scope = caller_scope(env)
    arguments = read_arguments(scope, contrasts=contrasts)
    rows = read_rows(parse_formula(fit), data, arguments, scope)
    arguments.check_contrasts(rows.frame)
    return rows


def _matrix(rows: Partition) -> pd.DataFrame:
    block = rows.block(slice(0, rows.size))
    return pd.DataFrame(block.T, rows.frame.index.view(), rows.design.index, copy=False)
