"""How much of the response a linear model explains."""

import math
from typing import NamedTuple

from linmod.errors import warn
from linmod.inference.estimates import upper_f
from linmod.models import Linear


class FStatistic(NamedTuple):
    """The F test of the model against its intercept alone, or against zero if it has none."""

    value: float
    numdf: int
    dendf: int

    @property
    def p_value(self) -> float:
        return float(upper_f(*self))


class Goodness(NamedTuple):
    r_squared: float
    adj_r_squared: float
    fstatistic: FStatistic


def goodness(model: Linear) -> Goodness:
    solution, df = model.solution, model.estimation.df_residual
    effects = solution.effects[model.terms.intercept :]
    explained, model_df = float(effects @ effects), solution.rank - model.terms.intercept
    if model_df <= 0:
        return Goodness(0.0, 0.0, FStatistic(math.nan, max(model_df, 0), df))
    total, variance = explained + solution.rss, model.estimation.dispersion
    r_squared = explained / total if total else math.nan
    adjusted = 1 - (1 - r_squared) * (df + model_df) / df if df else math.nan
    ratio = explained / model_df / variance if variance else math.inf * explained
    return Goodness(r_squared, adjusted, FStatistic(ratio, model_df, df))


def is_perfect(model: Linear) -> bool:
    """Whether the residuals are at most rounding errors."""
    # Against the explained variation, since a large mean alone leaves the residuals sound.
    effects = model.solution.effects[int(model.terms.intercept) :]
    return bool(model.solution.rss <= 1e-24 * (effects @ effects))


def warn_if_perfect(model: Linear) -> None:
    effects, estimation = model.solution.effects, model.estimation
    if estimation.dispersion < 1e-30 * float(effects.dot(effects)) / estimation.tally.rows:
        warn("essentially perfect fit: summary may be unreliable")
