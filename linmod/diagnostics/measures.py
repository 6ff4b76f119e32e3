"""All the influence measures in one table, with the rows that stand out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Flags
from linmod.diagnostics.influence import Influence
from linmod.errors import LinmodError
from linmod.models import Fit, Model, any_model, by_responses, refuse_absorbed
from linmod.report import (
    Column,
    NumberTable,
    Role,
    Section,
    TableReport,
    abbreviate,
    format_numbers,
    matrix,
    round_decimals,
)

# R prints at most this many cells of a table.
_MAX_PRINT = 99_999
_OMITTED = " [ reached 'max' / getOption(\"max.print\") -- omitted {} rows ]"
_LEGEND = "A star marks a measure that is past its cut-off."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class InfluenceMeasures(TableReport):
    """The measures are in ``.table``, and ``.is_influential`` marks those past R's cut-offs."""

    is_influential: pd.DataFrame
    _call: str

    def summary(self) -> TableReport:
        """Only the rows that stand out, with a star on each measure that does, as R's ``summary``.

        Examples
        --------
        >>> influence_measures(lm("dist ~ speed", cars)).summary().table.index.tolist()
        [0, 1, 22, 48, 49]
        """
        flags = self.is_influential.to_numpy()
        rows = np.flatnonzero(flags.any(axis=1))
        columns = [x._replace(values=x.values[rows]) for x in self._numbers.columns]
        numbers = _Outstanding(self._numbers.index[rows], columns, flags=flags[rows])
        heading = f"Potentially influential observations of\n\t {self._call} :"
        return TableReport(numbers, heading + ("\n" if len(rows) else ""))

    def _summary(self) -> TableReport:
        return self.summary()

    def _notebook_layout(self) -> list[Section]:
        found = self.summary()
        counts = f"{len(found.table):,} of {len(self.is_influential):,} rows stand out."
        return [*found._layout(), "", f"{counts} Every row is in .table."]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Outstanding(NumberTable):
    """Measures to two decimals, all in one format, with `flags` for those past their cut-offs."""

    flags: Flags

    def text(self) -> str:
        if not len(self.rows):
            return "NONE"
        shown = slice(_MAX_PRINT // len(self.columns))
        values = np.array([x.values[shown] for x in self.columns])
        cells = format_numbers(round_decimals(values.ravel(), 2).tolist())
        numbers = np.reshape([_as_nan(cell) for cell in cells], values.shape)
        starred = np.char.add(numbers, np.where(self.flags[shown].T, "_*", ""))
        text = matrix(self.rows[shown], self.names, starred.tolist(), right=False)
        return text + _omitted(len(self.rows) - values.shape[1])

    def marked(self) -> tuple[Sequence[Column], str]:
        columns = []
        for column, flags in zip(self.columns, self.flags.T, strict=True):
            columns += [column, _stars("", flags)] if flags.any() else [column]
        return columns, _LEGEND if len(self.rows) else "NONE"


@dataclass(frozen=True, eq=False, kw_only=True)
class _Starred(NumberTable):
    starred: Flags

    def text(self) -> str:
        shown = slice(_MAX_PRINT // (len(self.columns) + 1))
        stars, hat = np.where(self.starred[shown], "*", " ").tolist(), self.columns[-1].values
        cells = [_cells(x.values[shown].tolist(), hat[shown].tolist()) for x in self.columns]
        text = matrix(self.rows[shown], [*_legal(self.names), "inf"], [*cells, stars])
        return text + _omitted(len(self.rows) - len(stars))

    def marked(self) -> tuple[Sequence[Column], str]:
        return [*self.columns, _stars("inf", self.starred)], _LEGEND


def _stars(name: str, flags: Flags) -> Column:
    return Column(name, np.where(flags, "*", ""), Role.TEXT)


def _omitted(rows: int) -> str:
    return f"\n{_OMITTED.format(rows)}" if rows else ""


def _as_nan(cell: str) -> str:
    return cell.replace(" NA", "NA").replace("NA", "NaN")


def _legal(names: list[str]) -> list[str]:
    """R's `make.names(unique=TRUE)`. Names that need no change keep their spelling first."""
    legal = [re.sub(r"[^\w.]", ".", name) for name in names]
    taken, seen = set(legal), set()
    for at in sorted(range(len(names)), key=lambda at: legal[at] != names[at]):
        if legal[at] in seen:
            legal[at] = next(new for n in count(1) if (new := f"{legal[at]}.{n}") not in taken)
        taken.add(legal[at])
        seen.add(legal[at])
    return legal


def _cells(column: list[float], hat: list[float]) -> list[str]:
    """R prints NA in a row that was set aside, and NaN where a measure is not defined."""
    pairs = zip(format_numbers(column, 3), hat, strict=True)
    return [_as_nan(cell) if h else cell for cell, h in pairs]


def influence_measures(fit: Fit) -> InfluenceMeasures:
    """DFBETAS, DFFITS, the covariance ratio, Cook's distance and leverage together.

    Mirrors R's ``influence.measures``. With k coefficients and n rows, a row is starred if
    \\|DFBETAS\\| > 1, \\|DFFITS\\| > 3√(k/(n − k)), \\|1 − ratio\\| > 3k/(n − k), its Cook's
    distance is past the median of F(k, n − k), or its leverage is over 3k/n.

    Returns
    -------
    InfluenceMeasures
        Its ``.summary()`` has only the starred rows, and is what a notebook shows.
        Several responses have their own columns, such as ``y:cook.d``.

    Examples
    --------
    >>> measures = influence_measures(lm("dist ~ speed", cars))
    >>> measures.table[measures.is_influential.any(axis=1)].round(2)
        dfb.1_  dfb.sped  dffit  cov.r  cook.d   hat
    0     0.09     -0.09   0.09   1.17    0.00  0.11
    1     0.29     -0.27   0.29   1.15    0.04  0.11
    22    0.25     -0.12   0.45   0.75    0.09  0.02
    48   -0.58      0.77   0.90   0.76    0.34  0.07
    49   -0.06      0.08   0.09   1.14    0.00  0.09
    """
    refuse_absorbed(fit, "influence_measures")
    model = any_model(fit)
    tables, flagged = zip(*map(_measures, model.responses), strict=True)
    table, flags = (_side_by_side(each, model.names) for each in (tables, flagged))
    call = fit.call.replace("\n", " ")
    columns = list(map(Column, table.columns, table.to_numpy().T, strict=False))
    numbers = _Starred(table.index, columns, starred=np.asarray(flags.to_numpy().any(axis=1)))
    return InfluenceMeasures(
        numbers, f"Influence measures of\n\t {call} :\n", is_influential=flags, _call=call
    )


def _side_by_side(tables: Sequence[pd.DataFrame], responses: Sequence[str]) -> pd.DataFrame:
    """Several responses' measures, and then the leverage, which they share."""
    if len(tables) == 1:
        return tables[0]
    names = [*by_responses(responses, tables[0].columns[:-1]), "hat"]
    parts = [*(table.iloc[:, :-1] for table in tables), tables[0].iloc[:, -1:]]
    return pd.concat(parts, axis=1).set_axis(names, axis=1)


def _measures(model: Model) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One response's measures, and which of them are past their cut-offs."""
    each = Influence(model.in_memory())
    k, n = model.estimation.rank, int(np.count_nonzero(each.hat))
    if not k:
        raise LinmodError("The model has no coefficients for a row to influence.")
    if (df := n - k) <= 0:
        raise LinmodError(f"Too few rows: only {n} have any leverage, for {k} coefficients.")
    names = [model.design.names[at] for at in model.estimation.kept]
    short = abbreviate(["1_" if name == "(Intercept)" else name for name in names])
    columns = [*(f"dfb.{name}" for name in short), "dffit", "cov.r", "cook.d", "hat"]
    values = each.dfbetas(spare_rows=4)
    values[k:] = each.dffits(), each.covratio(), each.cooks_distance(), each.hat
    padding = np.array([*[0] * k, np.nan, 1, np.nan, 0])[:, None]
    table = each.rows.labelled(values, columns, fill=padding, observed_only=True)
    limits = [
        *[1] * k,
        3 * np.sqrt(k / df),
        3 * k / df,
        scipy.special.fdtri(k, df, 0.5),
        3 * k / n,
    ]
    usual = [*[0] * (k + 1), 1, 0, 0]
    beyond = [
        np.abs(x - at) > limit
        for x, at, limit in zip(table.to_numpy().T, usual, limits, strict=True)
    ]
    return table, pd.DataFrame(np.array(beyond).T, table.index, table.columns, copy=False)
