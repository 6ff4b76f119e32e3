"""The base of every report, which prints as R's does and exports to Markdown, LaTeX and HTML."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeAlias

import pandas as pd

from linmod.lazy import lazy
from linmod.report.escapes import escape_html, escape_latex, escape_markdown, markdown_line
from linmod.report.numbers import format_number, format_numbers, format_p_values
from linmod.report.tables import Column, NumberTable, Role

_DIGITS = 4


class Prose(NamedTuple):
    """Text that R lays out for a terminal, and what stands for it in an export."""

    printed: str
    exported: str | NumberTable

    def text(self) -> str:
        return self.printed


Section: TypeAlias = str | Prose | NumberTable


class Report(ABC):
    """A result whose `repr` is R's text, and which exports to Markdown, LaTeX and HTML."""

    __slots__ = ()

    @abstractmethod
    def _layout(self) -> list[Section]:
        """The report's lines and tables, in order."""

    def __repr__(self) -> str:
        return "\n".join([x if isinstance(x, str) else x.text() for x in self._layout()])

    def to_markdown(self) -> str:
        """The report as Markdown, with pipe tables."""
        return "\n\n".join(
            "  \n".join(map(markdown_line, part))  # Two blanks keep the line break.
            if isinstance(part, list)
            else _table(part, "pipe", escape_markdown)
            for part in _parts(self._layout())
        )

    def to_latex(self) -> str:
        """The report as a LaTeX fragment that needs no package."""
        return "\n\n\\medskip\n".join(
            "\\noindent " + "\\newline\n".join(map(escape_latex, part))
            if isinstance(part, list)
            else "\\noindent\n" + _table(part, "latex_raw", _latex_cell)
            for part in _parts(self._layout())
        )

    def to_html(self) -> str:
        """The report as an HTML fragment, which a notebook's MathJax leaves alone."""
        body = "\n".join(
            "<p>" + "<br>\n".join(map(escape_html, part)) + "</p>"
            if isinstance(part, list)
            else _table(part, "unsafehtml", escape_html)
            for part in _parts(self._layout())
        )
        return f'<div class="linmod tex2jax_ignore mathjax_ignore">\n{body}\n</div>'

    def _repr_html_(self) -> str:
        return self.to_html()

    def _tidy(self, level: float | None) -> pd.DataFrame:
        """The last table, under broom's column names. `level` asks for confidence limits."""
        table = [part for part in self._layout() if isinstance(part, NumberTable)][-1]
        frame = table.frame().set_axis([column.broom_name for column in table.columns], axis=1)
        return frame.reset_index(names="term")


@dataclass(frozen=True, eq=False, repr=False)
class TableReport(Report):
    """A report of one table, between an optional heading and footer."""

    _numbers: NumberTable
    _heading: str = ""
    _footer: str = ""

    @lazy
    def table(self) -> pd.DataFrame:
        """The numbers, under R's labels."""
        return self._numbers.frame()

    def _layout(self) -> list[Section]:
        return [part for part in (self._heading, self._numbers, self._footer) if part]


def _parts(sections: Iterable[Section]) -> Iterator[list[str] | NumberTable]:
    """Each table, and each paragraph as a list of its lines. Empty ones are left out."""
    shown = (each.exported if isinstance(each, Prose) else each for each in sections)
    for is_text, run in groupby(shown, lambda each: isinstance(each, str)):
        if is_text:
            for paragraph in re.split(r"\n\s*\n", "\n".join(map(str, run))):
                if lines := [" ".join(x.split()) for x in paragraph.splitlines() if x.strip()]:
                    yield lines
        else:
            yield from (x for x in run if isinstance(x, NumberTable) and x.columns)


def _table(table: NumberTable, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    columns = [*_label_columns(table.index), *map(_column, table.columns)]
    names, cells, alignments = zip(*columns, strict=True)
    rows = [list(map(escape, row)) for row in zip(*cells, strict=True)]
    return str(
        tabulate(
            rows or [[""] * len(names)],  # tabulate loses the columns of a table with no rows.
            headers=list(map(escape, names)),
            tablefmt=style,
            colalign=alignments,
            disable_numparse=True,
        )
    )


def _label_columns(index: pd.Index) -> list[tuple[str, list[str], str]]:
    """One column for each level of the row labels, unless they only count the rows."""
    if isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None):
        return []
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return [(_label(level.name), list(map(_label, level)), "left") for level in levels]


def _column(column: Column) -> tuple[str, list[str], str]:
    """A column's heading, cells and alignment."""
    if column.role is Role.TEXT:
        return column.name, list(map(_label, column.values)), "left"
    return column.name, _number_cells(column.role, column.values.astype(float).tolist()), "right"


def _number_cells(role: Role, numbers: list[float]) -> list[str]:
    if role is Role.P_VALUE:
        cells = format_p_values(numbers, _DIGITS - 1)
    elif all(x.is_integer() and abs(x) < 1e15 for x in numbers if x == x):
        cells = [str(int(x)) if x == x else "NA" for x in numbers]
    else:
        cells = format_numbers(numbers, _DIGITS)
    return ["" if cell.endswith("NA") else cell.strip() for cell in cells]


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_label, value))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float):
        return format_number(value) if value == value else ""
    return str(value)


def _latex_cell(text: str) -> str:
    """After the `\\\\` that ends a row, LaTeX would take `[` or `*` for an option."""
    cell = escape_latex(text)
    return "{}" + cell if cell.lstrip().startswith(("[", "*")) else cell
