"""The table of marginal means that `emmeans` and `emtrends` return."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, cast

import pandas as pd

from linmod.inference import confint
from linmod.means.basis import Combinations
from linmod.means.contrasts import Contrasts, contrast, pairs
from linmod.means.letters import cld
from linmod.means.reports import EstimateReport, check_estimates
from linmod.report import OnePanel, Prose, Section


@dataclass(frozen=True, eq=False, repr=False)
class Means(EstimateReport):
    """Means or slopes of a `response`. `covariates` names the labels that lie on an axis."""

    response: str
    covariates: tuple[str, ...]


def regrid[Estimated: EstimateReport](means: Estimated) -> Estimated:
    """Move means to the response's scale for good, as ``regrid`` of R's emmeans.

    Their contrasts are then differences of probabilities or of rates, and not ratios. Standard
    errors come from the delta method, and intervals are symmetric.

    Parameters
    ----------
    means : MarginalMeans or Contrasts

    Returns
    -------
    MarginalMeans or Contrasts

    Examples
    --------
    >>> means = emmeans(lm("log(breaks) ~ wool", warpbreaks), "~ wool")
    >>> pairs(regrid(means)).table["estimate"].round(2).tolist()
    [3.89]
    """
    check_estimates(means)
    if means.units is None:
        return means
    matrix = means.units.linearised(means.combinations.written(), means.basis.estimation)
    combinations = Combinations.of(matrix)
    estimates, name = means.basis.estimate(combinations), means.units.label
    return replace(means, combinations=combinations, estimates=estimates, quantity=name, units=None)


@dataclass(frozen=True, eq=False, repr=False)
class MarginalMeans(Means, OnePanel):
    """Marginal means or slopes, with their numbers in ``.table``."""

    paired: Contrasts | None = None

    pairs = pairs
    contrast = contrast
    cld = cld
    confint = confint
    regrid = regrid

    @property
    def contrasts(self) -> Contrasts:
        """The comparisons that ``pairwise ~ a`` asked for."""
        if self.paired is None:
            raise AttributeError('For .contrasts, write "pairwise ~ a". Or call pairs(means).')
        return self.paired

    @property
    def emmeans(self) -> MarginalMeans:
        """The means without their comparisons."""
        return replace(self, paired=None)

    def _layout(self) -> list[Section]:
        if self.paired is None:
            return super()._layout()
        title = "$emtrends" if self.name.endswith(".trend") else "$emmeans"
        second = [Prose("\n$contrasts", ""), *self.paired._layout()]
        return [Prose(title, ""), *super()._layout(), *second]

    def _following(self, change: Callable[[EstimateReport], EstimateReport]) -> Self:
        return (
            self
            if self.paired is None
            else replace(self, paired=cast(Contrasts, change(self.paired)))
        )

    def _tidy(self, level: float | None) -> pd.DataFrame:
        """Any contrasts follow the means. A column that only one has is NaN in the other."""
        means = super()._tidy(level)
        if self.paired is None:
            return means
        contrasts = self.paired._tidy(level).drop(columns="null.value", errors="ignore")
        first = [*self.labels.columns, "term", *self.paired.compared]
        # A variable may share its name with a column of numbers, so number the repeats.
        parts = [x.set_axis(_numbered(x.columns), axis=1) for x in (means, contrasts)]
        table = pd.concat(parts, ignore_index=True)
        order = sorted(table.columns, key=lambda key: key[0] not in first or bool(key[1]))
        return table[order].set_axis([key[0] for key in order], axis=1)


def _numbered(names: pd.Index) -> pd.Index:
    return pd.MultiIndex.from_arrays([names, names.to_series().groupby(level=0).cumcount()])
