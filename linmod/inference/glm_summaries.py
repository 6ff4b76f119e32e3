"""R's `summary.glm`, and how it prints."""

import math
import textwrap
from dataclasses import dataclass, replace

import pandas as pd

from linmod.errors import LinmodError, check_number
from linmod.inference.coefficient_reports import CoefficientReport, Coefficients
from linmod.inference.covariance import Covariance
from linmod.models import Generalized, omitted_note, separation_note
from linmod.report import Prose, Section, format_number, format_numbers


def generalized_summary(
    model: Generalized, covariance: Covariance, correlation: bool, dispersion: float | None
) -> GlmSummary:
    if dispersion is not None:  # It is then known, so the tests are normal.
        check_number("dispersion", dispersion)
        known = replace(model.estimation, dispersion=dispersion, reference_df=math.inf)
        if not covariance.is_classical:
            raise LinmodError("Only the classical covariance uses dispersion=. Leave one out.")
        model = replace(model, estimation=known)
        covariance = covariance._replace(source=known)
    history = model.history
    return GlmSummary(
        Coefficients.of(model, covariance),
        model.family.name,
        history.null_deviance,
        model.df_null,
        history.iterations,
        tuple(model.diverging),
        correlation,
    )


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(CoefficientReport):
    """The summary of a generalized linear model."""

    _coefficients: Coefficients
    family: str
    null_deviance: float
    df_null: int
    iter: int
    _diverging: tuple[str, ...]
    _shows_correlation: bool

    def _to_correlate(self) -> pd.DataFrame:
        """As in R, the correlations are known even if the dispersion is not."""
        is_unknown = math.isnan(self._first.estimation.dispersion)
        return self.cov_unscaled if is_unknown else super()._to_correlate()

    @property
    def dispersion(self) -> float:
        """1 for the binomial and Poisson families, or else Pearson's statistic over its df."""
        return self._first.estimation.dispersion

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return self._first.estimation.deviance

    @property
    def df_residual(self) -> int:
        """The degrees of freedom of the residual deviance."""
        return self._first.estimation.df_residual

    @property
    def aic(self) -> float:
        """Akaike's criterion. A quasi family has none, and gives NaN."""
        return self._first.estimation.likelihood.criterion(2)

    @property
    def cov_scaled(self) -> pd.DataFrame:
        """The covariance of the coefficients that are not aliased."""
        return self._matrix(self._first.covariance)

    @property
    def _first(self) -> Coefficients:
        return self._coefficients

    def _layout(self) -> list[Section]:
        dispersion = format_number(self.dispersion).replace("NA", "NaN")
        null, residual = format_numbers([self.null_deviance, self.deviance], 5)
        if math.isnan(self.null_deviance):
            null = "NaN".rjust(len(residual := residual.rjust(3)))
        width = len(str(self.df_null))
        note = separation_note(self._diverging)
        return [
            "",
            self._first.call,
            "",
            *self._first.sections(),
            *([Prose(f"\n{textwrap.fill(note, 80)}", note)] if self._diverging else []),
            f"\n(Dispersion parameter for {self.family} family taken to be {dispersion})\n",
            f"    Null deviance: {null}  on {self.df_null}  degrees of freedom",
            f"Residual deviance: {residual}  on {self.df_residual:{width}}  degrees of freedom",
            *omitted_note(self._first.estimation.tally),
            f"AIC: {format_number(self.aic, 5)}",
            f"\nNumber of Fisher Scoring iterations: {self.iter}",
            *self._correlations(self._shows_correlation),
            "",
        ]
