"""How much of the response a linear model explains."""

import math
from typing import NamedTuple

import numpy as np

from linmod.errors import warn
from linmod.inference.covariance import Covariance
from linmod.inference.estimates import upper_f
from linmod.models import Absorbed, Linear, Model


class FStatistic(NamedTuple):
    """The F test of the model against its intercept alone, or against zero if it has none."""

    value: float
    numdf: int
    dendf: float

    @property
    def p_value(self) -> float:
        return float(upper_f(*self))


class Goodness(NamedTuple):
    r_squared: float
    adj_r_squared: float
    fstatistic: FStatistic


def goodness(model: Linear | Absorbed, covariance: Covariance | None = None) -> Goodness:
    solution, df = model.estimation.solution, model.estimation.df_residual
    effects = solution.effects[model.terms.intercept :]
    explained, model_df = float(effects @ effects), solution.rank - model.terms.intercept
    if model_df <= 0:
        return Goodness(0.0, 0.0, FStatistic(math.nan, max(model_df, 0), df))
    total, variance = explained + solution.rss, model.estimation.dispersion
    r_squared = explained / total if total else math.nan
    adjusted = 1 - (1 - r_squared) * (df + model_df) / df if df else math.nan
    ratio = explained / model_df / variance if variance else math.inf * explained
    test = FStatistic(ratio, model_df, df)
    return Goodness(r_squared, adjusted, overall_test(model, covariance, test))


def overall_test(model: Model, covariance: Covariance | None, usual: FStatistic) -> FStatistic:
    """Under a robust covariance the F test is Wald's, which too few clusters leave NaN."""
    if covariance is None:
        return usual
    value, estimation = usual.value, model.estimation
    if not covariance.is_classical:
        tested = estimation.kept[estimation.kept >= model.terms.intercept]
        combinations = np.eye(len(covariance.root))[tested]
        value = covariance.wald(estimation.coefficients()[tested], combinations) / len(tested)
    return FStatistic(value, usual.numdf, covariance.df_or(usual.dendf))


def is_perfect(model: Linear) -> bool:
    """Whether the residuals are at most rounding errors."""
    # Against the explained variation, since a large mean alone leaves the residuals sound.
    effects = model.solution.effects[int(model.terms.intercept) :]
    return bool(model.solution.rss <= 1e-24 * (effects @ effects))


def warn_if_perfect(model: Linear) -> None:
    effects, estimation = model.solution.effects, model.estimation
    if estimation.dispersion < 1e-30 * float(effects.dot(effects)) / estimation.tally.rows:
        warn("essentially perfect fit: summary may be unreliable")
