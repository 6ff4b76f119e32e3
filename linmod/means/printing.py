"""Tables of means and contrasts, as emmeans prints them."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import label
from linmod.report import (
    Column,
    NumberTable,
    Role,
    display_width,
    format_number,
    format_numbers,
    signif,
    zapsmall,
)

# R's max.print: the most cells that a table prints.
MAX_PRINTED = 99_999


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
        most = MAX_PRINTED // (len(self.columns) + self.variables.shape[1])
        if len(self.variables) > most:
            first = [column._replace(values=column.values[:most]) for column in self.columns]
            shown = replace(self, columns=first, variables=self.variables.iloc[:most])
            return f"{shown.text()}\n{omitted_rows(len(self.variables) - most)}"
        columns, groups = [], []
        for name, column in self.variables.items():
            if name in self.by:
                groups.append([f"{name} = {level}" for level in level_names(column)])
            else:
                columns.append(_label_cells(str(name), column))
        errors = self.values_of(Role.STANDARD_ERROR)
        digits = _digits(self.values_of(Role.ESTIMATE), errors)
        for each in self.columns:
            is_text = each.role is Role.TEXT
            cells = each.values.tolist() if is_text else _number_cells(each, digits, errors)
            columns.append(_padded([each.name, *cells], right=not is_text))
        return _in_blocks(columns, groups)


def omitted_rows(count: int) -> str:
    return f" [ omitted {count} rows: .table has them all ]"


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


def _number_cells(column: Column, digits: int, errors: Floats) -> list[str]:
    role, rounded = column.role, column.values.copy()
    # Rounding error in place of a zero would put the whole column in scientific notation.
    if (finite := np.isfinite(rounded)).any() and role is not Role.STANDARD_ERROR:
        rounded[finite] = zapsmall(rounded[finite], max(7, digits + 2))
    values = rounded.tolist()
    if role is Role.STATISTIC:
        cells = [f"{round(x, 3) + 0.0:.3f}".replace("inf", "Inf") for x in values]
    elif role is Role.P_VALUE:
        cells = ["<0.0001" if p < 1e-4 else f"{p:.4f}" for p in values]
    elif role is Role.STANDARD_ERROR:
        cells = format_numbers(signif(values, 3).tolist())
    else:
        cells = format_numbers(values, 3 if role is Role.DF else digits)
    absent = {Role.ESTIMATE: "nonEst"}.get(role, "NA")
    for at in np.flatnonzero(np.isnan(rounded)).tolist():
        cells[at] = "NaN" if role is Role.STATISTIC and errors[at] == 0 else absent
    return cells


def _padded(cells: list[str], *, right: bool) -> list[str]:
    widths = list(map(display_width, cells))
    widest, pad = max(widths), str.rjust if right else str.ljust
    return [pad(cell, len(cell) + widest - own) for cell, own in zip(cells, widths, strict=True)]
