"""R's ways of printing a table: tests with their stars, coefficients and correlations."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from math import floor, isfinite, isnan, log10
from typing import ClassVar

import numpy as np

from linmod.arrays import Flags
from linmod.report.layout import matrix, named_vector
from linmod.report.numbers import format_numbers, format_p_values
from linmod.report.rounding import round_decimals, zapsmall
from linmod.report.tables import Column, NumberTable, Role

LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"

_STAR_LIMITS = (0.001, 0.01, 0.05, 0.1)
_STARS = ("***", "**", "*", ".", " ")


@dataclass(frozen=True, eq=False)
class TestTable(NumberTable):
    """A table of tests, with stars for its p-values. `as_nan` marks the NaNs that print as NaN."""

    as_nan: Flags | None = None
    # How any other missing value prints.
    absent: ClassVar[str] = ""

    def stars(self) -> list[str]:
        """A mark for each row, or none at all if no p-value earns one."""
        last = self.columns[-1]
        p_values = last.values.tolist() if last.role is Role.P_VALUE else []
        if not any(p < 0.1 for p in p_values):
            return []
        return ["" if isnan(p) else _STARS[bisect_left(_STAR_LIMITS, p)] for p in p_values]

    def marked(self) -> tuple[Sequence[Column], str]:
        if not (stars := self.stars()):
            return super().marked()
        return [*self.columns, Column("", np.array(stars), Role.TEXT)], LEGEND

    def text(self) -> str:
        cells = self.cells()
        values = np.array([column.values for column in self.columns])
        for place, row in np.argwhere(np.isnan(values)).tolist():
            is_nan = self.as_nan is not None and self.as_nan[row, place]
            cells[place][row] = "NaN" if is_nan else self.absent
        if not (stars := self.stars()):
            return matrix(self.rows, self.names, cells)
        width = max(map(len, stars))
        body = matrix(self.rows, [*self.names, ""], [*cells, [star.ljust(width) for star in stars]])
        return f"{body}\n---\n{LEGEND}"

    def cells(self) -> list[list[str]]:
        estimates = self._places(Role.ESTIMATE, Role.STANDARD_ERROR)
        test_digits = max(1, min(5, self.digits - 1))
        cells = self._together(estimates, self._estimate_decimals(estimates))
        cells |= self._together(self._places(Role.STATISTIC), test_digits)
        for at, (_, values, role) in enumerate(self.columns):
            if role is Role.P_VALUE:
                cells[at] = format_p_values(values.tolist(), test_digits)
            elif role in (Role.DF, Role.RESIDUAL_DF):
                cells[at] = format_numbers(values.tolist(), self.digits)
            elif at not in cells:
                cells[at] = format_numbers(zapsmall(values, self.digits), self.digits)
        return [cells[at] for at in range(len(self.columns))]

    def _places(self, *roles: Role) -> list[int]:
        return [at for at, column in enumerate(self.columns) if column.role in roles]

    def _estimate_decimals(self, places: list[int]) -> int:
        """Estimates and standard errors share the decimals that the smallest of them needs."""
        values = (x for at in places for x in self.columns[at].values.tolist())
        smallest = min((abs(x) for x in values if x and isfinite(x)), default=1.0)
        return max(1, self.digits - 1 - floor(log10(smallest)))

    def _together(self, places: list[int], decimals: int) -> dict[int, list[str]]:
        """Round some columns, and give them one format between them."""
        if not places:
            return {}
        values = round_decimals(
            np.concatenate([self.columns[at].values for at in places]), decimals
        )
        cells = iter(format_numbers(values.tolist(), self.digits))
        return {at: list(islice(cells, len(self.rows))) for at in places}


class CoefficientTable(TestTable):
    """R's `printCoefmat()`, in which an aliased coefficient has NA.

    >>> roles = Role.ESTIMATE, Role.STANDARD_ERROR, Role.STATISTIC, Role.P_VALUE
    >>> names = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    >>> frame = pd.DataFrame([[3.277, 0.71328, 4.5942, 0.0025]], ["DBH"], names)
    >>> print(CoefficientTable.of(frame, roles, digits=4).text())
        Estimate Std. Error t value Pr(>|t|)
    DBH   3.2770     0.7133   4.594   0.0025 **
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """

    absent = "NA"


class NamedVector(NumberTable):
    """One column, which prints across the page as a fit's coefficients do."""

    def text(self) -> str:
        return named_vector(self.rows, self.cells()[0], gap=2)


class NamedRow(NumberTable):
    """One row, which prints as a named vector."""

    def text(self) -> str:
        values = [column.values[0] for column in self.columns]
        return named_vector(self.names, format_numbers(values, self.digits))


class CoefficientMatrix(NumberTable):
    """The coefficients of several responses, all in one format."""

    def text(self) -> str:
        cells = iter(format_numbers(chain(*(x.values.tolist() for x in self.columns)), self.digits))
        columns = [list(islice(cells, len(self.rows))) for _ in self.columns]
        return matrix(self.rows, self.names, columns, gap=2, right=False)


class Correlations(NumberTable):
    """The lower triangle of a correlation matrix, to two decimals, as in R's `summary`.

    >>> print(Correlations.of(pd.DataFrame([[1, -0.958], [-0.958, 1]], [*"ab"], [*"ab"])).text())
      a
    b -0.96
    """

    def text(self) -> str:
        size = len(self.rows)
        values = round_decimals(np.concatenate([x.values for x in self.columns]), 2).tolist()
        cells = [f"{x + 0.0:.2f}" if isfinite(x) else "NaN" for x in values]
        width = max(map(len, cells))
        cells = [cell.rjust(width) for cell in cells]
        columns = [[""] * j + cells[j * size + j + 1 : (j + 1) * size] for j in range(size - 1)]
        return matrix(self.rows[1:], self.names[:-1], columns, right=False)
