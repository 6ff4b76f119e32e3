"""What the summaries of all kinds of model share: the table of coefficients."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.formula import Arguments
from linmod.inference.covariance import Covariance
from linmod.inference.estimates import Estimates, coefficient_estimates, tidy_estimates
from linmod.labels import labels
from linmod.language import Formula
from linmod.models import Estimation, HintsAtNames, Model, call_section
from linmod.report import Correlations, NumberTable, Prose, Report, Section

SUMMARY_DIGITS = 4


class Coefficients(NamedTuple):
    """The coefficients of one response, with no rows behind them."""

    function: str
    formula: Formula
    arguments: Arguments
    names: tuple[str, ...]
    estimates: Estimates
    estimation: Estimation
    covariance: Covariance
    note: str

    @classmethod
    def of(cls, model: Model, covariance: Covariance) -> Coefficients:
        estimation, spec = model.estimation, model.spec
        estimates = coefficient_estimates(estimation, covariance)
        # Satterthwaite's rule holds a share of the rows, and a summary keeps none.
        bare = covariance._replace(satterthwaite=None) if covariance.satterthwaite else covariance
        call = spec.function, spec.written, spec.arguments
        return cls(*call, spec.design.names, estimates, estimation, bare, covariance.note)

    @property
    def call(self) -> Prose:
        return call_section(self.arguments.call(self.function, self.formula.node))

    def frame(self) -> pd.DataFrame:
        table = NumberTable(self.names, self.estimates.columns()).frame()
        return (
            table if self.estimation.rank == len(self.names) else table.iloc[self.estimation.kept]
        )

    def tidy(self, level: float | None) -> pd.DataFrame:
        limits = None if level is None else self.estimates.interval(level)
        table = tidy_estimates(self.names, self.estimates, limits)
        return table.dropna(subset="estimate", ignore_index=True)

    def sections(self) -> list[Section]:
        if not self.names:
            return ["No Coefficients"]
        aliased = len(self.names) - self.estimation.rank
        note = f" ({aliased} not defined because of singularities)" if aliased else ""
        table = self.estimates.table(self.names, SUMMARY_DIGITS)
        return [f"Coefficients:{note}", table, *filter(None, [self.note])]


class CoefficientReport(Report, HintsAtNames):
    """The base of a model's summary."""

    _indexed = "coefficients"

    @property
    @abstractmethod
    def _first(self) -> Coefficients:
        """Those of the only response, or of the first of several."""

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors, test statistics and p-values, without the aliased."""
        return self._first.frame()

    @property
    def aliased(self) -> "pd.Series[bool]":
        """Whether each coefficient is aliased."""
        return pd.Series(self._first.estimation.aliased, labels(self._first.names))

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom, and the number of coefficients."""
        estimation = self._first.estimation
        return estimation.rank, estimation.df_residual, len(self._first.names)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """(XᵀWX)⁻¹, for the coefficients that are not aliased."""
        return self._matrix(Covariance(self._first.estimation.unscaled_root()))

    def _matrix(self, covariance: Covariance) -> pd.DataFrame:
        estimation = self._first.estimation
        known = estimation.has_error & ~covariance.vanished()
        root = np.where(known[:, None], covariance.root, np.nan)[estimation.kept]
        names = labels(self._first.names)[estimation.kept]
        return pd.DataFrame(covariance._replace(source=root).of(), names, names.view())

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlations of the coefficients that are not aliased."""
        covariance = self._to_correlate()
        scales = np.sqrt(np.diag(covariance))
        return covariance.div(scales, axis=0).div(scales, axis=1)

    def _to_correlate(self) -> pd.DataFrame:
        return self._matrix(self._first.covariance)

    def _correlations(self, wanted: bool) -> list[Section]:
        if not (wanted and self._first.estimation.rank > 1):
            return []
        return ["", "Correlation of Coefficients:", Correlations.of(self.correlation)]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return self._first.tidy(level)
