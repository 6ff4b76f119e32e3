"""Tables of text, which is what every export takes, and numbers as a paper writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, isnan
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Integers
from linmod.report.numbers import format_number, format_numbers
from linmod.report.tables import Column, NumberTable, Role

_SIGNIFICANT = 4
_P_DECIMALS = 3
_COUNTS = (Role.DF, Role.RESIDUAL_DF, Role.NUMBER)
_GAP = "…"


class TextColumn(NamedTuple):
    """A heading and its cells, as plain text that each export escapes."""

    name: str
    cells: Sequence[str]
    align: Literal["left", "center", "right"] = "right"


@dataclass(frozen=True)
class TextTable:
    """Columns of text, with a rule above each row in `rules`, and a note below.

    A report lays one out as ``Prose(printed, table)``.
    """

    columns: Sequence[TextColumn]
    rules: Sequence[int] = ()
    note: str = ""

    @property
    def size(self) -> int:
        return len(self.columns[0].cells)


def paper_p_value(p: float, decimals: int = _P_DECIMALS) -> str:
    """A p-value with no exponent, and a bound in place of zero.

    >>> paper_p_value(0.01234), paper_p_value(0.0007), paper_p_value(0.0007, 4)
    ('0.012', '<0.001', '0.0007')
    """
    least = 10.0**-decimals
    return "<" + format_decimals(least, decimals) if p < least else format_decimals(p, decimals)


def format_decimals(value: float, decimals: int) -> str:
    """A number to fixed decimals, blank if it is missing.

    >>> format_decimals(2.5, 2), format_decimals(-0.001, 2), format_decimals(float("nan"), 2)
    ('2.50', '0.00', '')
    """
    if isfinite(value):
        return f"{value:z.{decimals}f}"
    return "" if isnan(value) else format_number(value)


def as_text(table: NumberTable | TextTable, decimals: int | None) -> TextTable:
    """The whole table. With no `decimals`, each column shows four significant digits."""
    return table if isinstance(table, TextTable) else _rows_as_text(table, slice(None), decimals)


def abridged(table: NumberTable | TextTable, most_rows: int, most_columns: int) -> TextTable:
    """The table, or if it is too large its corners, with a note of its size."""
    size = table.size if isinstance(table, TextTable) else len(table.rows)
    rows = _ends(size, most_rows)
    if isinstance(table, TextTable):
        picked = [x._replace(cells=[x.cells[at] for at in rows]) for x in table.columns]
        text = table if len(rows) == size else TextTable(picked, note=table.note)
    else:
        text = _rows_as_text(table, rows, None)
    columns = [text.columns[at] for at in _ends(len(text.columns), most_columns)]
    if len(rows) == size and len(columns) == len(text.columns):
        return text
    if len(columns) < len(text.columns):
        columns.insert(len(columns) // 2, TextColumn(_GAP, [_GAP] * len(rows)))
    if len(rows) < size:
        half = len(rows) // 2
        columns = [x._replace(cells=[*x.cells[:half], _GAP, *x.cells[half:]]) for x in columns]
    size_note = f"Part of {size:,} rows × {len(table.columns):,} columns. to_html() has them all."
    return TextTable(columns, text.rules, f"{text.note}\n{size_note}".strip())


def _ends(size: int, most: int) -> Integers:
    """Every position, or if there are too many, ten from each end."""
    return np.arange(size) if size <= most else np.r_[:10, size - 10 : size]


def _rows_as_text(table: NumberTable, rows: Integers | slice, decimals: int | None) -> TextTable:
    columns, legend = table.marked()
    body = [_column(x._replace(values=x.values[rows]), decimals) for x in columns]
    return TextTable([*_label_columns(table.index, rows), *body], note=legend)


def _label_columns(index: pd.Index, rows: Integers | slice) -> list[TextColumn]:
    """One column for each level of the row labels, unless they only count the rows."""
    if isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None):
        return []
    levels = [index[rows].get_level_values(level) for level in range(index.nlevels)]
    return [TextColumn(_label(level.name), list(map(_label, level)), "left") for level in levels]


def _column(column: Column, decimals: int | None) -> TextColumn:
    if column.role is Role.TEXT:
        return TextColumn(column.name, list(map(_label, column.values)), "left")
    numbers = column.values.astype(float).tolist()
    return TextColumn(column.name, _number_cells(column.role, numbers, decimals))


def _number_cells(role: Role, numbers: list[float], decimals: int | None) -> list[str]:
    if role is Role.P_VALUE:
        # With fewer decimals, a p-value could not be told from the usual levels.
        return [paper_p_value(p, max(decimals or 0, _P_DECIMALS)) for p in numbers]
    are_whole = all(x.is_integer() and abs(x) < 1e15 for x in numbers if not isnan(x))
    if are_whole and (decimals is None or role in _COUNTS):
        decimals = 0
    if decimals is not None:
        return [format_decimals(x, decimals) for x in numbers]
    return ["" if x.endswith("NA") else x.strip() for x in format_numbers(numbers, _SIGNIFICANT)]


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_label, value))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float):
        return format_number(value) if value == value else ""
    return str(value)
