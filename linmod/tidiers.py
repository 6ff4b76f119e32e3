"""Results as plain frames, with the column names of R's broom."""

from functools import partial
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from linmod.diagnostics.influence import Influence
from linmod.errors import DataError, LinmodError, check_level
from linmod.formula.newdata import NewRows
from linmod.formula.source import Table
from linmod.formula.values import numbers, to_pandas
from linmod.inference.estimates import coefficient_estimates
from linmod.inference.likelihood import aic, bic, log_lik
from linmod.inference.predict import on_rows, predict
from linmod.inference.summary import Summary, summary, warn_if_perfect
from linmod.labels import labels
from linmod.model.fit import Fit, check_fit, without_rows
from linmod.model.sameness import holds_same_data
from linmod.text.report import Report

_COEFFICIENTS = ("term", "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high")
_PREDICTIONS = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "se.fit": ".se.fit"}


def tidy(
    x: Report, *, conf_int: bool = False, conf_level: float | None = None, vcov: Any = None
) -> pd.DataFrame:
    """A fit's coefficients or a report's table, one row each, as broom's ``tidy``.

    Parameters
    ----------
    x : LinearModel or report
    conf_int : bool
        Whether to add ``conf.low`` and ``conf.high``, where there are estimates.
    conf_level : float, optional
        Their level. The default is the report's own, or else 0.95.
    vcov : str or matrix, optional
        For a fit, a covariance to use in place of the classical one, such as "HC3".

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
    conf_level = getattr(x, "level", 0.95) if conf_level is None else conf_level
    check_level(conf_level, "conf_level")
    level = conf_level if conf_int else None
    if isinstance(x, Summary):
        return tidy(x.fit, conf_int=conf_int, conf_level=conf_level, vcov=vcov).dropna(
            subset="estimate", ignore_index=True
        )
    if isinstance(x, Fit):
        warn_if_perfect(x)
        if len(x.solutions) == 1:
            return _coefficients(x, level, vcov)
        tables = [_coefficients(one, level, vcov) for one in x.singles]
        return (
            pd.concat(tables, keys=x.responses, names=["response"])
            .reset_index(0)
            .reset_index(drop=True)
        )
    if not isinstance(x, Report) or vcov is not None:
        raise LinmodError("tidy takes a fit or one of linmod's reports, and vcov= only with a fit.")
    return x._tidy(level)


def _coefficients(fit: Fit, level: float | None, vcov: Any) -> pd.DataFrame:
    estimates = coefficient_estimates(fit, vcov)
    limits = () if level is None else estimates.interval(level)
    return _frame([fit.design.index.array.copy(), *estimates.columns(), *limits], _COEFFICIENTS)


def _frame(columns: list[Any], names: tuple[str, ...]) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(columns[0])), copy=False)
    frame.columns = labels(names[: len(columns)])
    return frame


def glance(fit: Fit) -> pd.DataFrame:
    """The measures of a whole fit in one row, as broom's ``glance``.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> glance(lm("dist ~ speed", cars)).round(3).iloc[:, :5]
       r.squared  adj.r.squared  sigma  statistic  p.value
    0      0.651          0.644  15.38     89.567      0.0
    """
    report = summary(fit)
    test = report.fstatistic
    row = {
        "r.squared": report.r_squared,
        "adj.r.squared": report.adj_r_squared,
        "sigma": report.sigma,
        "statistic": test.value,
        "p.value": test.p_value,
        "df": float(test.numdf or np.nan),
        "logLik": log_lik(fit),
        "AIC": aic(fit),
        "BIC": bic(fit),
        "deviance": fit.solution.rss,
        "df.residual": fit.df_residual,
        "nobs": fit.tally.observations,
    }
    return _frame([np.array([value]) for value in row.values()], tuple(row))


def augment(
    fit: Fit,
    data: Any = None,
    *,
    newdata: Any = None,
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    conf_level: float = 0.95,
    weights: Any = None,
) -> pd.DataFrame:
    """The rows with their fitted values, residuals and influence, as broom's ``augment``.

    Parameters
    ----------
    fit : LinearModel
    data : frame, optional
        The fit's data, to show all its columns. The default is the model frame.
    newdata : frame or mapping, optional
        Other rows. They get ``.fitted``, and ``.resid`` if they have the response.
    se_fit, interval, conf_level, weights
        As in `predict`, for the columns ``.se.fit``, ``.lower`` and ``.upper``.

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
    _ = check_fit(fit).solution
    options = {"se_fit": se_fit, "interval": interval, "level": conf_level, "weights": weights}
    if data is not None and newdata is None:
        _ = fit.rows  # Other columns can be joined only in memory.
    own = partial(_own_rows, data=data, options=options)
    new = partial(_new_rows, fit=without_rows(fit), options=options)
    return cast(pd.DataFrame, on_rows(fit, newdata, weights, own, new))


def _predictions(fit: Fit, newdata: Any, options: dict[str, Any]) -> pd.DataFrame:
    found = predict(fit, newdata, **options)
    names = ["fit"] if isinstance(found, pd.Series) else list(found.columns)
    values = found.to_numpy().reshape(len(found), len(names))
    return pd.DataFrame(values, found.index, labels(_PREDICTIONS[name] for name in names))


def _own_rows(fit: Fit, data: Any, options: dict[str, Any]) -> pd.DataFrame:
    each, frame = Influence(fit), fit.rows.frame
    measures = np.array(
        [fit.errors, each.hat, each.sigma, each.cooks_distance(), each.standardised()]
    )
    if fit.is_weighted:  # broom's values for rows of weight zero.
        measures[1:, fit.row_weights == 0] = np.array([[0], [0], [0], [np.nan]])
    padding = np.array([[np.nan], [0], [fit.variance**0.5], [np.nan], [np.nan]])
    added = fit.labelled(
        measures, [".resid", ".hat", ".sigma", ".cooksd", ".std.resid"], fill=padding
    )
    rows = frame.chosen if fit.arguments.na_action == "exclude" else frame.rows
    if data is None:
        shown = frame.as_pandas(rows)
    else:
        shown = _as_pandas(data)
        if not holds_same_data(fit, shown):
            raise DataError(
                "`data` must be the frame that the model was fitted to. For others, use newdata=."
            )
        shown = shown if rows is None else shown.iloc[rows]
    return _beside(shown, _predictions(fit, None, options), added)


def _new_rows(newdata: Any, fit: Fit, options: dict[str, Any]) -> pd.DataFrame:
    added = _predictions(fit, newdata, options)
    evaluator = NewRows(Table(newdata), fit.source.frame.memory)
    if evaluator.can_evaluate(fit.terms.variables[0]):
        response = numbers(evaluator.variable(fit.terms.variables[0])).reshape(-1)
        added[".resid"] = response - added[".fitted"].to_numpy()
    return _beside(_as_pandas(newdata), added)


def _as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    table = Table(data)
    return pd.DataFrame({name: to_pandas(table.column(name)) for name in table.keys}, table.labels)


def _beside(first: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """Frames with the same rows, side by side by position. New columns replace old ones."""
    new = {name for other in others for name in other.columns}
    stale = [name in new for name in first.columns]
    kept = first.loc[:, ~np.array(stale)] if any(stale) else first
    for other in others:
        other.index = first.index
    return pd.concat([kept, *others], axis=1)
