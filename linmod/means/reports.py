"""What tables of marginal means and of their contrasts have in common."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import LinmodError, check_level
from linmod.formula.values import to_number
from linmod.inference.covariance import Covariance
from linmod.inference.estimates import Estimates, estimate, two_sided
from linmod.means.layout import estimate_table, level_names
from linmod.means.scales import Scale
from linmod.model.fit import Fit
from linmod.text.report import Report

_BROOM = {
    "emmean": "estimate",
    "SE": "std.error",
    "lower.CL": "conf.low",
    "upper.CL": "conf.high",
    "t.ratio": "statistic",
}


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

    @cached_property
    def table(self) -> pd.DataFrame:
        """The numbers, under emmeans' column names."""
        return _beside(self.labels, self._columns())

    def __repr__(self) -> str:
        body = estimate_table(self.table, self.labels.shape[1], self.by)
        return "\n\n".join(filter(None, [body, "\n".join(self._footer())]))

    def _sections(self) -> list[str | pd.DataFrame]:
        count = self.labels.shape[1]
        names = [level_names(column) for _, column in self.labels.items()]
        index = pd.MultiIndex.from_arrays(names, names=list(self.labels.columns))
        table = self.table.iloc[:, count:].set_axis(
            index if count > 1 else index.get_level_values(0)
        )
        return [table, *self._footer()]

    def _columns(self) -> dict[str, Any]:
        return self.values() | self.limits(self.level)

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
        columns = self.values() | (self.limits(level) if level else {}) | self.tests()
        return _beside(labels, {_BROOM.get(name, name): x for name, x in columns.items()})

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

    def values(self) -> dict[str, Any]:
        value, error, df = self.estimates
        degrees = np.where(np.isnan(value), np.nan, df)
        if self.undone:
            value, error = self.undone.undo(value), self.undone.slope(value) * error
        return {self.name: value, "SE": error, "df": degrees}

    def limits(self, level: float) -> dict[str, Any]:
        limits = np.array(self._interval(level))
        lower, upper = np.sort(self.undone.undo(limits), axis=0) if self.undone else limits
        return {"lower.CL": lower, "upper.CL": upper}

    def tests(self) -> dict[str, Any]:
        null = {"null": 1.0} if self.has_ratios else {}
        return null | {"t.ratio": self.estimates.t, "p.value": self.p_values()}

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

    fit: Fit
    spread: Covariance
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


def estimate_with_offset(fit: Fit, combinations: Floats, spread: Covariance) -> Estimates:
    found = estimate(fit, combinations[:, :-1], spread)
    return found._replace(value=found.value + combinations[:, -1])


def check_means(means: Means) -> Means:
    if not isinstance(means, Means):
        raise LinmodError(
            f"The result of emmeans() or emtrends() is needed, not a {type(means).__name__}."
        )
    return means


def _beside(labels: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A variable may share its name with a column of numbers, such as `df`: both stay."""
    return pd.concat([labels, pd.DataFrame(columns)], axis=1)
