"""The likelihood of a fit, and information criteria."""

import math
from typing import NamedTuple

from linmod.errors import check_number
from linmod.models import Fit, Model, model_of


class EquivalentAic(NamedTuple):
    """The number of coefficients, and the criterion."""

    edf: int
    aic: float


def log_lik(fit: Fit) -> float:
    """The maximised normal log-likelihood, as R's ``logLik``.

    Returns
    -------
    float

    Examples
    --------
    >>> round(log_lik(lm("dist ~ speed", cars)), 3)
    -206.578
    """
    return model_of(fit).estimation.likelihood.value


def aic(fit: Fit, *, k: float = 2) -> float:
    """Akaike's criterion, as R's ``AIC``. It counts σ as a parameter.

    Parameters
    ----------
    fit : LinearModel
    k : float
        The penalty for each parameter.

    Returns
    -------
    float

    Examples
    --------
    >>> round(aic(lm("dist ~ speed", cars)), 3)
    419.157
    """
    check_number("k", k)
    likelihood = model_of(fit).estimation.likelihood
    return -2 * likelihood.value + k * likelihood.parameters


def bic(fit: Fit) -> float:
    """Schwarz's Bayesian criterion, as R's ``BIC``.

    Returns
    -------
    float

    Examples
    --------
    >>> round(bic(lm("dist ~ speed", cars)), 3)
    424.893
    """
    return aic(fit, k=math.log(model_of(fit).estimation.tally.observations))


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
    edf = model.estimation.tally.rows - model.estimation.df_residual
    return EquivalentAic(edf, model.score._replace(rank=edf).criterion(k))
