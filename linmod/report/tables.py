"""Tables whose columns say what they hold, and R's ways of printing them.

Text, exports and broom's names all follow from the columns' roles.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice
from math import floor, isfinite, isnan, log10
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Flags
from linmod.labels import labels
from linmod.report.layout import matrix, named_vector
from linmod.report.numbers import format_numbers, format_p_values
from linmod.report.rounding import round_decimals, zapsmall

LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"

_STAR_LIMITS = (0.001, 0.01, 0.05, 0.1)
_STARS = ("***", "**", "*", ".", " ")


class Role(Enum):
    """What a column holds. The value is broom's name for it."""

    NUMBER = "number"
    TEXT = "text"
    ESTIMATE = "estimate"
    STANDARD_ERROR = "std.error"
    LOWER = "conf.low"
    UPPER = "conf.high"
    STATISTIC = "statistic"
    P_VALUE = "p.value"
    DF = "df"
    RESIDUAL_DF = "df.residual"
    SUM_OF_SQUARES = "sumsq"
    MEAN_SQUARE = "meansq"
    RSS = "rss"


class Column(NamedTuple):
    """One column, under R's heading."""

    name: str
    values: NDArray[Any]
    role: Role = Role.NUMBER

    @property
    def broom_name(self) -> str:
        return self.name if self.role in (Role.NUMBER, Role.TEXT) else str(self.role.value)


@dataclass(frozen=True, eq=False)
class NumberTable:
    """Columns beside row labels. It prints as R's matrix does, and a subclass as R's reports do.

    >>> print(NumberTable(["a", "b"], [Column("fit", np.array([1 / 3, 20]))], digits=3).text())
         fit
    a  0.333
    b 20.000
    """

    rows: Sequence[str] | pd.Index
    columns: Sequence[Column]
    digits: int = 7

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: Sequence[Role] = (), digits: int = 7) -> Self:
        """A frame's columns, of which the first have these roles and the rest are numbers."""
        every = [*roles, *[Role.NUMBER] * (frame.shape[1] - len(roles))]
        pairs = zip(frame.items(), every, strict=True)
        columns = [Column(str(name), x.to_numpy(copy=True), role) for (name, x), role in pairs]
        return cls(frame.index.view(), columns, digits)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def index(self) -> pd.Index:
        return self.rows.view() if isinstance(self.rows, pd.Index) else labels(self.rows)

    def values_of(self, role: Role) -> NDArray[Any]:
        """The first column with a role."""
        return next(column.values for column in self.columns if column.role is role)

    def frame(self) -> pd.DataFrame:
        """A copy for the user."""
        arrays = [column.values for column in self.columns]
        if arrays and all(array.dtype == np.float64 for array in arrays):
            return pd.DataFrame(np.array(arrays).T, self.index, labels(self.names), copy=False)
        return pd.DataFrame(dict(enumerate(arrays)), self.index).set_axis(self.names, axis=1)

    def text(self) -> str:
        return matrix(self.rows, self.names, self.cells())

    def cells(self) -> list[list[str]]:
        return [format_numbers(column.values.tolist(), self.digits) for column in self.columns]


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

    def text(self) -> str:
        cells = self.cells()
        for place, row in np.argwhere(np.isnan([x.values for x in self.columns])).tolist():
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
