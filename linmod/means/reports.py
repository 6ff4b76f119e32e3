"""What tables of marginal means and of their contrasts share, and how emmeans prints them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import label, to_number
from linmod.errors import LinmodError, check_level
from linmod.inference import Covariance, Estimates, estimate, two_sided
from linmod.lazy import lazy
from linmod.means.scales import Scale
from linmod.models import Estimation
from linmod.report import (
    Column,
    NumberTable,
    Report,
    Role,
    Section,
    display_width,
    format_number,
    format_numbers,
    signif,
)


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
        table = EstimateTable(self.labels.index, self._columns(), variables=self.labels, by=self.by)
        notes = self._footer()
        return [table, "", *notes] if notes else [table]

    def _columns(self) -> list[Column]:
        return self.values() + self.limits(self.level)

    def _footer(self) -> list[str]:
        notes = [*self.notes, f"Confidence level used: {self.level}"]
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
        p_values = Column("p.value", self.p_values(), Role.P_VALUE)
        return [*null, Column("t.ratio", t, Role.STATISTIC), p_values]

    def p_values(self) -> Floats:
        return two_sided(self.estimates.t, self.estimates.df)

    def _interval(self, level: float) -> tuple[Floats, Floats]:
        return self.estimates.interval(level)


@dataclass(frozen=True, eq=False, repr=False)
class Means(EstimateReport):
    """Means that can be compared. Each is a row of `combinations`: L, then an offset.

    `levels` spells each row's labels, and `covariates` names those that are numbers on an axis.
    """

    estimation: Estimation
    response: str
    covariance: Covariance
    combinations: Floats
    levels: dict[str, list[str]]
    covariates: tuple[str, ...]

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


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimateTable(NumberTable):
    """Estimates beside the `variables` that label them, in a block for each `by` group."""

    variables: pd.DataFrame
    by: tuple[str, ...]

    @property
    def index(self) -> pd.Index:
        names = [level_names(column) for _, column in self.variables.items()]
        index = pd.MultiIndex.from_arrays(names, names=list(self.variables.columns))
        return index if len(names) > 1 else index.get_level_values(0)

    def text(self) -> str:
        columns, groups = [], []
        for name, column in self.variables.items():
            if name in self.by:
                groups.append([f"{name} = {level}" for level in level_names(column)])
            else:
                columns.append(_label_cells(str(name), column))
        digits = _digits(self.values_of(Role.ESTIMATE), self.values_of(Role.STANDARD_ERROR))
        for each in self.columns:
            is_text = each.role is Role.TEXT
            cells = each.values.tolist() if is_text else _number_cells(each, digits)
            columns.append(_padded([each.name, *cells], right=not is_text))
        return _in_blocks(columns, groups)


def _in_blocks(columns: list[list[str]], groups: list[list[str]]) -> str:
    header, *lines = [" " + " ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if not groups:
        return "\n".join([header, *lines])
    titles = [", ".join(parts) + ":" for parts in zip(*groups, strict=True)]
    blocks = groupby(zip(titles, lines, strict=True), key=lambda pair: pair[0])
    return "\n\n".join(
        "\n".join([title, header, *(line for _, line in block)]) for title, block in blocks
    )


def level_names(column: "pd.Series[float]") -> list[str]:
    """A column of the grid as short text."""
    return [format_number(x) if isinstance(x, float) else label(x) for x in column.tolist()]


def _digits(estimates: Floats, errors: Floats) -> int:
    """Three, or as many as show the standard errors' first digit."""
    known = np.isfinite(estimates) & (errors > 0)
    if not known.any():
        return 7
    ratio = np.abs(estimates[known]).max() / errors[known].max()
    return int(np.clip(np.log10(max(ratio, 1)) + 2, 3, 15))


def _label_cells(name: str, column: "pd.Series[float]") -> list[str]:
    if column.dtype.kind in "iuf":
        return _padded([name, *format_numbers(column.tolist())], right=True)
    return _padded([name, *level_names(column)], right=False)


def _number_cells(column: Column, digits: int) -> list[str]:
    values, role = column.values.tolist(), column.role
    absent = "nonEst" if role is Role.ESTIMATE else "NA"
    if role is Role.STATISTIC:
        cells = [f"{round(x, 3) + 0.0:.3f}" for x in values]
    elif role is Role.P_VALUE:
        cells = ["<0.0001" if p < 1e-4 else f"{p:.4f}" for p in values]
    elif role is Role.STANDARD_ERROR:
        cells = format_numbers(signif(values, 3).tolist())
    elif role is Role.DF:
        cells = [f"{x:.0f}" for x in values]
    else:
        # Rounding error in place of a zero would put the whole column in scientific notation.
        noise = 1e-12 * max((abs(x) for x in values if np.isfinite(x)), default=0)
        cells = format_numbers([0 if abs(x) < noise else x for x in values], digits)
    return [absent if np.isnan(x) else cell for x, cell in zip(values, cells, strict=True)]


def _padded(cells: list[str], *, right: bool) -> list[str]:
    widths = list(map(display_width, cells))
    widest, pad = max(widths), str.rjust if right else str.ljust
    return [pad(cell, len(cell) + widest - own) for cell, own in zip(cells, widths, strict=True)]
