"""Tables whose columns say what they hold.

Text, exports and broom's names all follow from the columns' roles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks

from linmod.labels import labels
from linmod.report.layout import matrix
from linmod.report.numbers import format_numbers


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
        if {array.dtype.char for array in arrays} == {"d"}:
            # It takes half the time of the constructor, whose checks are all met here.
            blocks, names = [(np.array(arrays), np.arange(len(arrays)))], labels(self.names)
            return cast(pd.DataFrame, create_dataframe_from_blocks(blocks, self.index, names))
        return pd.DataFrame(dict(enumerate(arrays)), self.index).set_axis(self.names, axis=1)

    def text(self) -> str:
        return matrix(self.rows, self.names, self.cells())

    def cells(self) -> list[list[str]]:
        return [format_numbers(column.values.tolist(), self.digits) for column in self.columns]

    def marked(self) -> tuple[Sequence[Column], str]:
        """The columns with any stars as further columns of text, and the legend of those."""
        return self.columns, ""
