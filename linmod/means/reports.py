"""What tables of marginal means and of their contrasts have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import to_number
from linmod.errors import LinmodError, check_level
from linmod.inference import Covariance, Estimates, estimate, two_sided
from linmod.lazy import lazy
from linmod.means.layout import EstimateTable
from linmod.means.scales import Scale
from linmod.models import Estimation
from linmod.report import Column, Report, Role, Section


@dataclass(frozen=True, eq=False, repr=False)
class EstimateReport(Report):
    """Estimates on the model's scale, shown through `undone` if it is set.

    `labels` has a column for each variable that names the rows, those of `by` last.
    """

    labels: pd.DataFrame
    by: tuple[str, ...]
    estimates: Estimates
    name: str
    undone: Scale | None
    level: float
    notes: tuple[str, ...]

    @lazy
    def table(self) -> pd.DataFrame:
        """The numbers, under emmeans' column names."""
        return _beside(self.labels, {column.name: column.values for column in self._columns()})

    def _layout(self) -> list[Section]:
        notes = self._footer()
        return [
            EstimateTable.beside(self.labels, self.by, self._columns()),
            *[""] * bool(notes),
            *notes,
        ]

    def _columns(self) -> list[Column]:
        return self.values() + self.limits(self.level)

    def _footer(self) -> list[str]:
        return [*self.notes, *self._interval_notes()]

    def _interval_notes(self) -> list[str]:
        notes = [f"Confidence level used: {self.level}"]
        if self.undone:
            notes.append(f"Intervals are back-transformed from the {self.undone.name} scale")
        return notes

    def _confint(self, level: float | None) -> Self:
        level = self.level if level is None else level
        check_level(level)
        return replace(self, level=level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return self._tidied(self.labels, level)

    def _tidied(self, labels: pd.DataFrame, level: float | None) -> pd.DataFrame:
        first, *others = self.values() + (self.limits(level) if level else []) + self.tests()
        # broom keeps the name of a ratio, a slope or a mean response.
        columns = {first.broom_name if first.name == "emmean" else first.name: first.values}
        return _beside(labels, columns | {column.broom_name: column.values for column in others})

    # What follows serves linmod's own functions.

    @property
    def compared(self) -> list[str]:
        """The variables that differ within a `by` group."""
        return [name for name in self.labels.columns if name not in self.by]

    @property
    def has_ratios(self) -> bool:
        return self.undone is not None and self.undone.has_ratios

    def groups(self) -> list[slice]:
        """The rows of each `by` group."""
        changes = np.zeros(len(self.labels) - 1, dtype=bool)
        for name in self.by:
            column = self.labels[name].to_numpy()
            changes |= column[1:] != column[:-1]
        edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(self.labels)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def values(self) -> list[Column]:
        value, errors, df = self.estimates
        degrees = np.where(np.isnan(value), np.nan, df)
        if self.undone:
            value, errors = self.undone.undo(value), self.undone.slope(value) * errors
        return [
            Column(self.name, value, Role.ESTIMATE),
            Column("SE", errors, Role.STANDARD_ERROR),
            Column("df", degrees, Role.DF),
        ]

    def limits(self, level: float) -> list[Column]:
        limits = np.array(self._interval(level))
        lower, upper = np.sort(self.undone.undo(limits), axis=0) if self.undone else limits
        return [Column("lower.CL", lower, Role.LOWER), Column("upper.CL", upper, Role.UPPER)]

    def tests(self) -> list[Column]:
        t = self.estimates.t
        null = [Column("null", np.ones(len(t)))] if self.has_ratios else []
        return [
            *null,
            Column("t.ratio", t, Role.STATISTIC),
            Column("p.value", self.p_values(), Role.P_VALUE),
        ]

    def p_values(self) -> Floats:
        return two_sided(self.estimates.t, self.estimates.df)

    def _interval(self, level: float) -> tuple[Floats, Floats]:
        return self.estimates.interval(level)


@dataclass(frozen=True, eq=False, repr=False)
class Means(EstimateReport):
    """Means that can be compared. Each is a row of `combinations`: L, then an offset.

    `scale` is the response's, whether or not it is undone. `levels` spells each row's labels,
    and `covariates` names those that are numbers on an axis.
    """

    estimation: Estimation
    response: str
    covariance: Covariance
    combinations: Floats
    scale: Scale | None
    levels: dict[str, list[str]]
    covariates: tuple[str, ...]

    def _footer(self) -> list[str]:
        return [*self.notes, *self.scale_notes(), *self._interval_notes()]

    def scale_notes(self) -> list[str]:
        if self.scale is None or self.undone:
            return []
        return [f"Results are given on the {self.scale.name} (not the response) scale."]

    def row_names(self) -> list[str]:
        """Each mean's name in a contrast. Levels that are numbers follow their variable's name."""
        parts = []
        for name in self.compared:
            levels = self.levels[name]
            numeric = not any(np.isnan(to_number(level)) for level in set(levels))
            parts.append([name + level for level in levels] if numeric else levels)
        names = [" ".join(row) for row in zip(*parts, strict=True)]
        return [f"({name})" if set(name) & set("+-*/") else name for name in names]


def estimate_with_offset(
    estimation: Estimation, combinations: Floats, covariance: Covariance
) -> Estimates:
    found = estimate(estimation, combinations[:, :-1], covariance)
    return found._replace(value=found.value + combinations[:, -1])


def check_means(means: Means) -> Means:
    if not isinstance(means, Means):
        raise LinmodError(
            f"The result of emmeans() or emtrends() is needed, not a {type(means).__name__}."
        )
    return means


def _beside(labels: pd.DataFrame, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """A variable may share its name with a column of numbers, such as `df`: both stay."""
    return pd.concat([labels, pd.DataFrame(columns)], axis=1)
