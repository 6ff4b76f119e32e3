"""The base of everything that prints as a report."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import pandas as pd

from linmod.lazy import lazy
from linmod.report.exports import Section, to_html, to_latex, to_markdown
from linmod.report.tables import NumberTable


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
        return to_markdown(self._layout())

    def to_latex(self) -> str:
        """The report as a LaTeX fragment that needs no package."""
        return to_latex(self._layout())

    def to_html(self) -> str:
        """The report as an HTML fragment."""
        return to_html(self._layout())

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
