"""The base of every report, which prints as R's does and exports to Markdown, LaTeX and HTML."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Protocol

import pandas as pd

from linmod.errors import LinmodError, did_you_mean, some
from linmod.report.exports import Document
from linmod.report.tables import NumberTable
from linmod.report.text_tables import TextTable, abridged, as_text

_MOST_DECIMALS = 20

# The most that a notebook shows: of a table, of paragraphs and tables, and of plain text.
_MOST_ROWS, _MOST_COLUMNS = 100, 30
_MOST_PARTS = 60
_MOST_LINES = 300


class _Printer(Protocol):
    def text(self, text: str, /) -> None: ...


class Prose(NamedTuple):
    """Text that R lays out for a terminal, and what stands for it in an export."""

    printed: str
    exported: str | NumberTable | TextTable

    def text(self) -> str:
        return self.printed


type Section = str | Prose | NumberTable


class Report:
    """A result whose `repr` is R's text, and which exports to Markdown, LaTeX and HTML."""

    __slots__ = ()
    # The attribute that holds the table whose columns `report[name]` gives.
    _indexed: ClassVar[str] = "table"

    @abstractmethod
    def _layout(self) -> list[Section]:
        """The report's lines and tables, in order."""

    def __repr__(self) -> str:
        return _printed(self._layout())

    def __getitem__(self, column: str) -> "pd.Series[float] | Any":
        """A column of ``.table``, as in ``anova(fit)["Pr(>F)"]``."""
        table = getattr(self, self._indexed, None)
        if not isinstance(table, pd.DataFrame):
            raise LinmodError(f"A {type(self).__name__} has no one table to take {column!r} from.")
        if not isinstance(column, str):
            raise LinmodError(
                f"A report takes one column's name: {some(table.columns)}. "
                f"For rows, positions or several columns, index its .{self._indexed}."
            )
        if (count := list(table.columns).count(column)) > 1:
            raise LinmodError(f"{count} columns are named {column!r}. Use .{self._indexed}.iloc.")
        if not count:
            row = f"It is a row: use .{self._indexed}.loc[{column!r}]."
            advice = row if column in table.index else did_you_mean(column, table.columns)
            raise LinmodError(f"The table has no column {column!r}. {advice}")
        return table[column].copy()

    __iter__: ClassVar[Any] = None  # Or Python would iterate by calling report[0].

    def to_markdown(
        self, *, digits: int | None = None, caption: str | None = None, label: str | None = None
    ) -> str:
        """The report as Markdown, with pipe tables, as knitr's ``kable``.

        Parameters
        ----------
        digits : int, optional
            The decimals in the tables. By default each column has four significant digits.
            P-values have at least three decimals, and a smaller one is written as ``<0.001``.
        caption : str, optional
            Plain text.
        label : str, optional
            A name for links and references, such as ``"tab:fit"``.
        """
        return self._document(digits, caption, label).markdown()

    def to_latex(
        self,
        *,
        digits: int | None = None,
        caption: str | None = None,
        label: str | None = None,
        booktabs: bool = False,
    ) -> str:
        """The report as a LaTeX fragment that by default needs no package.

        Parameters
        ----------
        digits, caption, label
            As in `to_markdown`. A caption or a label makes a ``table`` float.
        booktabs : bool
            Whether to draw the rules of the booktabs package.
        """
        return self._document(digits, caption, label).latex(booktabs)

    def to_html(
        self, *, digits: int | None = None, caption: str | None = None, label: str | None = None
    ) -> str:
        """The report as an HTML fragment, which a notebook's MathJax leaves alone.

        Parameters
        ----------
        digits, caption, label
            As in `to_markdown`. The label is the fragment's ``id``.
        """
        return self._document(digits, caption, label).html()

    def _document(self, digits: int | None, caption: str | None, label: str | None) -> Document:
        is_count = isinstance(digits, Integral) and not isinstance(digits, bool)
        if digits is not None and not (is_count and 0 <= digits <= _MOST_DECIMALS):
            raise LinmodError(
                f"digits must be a whole number from 0 to {_MOST_DECIMALS}, not {digits!r}."
            )
        layout = (self if digits is None else self._rounded(digits))._layout()
        parts = [x if isinstance(x, list) else as_text(x, digits) for x in _parts(layout)]
        return Document(parts, caption, label)

    def _rounded(self, digits: int) -> Report:
        """A report that writes its own cells as text gives them these decimals."""
        return self

    def _notebook_layout(self) -> list[Section]:
        """What a notebook shows, before it is cut to size."""
        return self._layout()

    def _repr_html_(self) -> str:
        every = list(_parts(self._notebook_layout()))
        parts = [
            _first_lines(x, _MOST_ROWS)
            if isinstance(x, list)
            else abridged(x, _MOST_ROWS, _MOST_COLUMNS)
            for x in every[:_MOST_PARTS]
        ]
        if len(every) > _MOST_PARTS:
            parts.append(["… and more, which to_html() has."])
        return Document(parts).html()

    def _repr_pretty_(self, printer: _Printer, cycle: bool) -> None:
        """IPython's plain text, which a notebook stores beside the HTML."""
        lines = _printed(self._notebook_layout()).split("\n")
        printer.text("\n".join(_first_lines(lines, _MOST_LINES)))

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

    @cached_property
    def table(self) -> pd.DataFrame:
        """The numbers, under R's labels."""
        return self._numbers.frame()

    def _layout(self) -> list[Section]:
        return [part for part in (self._heading, self._numbers, self._footer) if part]


def _printed(sections: list[Section]) -> str:
    return "\n".join([x if isinstance(x, str) else x.text() for x in sections])


def _parts(sections: Iterable[Section]) -> Iterator[list[str] | NumberTable | TextTable]:
    """Each table, and each paragraph as a list of its lines. Empty ones are left out."""
    shown = (each.exported if isinstance(each, Prose) else each for each in sections)
    for is_text, run in groupby(shown, lambda each: isinstance(each, str)):
        if is_text:
            for paragraph in re.split(r"\n\s*\n", "\n".join(map(str, run))):
                if lines := [" ".join(x.split()) for x in paragraph.splitlines() if x.strip()]:
                    yield lines
        else:
            yield from (x for x in run if not isinstance(x, str) and x.columns)


def _first_lines(lines: list[str], most: int) -> list[str]:
    more = f"… and {len(lines) - most:,} more lines, which print() shows."
    return lines if len(lines) <= most else [*lines[:most], more]
