"""The summary of a fit from `feols`. It prints as that of `lm` does, with the within R²."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from linmod.errors import warn
from linmod.inference.coefficient_reports import SUMMARY_DIGITS, CoefficientReport, Coefficients
from linmod.inference.covariance import Covariance
from linmod.inference.explained import FStatistic, Goodness, goodness
from linmod.inference.summaries import f_line, r_squared_line, sigma_line
from linmod.models import Absorbed, effects_line, level_counts, omitted_note
from linmod.report import Section, format_g


class AbsorbedGoodness(NamedTuple):
    """That of the whole model, and that of the slopes within the effects."""

    r_squared: float
    adj_r_squared: float
    within: Goodness

    @classmethod
    def of(cls, model: Absorbed, covariance: Covariance) -> Self:
        estimation, slopes = model.estimation, model.estimation.solution.effects
        rss, df = estimation.deviance, estimation.df_residual
        if df and rss <= (1e-14 * model.effects.lengths[-1]) ** 2:
            warn("essentially perfect fit: summary may be unreliable")
        total = model.effects.explained + float(slopes @ slopes) + rss
        left = rss / total if total else math.nan
        adjusted = 1 - left * (estimation.tally.observations - 1) / df if df else math.nan
        return cls(1 - left, adjusted, goodness(model, covariance))


def absorbed_summary(
    model: Absorbed, covariance: Covariance, correlation: bool
) -> FixedEffectsSummary:
    return FixedEffectsSummary(
        Coefficients.of(model, covariance),
        AbsorbedGoodness.of(model, covariance),
        level_counts(model),
        model.effects.singletons,
        model.effects.dependencies.is_complete,
        correlation,
    )


@dataclass(frozen=True, eq=False, repr=False)
class FixedEffectsSummary(CoefficientReport):
    """The summary of a linear model with absorbed effects."""

    _coefficients: Coefficients
    _goodness: AbsorbedGoodness
    fixef_sizes: dict[str, int]
    singletons: int
    _df_is_exact: bool
    _shows_correlation: bool

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._first.estimation.dispersion)

    @property
    def r_squared(self) -> float:
        """The share of the variation that the effects and the slopes explain."""
        return self._goodness.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R², adjusted for the number of effects and slopes."""
        return self._goodness.adj_r_squared

    @property
    def within_r_squared(self) -> float:
        """Of the variation that the effects leave, the share that the slopes explain."""
        return self._goodness.within.r_squared

    @property
    def fstatistic(self) -> FStatistic:
        """The F test of the slopes, against the model of the effects alone."""
        return self._goodness.within.fstatistic

    @property
    def _first(self) -> Coefficients:
        return self._coefficients

    def _layout(self) -> list[Section]:
        estimation = self._first.estimation
        within = f"Within R-squared:  {format_g(self.within_r_squared, SUMMARY_DIGITS)}"
        of_slopes: list[Section] = [within, f_line(self.fstatistic)]
        return [
            "",
            self._first.call,
            "",
            f"Observations: {estimation.tally.observations}",
            effects_line(self.fixef_sizes),
            "",
            *self._first.sections(),
            "",
            sigma_line(estimation),
            *omitted_note(estimation.tally),
            *self._notes(),
            r_squared_line(self.r_squared, self.adj_r_squared),
            *(of_slopes if estimation.rank else []),
            *self._correlations(self._shows_correlation),
            "",
        ]

    def _notes(self) -> list[str]:
        count = self.singletons
        notes = [f"  ({count} singleton{'s' * (count > 1)} deleted)"] * bool(count)
        bound = "  (these degrees of freedom are a lower bound: more effects may be redundant)"
        return notes if self._df_is_exact else [bound, *notes]
