"""Confidence intervals for coefficients, marginal means and contrasts."""

import math
from collections.abc import Sequence
from typing import Protocol, Self, overload, runtime_checkable

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import LinmodError, did_you_mean
from linmod.inference.covariance import Covariance
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.estimates import Estimates, coefficient_estimates
from linmod.labels import labels
from linmod.models import (
    Clusters,
    CovarianceOptions,
    Fit,
    Generalized,
    Model,
    Multivariate,
    VcovOption,
    any_model,
    by_responses,
    model_of,
    profile_limits,
)
from linmod.progress import counted
from linmod.report import format_number

Chosen = str | int | Sequence[str | int] | None


@runtime_checkable
class HasIntervals[Limits](Protocol):
    """A report that can show its own estimates with confidence limits."""

    def _confint(self, level: float | None) -> Limits: ...


@runtime_checkable
class _Adjustable(Protocol):
    def _adjusted(self, adjust: str) -> Self: ...


@overload
def confint(
    fit: Fit,
    parm: Chosen = None,
    *,
    level: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame: ...


@overload
def confint[Limits](
    fit: HasIntervals[Limits], *, level: float | None = None, adjust: str | None = None
) -> Limits: ...


def confint[Limits](
    fit: Fit | HasIntervals[Limits],
    parm: Chosen = None,
    *,
    level: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
    adjust: str | None = None,
) -> pd.DataFrame | Limits:
    """Confidence intervals for coefficients, means or contrasts, as R's ``confint``.

    Parameters
    ----------
    fit : LinearModel or report
        A fit, marginal means, contrasts, or the result of `tukey_hsd`, `coeftest` or `bootstrap`.
    parm : str, int or a list of them, optional
        The coefficients wanted, by name, by position from 0, or by a mask. The default is all.
    level : float, optional
        The confidence level. The default is 0.95, or the level that a report already has.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one, such as ``vcov="HC3"`` or
        ``cluster="firm"``. See `vcov`. A glm has profile-likelihood limits unless one of these is
        given: ``vcov="const"`` is R's ``confint.default``.
    adjust : str, optional
        For means or contrasts, another adjustment, as in `contrast`.

    Returns
    -------
    DataFrame or report
        For a fit, the lower and upper limits, NaN for an aliased coefficient. For means or
        contrasts, a report whose ``.table`` has ``lower.CL`` and ``upper.CL``, adjusted as
        their p-values are.

    Examples
    --------
    >>> confint(lm("dist ~ speed", cars)).round(3)
                  2.5 %  97.5 %
    (Intercept) -31.168  -3.990
    speed         3.097   4.768
    """
    options = CovarianceOptions(vcov, cluster, df, lag)
    if adjust is not None:
        if not isinstance(fit, _Adjustable):
            raise LinmodError("adjust goes only with marginal means or their contrasts.")
        fit = fit._adjusted(adjust)
    if not isinstance(fit, Fit) and isinstance(fit, HasIntervals):
        if parm is not None or options.is_given:
            raise LinmodError(
                "parm and vcov go with a fit, as do cluster, df and lag. For a report, pass vcov= "
                "to emmeans or coeftest, and pick rows from the result."
            )
        return fit._confint(level)
    if isinstance(several := any_model(fit), Multivariate):
        tables = [
            confint(type(fit)(each), level=level, **options._asdict()) for each in several.responses
        ]
        table = pd.concat(tables).set_axis(by_responses(several.names, several.spec.design.names))
        return table if parm is None else table.iloc[_positions(parm, tuple(table.index))]
    design, level = model_of(fit).design, 0.95 if level is None else level
    chosen = range(len(design.names)) if parm is None else _positions(parm, design.names)
    covariance = read_covariance(fit, *options)
    limits = coefficient_limits(model_of(fit), covariance, chosen, level, not options.is_given)
    index = design.index if parm is None else design.index[chosen]
    table = pd.DataFrame(limits.T, index, labels(percentages(level)), copy=False)
    return covariance.noted(table)


def wald_estimates(model: Model, covariance: Covariance) -> Estimates:
    """As in R, a glm's Wald tests and limits are normal for every family, unless df are stated."""
    estimates = coefficient_estimates(model.estimation, covariance)
    is_normal = isinstance(model, Generalized) and covariance.df is None
    return estimates._replace(df=math.inf) if is_normal else estimates


def coefficient_limits(
    model: Model, covariance: Covariance, chosen: Sequence[int], level: float, by_likelihood: bool
) -> Floats:
    """Lower and upper limits. A linear model's likelihood gives the same as its estimates do."""
    wald = np.array(wald_estimates(model, covariance).interval(level))[:, chosen]
    if not (by_likelihood and isinstance(model, Generalized)):
        return wald
    limits = [profile_limits(model, at, level) for at in counted(chosen, "coefficients")]
    return np.reshape(limits, (-1, 2)).T


def limits_table(estimates: Estimates, index: pd.Index, level: float | None) -> pd.DataFrame:
    level = 0.95 if level is None else level
    limits = np.array(estimates.interval(level))
    return pd.DataFrame(limits.T, index, labels(percentages(level)), copy=False)


def percentages(level: float) -> list[str]:
    """Such as "2.5 %" and "97.5 %": both get the decimals that three digits of either need."""
    tails = [50 * (1 - level), 50 * (1 + level)]
    shown = [np.format_float_positional(float(format_number(tail, 3)), trim="-") for tail in tails]
    decimals = max(len(text.partition(".")[2]) for text in shown)
    return [f"{tail:.{decimals}f} %" for tail in tails]


def _positions(parm: object, names: tuple[str, ...]) -> list[int]:
    wanted = np.asarray(parm, dtype=object).ravel().tolist()
    # Python counts True as 1, so a mask would pass for a list of positions.
    if not any(isinstance(each, bool | np.bool_) for each in wanted):
        return [_position(each, names) for each in wanted]
    if len(wanted) != len(names) or np.array(wanted).dtype != bool:
        raise LinmodError(f"A mask needs True or False for each of the {len(names)} coefficients.")
    return [at for at, chosen in enumerate(wanted) if chosen]


def _position(wanted: object, names: tuple[str, ...]) -> int:
    if wanted in names:
        return names.index(wanted)
    if isinstance(wanted, int | np.integer) and -len(names) <= wanted < len(names):
        return int(wanted)
    is_level = isinstance(wanted, float) and 0 < wanted < 1
    advice = f"For a level, write level={wanted}." if is_level else did_you_mean(wanted, names)
    raise LinmodError(f"There is no coefficient {wanted!r}. {advice}")
