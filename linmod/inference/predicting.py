"""`predict`: which table it makes, and for which rows."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Literal, cast, overload

import pandas as pd

from linmod.data import Data
from linmod.errors import LinmodError, matched
from linmod.inference.absorbed import AbsorbedPrediction
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.prediction import (
    Interval,
    MeanPrediction,
    Prediction,
    TermPrediction,
    Wanted,
    Weights,
    plain_means,
)
from linmod.models import (
    IDENTITY,
    Absorbed,
    Clusters,
    Fit,
    VcovOption,
    any_model,
    model_of,
    refuse_absorbed,
)
from linmod.rows import Unseen, map_new_data

type NewData = Data | pd.Series[Any] | None


@overload
def predict(
    fit: Fit,
    newdata: NewData = None,
    *,
    interval: Literal["none"] = "none",
    level: float = 0.95,
    se_fit: Literal[False] = False,
    type: Literal["link", "response"] = "link",
    weights: Weights = None,
    unseen: Unseen = "error",
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> "pd.Series[float]": ...
@overload
def predict(
    fit: Fit,
    newdata: NewData = None,
    *,
    interval: Interval = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: Literal["link", "response", "terms"] = "link",
    terms: str | Sequence[str] | None = None,
    weights: Weights = None,
    unseen: Unseen = "error",
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame: ...
def predict(
    fit: Fit,
    newdata: NewData = None,
    *,
    interval: Interval = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: Literal["link", "response", "terms"] = "link",
    terms: str | Sequence[str] | None = None,
    weights: Weights = None,
    unseen: Unseen = "error",
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> "pd.Series[float] | pd.DataFrame":
    """Predict from a fit, as R's ``predict``.

    Parameters
    ----------
    fit : LinearModel
    newdata : frame or mapping, optional
        The rows to predict. The default is the fit's own.
    interval : {"none", "confidence", "prediction"}
        An interval for the mean, or for one new observation.
    level : float
        The interval's level.
    se_fit : bool
        Whether to give the standard error of each mean.
    type : {"link", "response", "terms"}
        A glm predicts on the scale of its link, or with "response" on that of the mean, to which
        an interval is carried back. With "terms", each term's centred contribution. What is
        left is in ``.attrs["constant"]``.
    terms : str or list of str, optional
        With ``type="terms"``, the names of those wanted. The default is all.
    weights : str, number or array, optional
        The weights of the new rows, which a weighted fit needs for a prediction interval.
    unseen : {"error", "nan"}
        What a row gets if it has a level that the fit never saw.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`. It serves the mean: a
        prediction interval still takes the errors' variance to be constant.

    Returns
    -------
    Series or DataFrame
        One row for each row of `newdata`: NaN where a predictor is missing, or where a
        rank-deficient fit cannot determine it. With an interval or standard errors, the
        columns are ``fit``, ``lwr``, ``upr`` and ``se.fit``.

    Examples
    --------
    >>> fit = lm("dist ~ speed", cars)
    >>> predict(fit, {"speed": [10, 20]}, interval="prediction").round(2)
         fit    lwr    upr
    0  21.74  -9.81  53.30
    1  61.07  29.60  92.54
    """
    model, kind = any_model(fit), matched("type", type, ("link", "response", "terms"))
    first = model.responses[0]
    scale = first.estimation.link if kind == "response" else IDENTITY
    wanted = Wanted.of(interval, level, se_fit, weights, scale, unseen)
    if terms is not None and kind != "terms":
        raise LinmodError('terms= picks among the columns of type="terms". Give both.')
    covariance = None if wanted.is_plain else read_covariance(fit, vcov, cluster, df, lag)
    if kind == "terms":
        refuse_absorbed(fit, 'predict(type="terms")')
        prediction: Prediction = TermPrediction(model_of(fit), wanted, terms, covariance)
    elif not wanted.is_plain:
        refuse_absorbed(fit, "predict with a standard error or an interval")
        prediction = MeanPrediction(model_of(fit), wanted, covariance)
    elif isinstance(model, Absorbed) and newdata is not None:
        return map_new_data(AbsorbedPrediction.of(model, unseen).means, newdata)
    elif newdata is None:
        name = "fitted" if scale == first.estimation.link else "linear_predictor"
        return cast("pd.Series[float]", model.per_row(attrgetter(name)))
    else:
        estimations = [each.estimation for each in model.responses]
        means = partial(plain_means, model.spec, estimations, model.names, wanted)
        return map_new_data(means, newdata)
    return wanted.on_rows(first, newdata, prediction.on_own_rows, prediction.on_new_rows)
