"""Results as plain frames, with the column names of R's broom."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from linmod.data import Data, Table, as_pandas, numbers
from linmod.diagnostics import Influence
from linmod.errors import DataError, LinmodError, check_level, matched
from linmod.inference import (
    AbsorbedGoodness,
    AbsorbedPrediction,
    Covariance,
    Interval,
    MeanPrediction,
    Wanted,
    Weights,
    aic,
    aov_summary,
    bic,
    by_response,
    coefficient_estimates,
    coefficient_limits,
    goodness,
    read_covariance,
    tidy_estimates,
    warn_if_perfect,
)
from linmod.labels import labels, plain_frame
from linmod.language import NewDataEvaluator
from linmod.models import (
    IDENTITY,
    Absorbed,
    AovFit,
    Clusters,
    CovarianceOptions,
    Fit,
    FittedRows,
    Generalized,
    GeneralizedRows,
    HintsAtNames,
    Linear,
    Specification,
    VcovOption,
    any_model,
    holds_same_data,
    linear_model,
    model_of,
    refuse_absorbed,
)
from linmod.report import Report

_MEASURES = (".resid", ".hat", ".sigma", ".cooksd", ".std.resid")
_OF_AOV = ("logLik", "AIC", "BIC", "deviance", "nobs", "r.squared")
_PREDICTIONS = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "se.fit": ".se.fit"}


def tidy(
    x: Report,
    *,
    conf_int: bool = False,
    conf_level: float | None = None,
    exponentiate: bool = False,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame:
    """A fit's coefficients or a report's table, one row each, as broom's ``tidy``.

    Parameters
    ----------
    x : LinearModel or report
    conf_int : bool
        Whether to add ``conf.low`` and ``conf.high``, where there are estimates.
    conf_level : float, optional
        Their level. The default is the report's own, or else 0.95.
    exponentiate : bool
        Whether to give the exponentials of the estimates and limits, such as odds ratios. As in
        broom, the standard errors stay as they are.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one, such as ``vcov="HC3"`` or
        ``cluster="firm"``. See `vcov`.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> tidy(lm("dist ~ speed", cars), conf_int=True).round(3)
              term  estimate  std.error  statistic  p.value  conf.low  conf.high
    0  (Intercept)   -17.579      6.758     -2.601    0.012   -31.168     -3.990
    1        speed     3.932      0.416      9.464    0.000     3.097      4.768
    """
    if conf_level is None:  # A fit would answer the missing name with a slow search for a hint.
        conf_level = 0.95 if isinstance(x, HintsAtNames) else getattr(x, "level", 0.95)
    check_level(conf_level, "conf_level")
    level = conf_level if conf_int else None
    options = CovarianceOptions(vcov, cluster, df, lag)
    if isinstance(x, AovFit):
        if conf_int or exponentiate or options.is_given:
            raise LinmodError(
                "tidy gives the tests of an aov, and no estimates. Use emmeans() or lm()."
            )
        return aov_summary(x)._tidy(None)
    if isinstance(x, Fit):
        model = any_model(x)
        tables = [tidy_fit(type(x)(each), level, options)[0] for each in model.responses]
        table = by_response(tables, model.names)
    elif isinstance(x, Report) and not options.is_given:
        table = x._tidy(level)
    else:
        raise LinmodError(
            "tidy takes a fit or one of linmod's reports, and vcov= only with a fit. The same "
            "goes for cluster=, df= and lag=."
        )
    return exponentiated(table) if exponentiate else table


def exponentiated(table: pd.DataFrame) -> pd.DataFrame:
    names = table.columns.intersection(["estimate", "conf.low", "conf.high"])
    with np.errstate(over="ignore"):
        return table.assign(**{name: np.exp(table[name]) for name in names})


def tidy_fit(
    fit: Fit, level: float | None, options: CovarianceOptions
) -> tuple[pd.DataFrame, Covariance]:
    """The coefficients of one response, and the covariance behind their errors."""
    model = model_of(fit)
    if isinstance(model, Linear):
        warn_if_perfect(model)
    names, covariance = model.design.names, read_covariance(fit, *options)
    estimates, limits = coefficient_estimates(model.estimation, covariance), None
    if level is not None:
        every = range(len(names))
        limits = coefficient_limits(model, covariance, every, level, not options.is_given)
    return covariance.noted(tidy_estimates(names, estimates, limits)), covariance


def glance(
    fit: Fit,
    *,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame:
    """The measures of a whole fit in one row, as broom's ``glance``.

    Parameters
    ----------
    fit : fit
    vcov, cluster, df, lag : optional
        The covariance of a linear model's F test, as in `summary`. A glm's row uses none.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> glance(lm("dist ~ speed", cars)).round(3).iloc[:, :5]
       r.squared  adj.r.squared  sigma  statistic  p.value
    0      0.651          0.644  15.38     89.567      0.0
    """
    model = model_of(fit)
    estimation, covariance = model.estimation, read_covariance(fit, vcov, cluster, df, lag)
    row = {
        **_own_measures(fit, covariance),
        "logLik": estimation.likelihood.value,
        "AIC": aic(fit),
        "BIC": bic(fit),
        "deviance": estimation.deviance,
        "df.residual": estimation.df_residual,
        "nobs": estimation.tally.observations,
    }
    names = _OF_AOV if isinstance(fit, AovFit) else row
    return covariance.noted(plain_frame({name: np.array([row[name]]) for name in names}))


def _own_measures(fit: Fit, covariance: Covariance) -> dict[str, float]:
    """The columns that only one kind of model has."""
    if isinstance(generalized := model_of(fit), Generalized):
        return {"null.deviance": generalized.history.null_deviance, "df.null": generalized.df_null}
    if isinstance(model := model_of(fit), Absorbed):
        r_squared, adjusted, (share, _, test) = AbsorbedGoodness.of(model, covariance)
        within = {"within.r.squared": share}
    else:
        warn_if_perfect(model := linear_model(fit, "glance"))
        (r_squared, adjusted, test), within = goodness(model, covariance), {}
    return {
        "r.squared": r_squared,
        "adj.r.squared": adjusted,
        **within,
        "sigma": model.estimation.dispersion**0.5,
        "statistic": test.value,
        "p.value": test.p_value,
        "df": float(test.numdf or np.nan),
    }


def augment(
    fit: Fit,
    data: Data | None = None,
    *,
    newdata: Data | None = None,
    se_fit: bool = False,
    interval: Interval = "none",
    conf_level: float = 0.95,
    weights: Weights = None,
    type_predict: Literal["link", "response"] = "link",
    type_residuals: Literal["deviance", "pearson"] = "deviance",
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame:
    """The rows with their fitted values, residuals and influence, as broom's ``augment``.

    Parameters
    ----------
    fit : LinearModel
    data : frame, optional
        The fit's data, to show all its columns. The default is the model frame.
    newdata : frame or mapping, optional
        Other rows. They get ``.fitted``, and from a linear model ``.resid`` if they have the
        response.
    se_fit, interval, conf_level, weights, vcov, cluster, df, lag
        As in `predict`, for the columns ``.se.fit``, ``.lower`` and ``.upper``.
    type_predict, type_residuals
        For a glm, the scale of ``.fitted``, and the kind of ``.resid`` and ``.std.resid``.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> augment(lm("dist ~ speed", cars)).head(2).round(3)
       dist  speed  .fitted  .resid   .hat  .sigma  .cooksd  .std.resid
    0     2      4   -1.849   3.849  0.115  15.531    0.005       0.266
    1    10      4   -1.849  11.849  0.115  15.433    0.044       0.819
    """
    model = model_of(fit)
    is_link = matched("type_predict", type_predict, ("link", "response")) == "link"
    kind = matched("type_residuals", type_residuals, ("deviance", "pearson"))
    scale = IDENTITY if is_link else model.estimation.link
    wanted = Wanted.of(interval, conf_level, se_fit, weights, scale)
    if data is not None and newdata is None:
        model.in_memory()  # Other columns can be joined only there.
    if not wanted.is_plain:
        refuse_absorbed(fit, "augment with a standard error or an interval")
    new: Callable[[object], pd.DataFrame]
    if isinstance(model, Absorbed):
        own = partial(_fitted_rows, data)
        new = partial(_as_frame, AbsorbedPrediction.of(model, wanted.unseen))
    else:
        covariance = None if wanted.is_plain else read_covariance(fit, vcov, cluster, df, lag)
        means = MeanPrediction(model, wanted, covariance)
        own, new = partial(_own_rows, means, data, kind), means.on_new_rows
    return wanted.on_rows(model, newdata, own, partial(_new_rows, model.spec, new))


def _fitted_rows(data: object, rows: FittedRows) -> pd.DataFrame:
    added = rows.labelled(np.array([rows.fitted, rows.residuals]), (".fitted", ".resid"))
    return _beside(_own_columns(data, rows), added)


def _as_frame(prediction: AbsorbedPrediction, newdata: object) -> pd.DataFrame:
    return prediction.means(newdata).to_frame("fit")


def _own_rows(means: MeanPrediction, data: object, kind: str, rows: FittedRows) -> pd.DataFrame:
    each = Influence(rows)
    residuals = rows.pearson_residuals if kind == "pearson" else rows.weighted_residuals
    scaled = each.scaled(residuals, rows.estimation.dispersion**0.5)
    shown = residuals if isinstance(rows, GeneralizedRows) else rows.residuals
    measures = np.array([shown, each.hat, each.sigma, each.cooks_distance(), scaled])
    if rows.weights is not None:  # broom's values for rows of weight zero.
        measures[1:, rows.weights == 0] = np.array([[0], [0], [0], [np.nan]])
    sigma = (rows.estimation.deviance / (rows.estimation.df_residual or np.nan)) ** 0.5
    padding = np.array([[np.nan], [0], [sigma], [np.nan], [np.nan]])
    added = rows.labelled(measures, _MEASURES, fill=padding)
    return _beside(_own_columns(data, rows), _renamed(means.on_own_rows(rows)), added)


def _own_columns(data: object, rows: FittedRows) -> pd.DataFrame:
    frame = rows.partition.frame
    listed = frame.chosen if rows.spec.arguments.na_action == "exclude" else frame.rows
    if data is None:
        return frame.as_pandas(listed)
    columns = as_pandas(data)
    if not holds_same_data(rows.partition, columns):
        raise DataError(
            "`data` must be the frame that the model was fitted to. For others, use newdata=."
        )
    return columns if listed is None else columns.iloc[listed]


def _new_rows(
    spec: Specification, predicted: Callable[[object], pd.DataFrame], newdata: object
) -> pd.DataFrame:
    added = _renamed(predicted(newdata))
    evaluator = NewDataEvaluator(Table(newdata), spec.state)
    if spec.function != "glm" and evaluator.can_evaluate(spec.response):
        response = numbers(evaluator.variable(spec.response)).reshape(-1)
        added[".resid"] = response - added[".fitted"].to_numpy()
    return _beside(as_pandas(newdata), added)


def _renamed(predictions: pd.DataFrame) -> pd.DataFrame:
    predictions.columns = labels(_PREDICTIONS[name] for name in predictions.columns)
    return predictions


def _beside(first: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """Frames with the same rows, side by side by position. New columns replace old ones."""
    new = {name for other in others for name in other.columns}
    stale = [name in new for name in first.columns]
    kept = first.loc[:, ~np.array(stale)] if any(stale) else first
    for other in others:
        other.index = first.index
    return pd.concat([kept, *others], axis=1)
