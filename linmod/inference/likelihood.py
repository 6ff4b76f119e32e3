"""The likelihood of a fit, and information criteria."""

import math
from collections.abc import Sequence
from typing import NamedTuple, overload

import pandas as pd

from linmod.errors import check_number
from linmod.models import Fit, Model, check_same_response, model_of, named_fits


class EquivalentAic(NamedTuple):
    """The number of coefficients, and the criterion."""

    edf: int
    aic: float


def log_lik(fit: Fit) -> float:
    """The maximised log-likelihood, as R's ``logLik``.

    Returns
    -------
    float

    Examples
    --------
    >>> round(log_lik(lm("dist ~ speed", cars)), 3)
    -206.578
    """
    return model_of(fit).estimation.likelihood.value


@overload
def aic(fit: Fit, /, *, k: float = 2) -> float: ...
@overload
def aic(fit: Fit, other: Fit, /, *more: Fit, k: float = 2) -> pd.DataFrame: ...
def aic(fit: Fit, *others: Fit, k: float = 2) -> float | pd.DataFrame:
    """Akaike's criterion, as R's ``AIC``. It counts σ, or an estimated dispersion, as a parameter.

    Parameters
    ----------
    fit, *others : fit
        Several must have the same response, on as many rows.
    k : float
        The penalty for each parameter.

    Returns
    -------
    float or DataFrame
        For several fits, a row each with ``df`` and ``AIC``.

    Examples
    --------
    >>> line, curve = lm("dist ~ speed", cars), lm("dist ~ poly(speed, 2)", cars)
    >>> round(aic(line), 3)
    419.157
    >>> aic(line, curve).round(1)
           df    AIC
    line    3  419.2
    curve   4  418.8
    """
    check_number("k", k)
    return _criteria("AIC", [fit, *others], k)


@overload
def bic(fit: Fit, /) -> float: ...
@overload
def bic(fit: Fit, other: Fit, /, *more: Fit) -> pd.DataFrame: ...
def bic(fit: Fit, *others: Fit) -> float | pd.DataFrame:
    """Schwarz's Bayesian criterion, as R's ``BIC``.

    Returns
    -------
    float or DataFrame
        For several fits, a row each, as in `aic`.

    Examples
    --------
    >>> round(bic(lm("dist ~ speed", cars)), 3)
    424.893
    """
    return _criteria("BIC", [fit, *others], math.log(model_of(fit).estimation.tally.observations))


def _criteria(name: str, fits: Sequence[Fit], k: float) -> float | pd.DataFrame:
    first, *others = models = [model_of(fit) for fit in fits]
    if not others:
        return first.estimation.likelihood.criterion(k)
    for other in others:
        check_same_response(first, other)
    likelihoods = [model.estimation.likelihood for model in models]
    rows = [(each.parameters, each.criterion(k)) for each in likelihoods]
    return pd.DataFrame(rows, named_fits(fits)[0], ["df", name])


def extract_aic(fit: Fit, *, k: float = 2) -> EquivalentAic:
    """The criterion that `step` uses, n·log(RSS/n) + k·p, as R's ``extractAIC``.

    Parameters
    ----------
    fit : LinearModel
    k : float
        The penalty for each coefficient.

    Returns
    -------
    EquivalentAic
        The pair ``edf`` and ``aic``. As in R, n counts rows of weight zero too.

    Examples
    --------
    >>> edf, criterion = extract_aic(lm("dist ~ speed", cars))
    >>> edf, round(criterion, 3)
    (2, 275.263)
    """
    check_number("k", k)
    return equivalent_aic(model_of(fit), k)


def equivalent_aic(model: Model, k: float) -> EquivalentAic:
    edf = model.equivalent_df
    return EquivalentAic(edf, model.score._replace(rank=edf).criterion(k))
