"""The table of several models, as text and for export."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import pandas as pd

from linmod.errors import some
from linmod.report import (
    Prose,
    Report,
    Section,
    TextColumn,
    TextTable,
    display_width,
    format_decimals,
    paper_p_value,
)

Below = Literal["std.error", "conf.int", "statistic", "p.value"]

_COUNTS = ("nobs", "df", "df.null", "df.residual")


class ModelColumn(NamedTuple):
    """One model's numbers. `coefficients` has the columns of `tidy`, and `measures` of `glance`."""

    name: str
    coefficients: pd.DataFrame
    measures: Mapping[str, float]
    effects: tuple[str, ...]
    covariance: str
    is_exponentiated: bool
    diverging: tuple[str, ...]


class TableStyle(NamedTuple):
    below: Below
    level: float
    # From the weakest mark to the strongest.
    stars: Mapping[str, float]
    decimals: int

    def cells(self, row: Mapping[Hashable, float] | None) -> list[str]:
        """An estimate with its stars, and what stands below it."""
        if row is None:
            return ["", ""]
        marks = [mark for mark, limit in self.stars.items() if row["p.value"] < limit]
        # Where the decimals would show nothing but zeros, not even the sign, use an exponent.
        is_tiny = 0 < max(abs(row["estimate"]), row["std.error"]) < 10**-self.decimals / 2
        number = "{:.1e}".format if is_tiny else self.number
        if self.below == "conf.int":
            below = f"[{number(row['conf.low'])}, {number(row['conf.high'])}]"
        elif self.below == "p.value":
            below = f"({paper_p_value(row['p.value'], max(self.decimals, 3)) or 'NaN'})"
        else:
            below = f"({(number if self.below == 'std.error' else self.number)(row[self.below])})"
        return [number(row["estimate"]) + "".join(marks[-1:]), below]

    def number(self, value: float) -> str:
        return format_decimals(value, self.decimals) or "NaN"

    def measure(self, name: str, value: float) -> str:
        decimals = 0 if name in _COUNTS else 1 if name in ("AIC", "BIC") else self.decimals
        return paper_p_value(value) if name == "p.value" else format_decimals(value, decimals)

    @property
    def meaning(self) -> str:
        return {
            "std.error": "Standard errors in parentheses.",
            "conf.int": f"{100 * self.level:g}% confidence intervals in brackets.",
            "statistic": "Test statistics in parentheses.",
            "p.value": "P-values in parentheses.",
        }[self.below]


@dataclass(frozen=True, eq=False, repr=False)
class ModelTable(Report):
    """What `modelsummary` gives."""

    _columns: tuple[ModelColumn, ...]
    _terms: tuple[str, ...]
    _measures: Mapping[str, str]
    _style: TableStyle
    _notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The numbers: a row for each coefficient of each model, with the columns of `tidy`."""
        tables = {column.name: column.coefficients for column in self._columns}
        return pd.concat(tables, names=["model"]).reset_index(0).reset_index(drop=True)

    def to_latex(
        self,
        *,
        digits: int | None = None,
        caption: str | None = None,
        label: str | None = None,
        booktabs: bool = True,
    ) -> str:
        """The table in LaTeX, by default with the rules of the booktabs package."""
        return super().to_latex(digits=digits, caption=caption, label=label, booktabs=booktabs)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return self.table

    def _rounded(self, digits: int) -> Self:
        return replace(self, _style=self._style._replace(decimals=digits))

    def _layout(self) -> list[Section]:
        rows = self._coefficient_rows()
        rules, rows = [len(rows)], [*rows, *self._measure_rows()]
        labels, *cells = zip(*rows, strict=True) if rows else [()] * (len(self._columns) + 1)
        body = [
            TextColumn(x.name, own, "center") for x, own in zip(self._columns, cells, strict=True)
        ]
        rules = [at for at in rules if 0 < at < len(rows)]
        table = TextTable([TextColumn("", labels, "left"), *body], rules, "\n".join(self._note()))
        return [Prose(_printed(table), table)]

    def _coefficient_rows(self) -> list[tuple[str, ...]]:
        by_term = [x.coefficients.set_index("term").to_dict("index") for x in self._columns]
        return [
            row
            for term in self._terms
            for row in zip(
                [term, ""], *(self._style.cells(x.get(term)) for x in by_term), strict=True
            )
        ]

    def _measure_rows(self) -> list[tuple[str, ...]]:
        columns, measure = self._columns, self._style.measure
        rows = [
            (label, *(measure(name, x.measures.get(name, math.nan)) for x in columns))
            for name, label in self._measures.items()
        ]
        for factor in dict.fromkeys(name for x in columns for name in x.effects):
            rows.append((f"FE: {factor}", *("X" * (factor in x.effects) for x in columns)))
        return rows

    def _note(self) -> Iterator[str]:
        by_kind: dict[str, list[str]] = {}
        for column in self._columns:
            by_kind.setdefault(column.covariance, []).append(column.name)
        if len(by_kind) == 1:
            yield f"{self._style.meaning} Covariance: {next(iter(by_kind))}."
        else:
            yield self._style.meaning
            yield from (f"Covariance of {', '.join(x)}: {kind}." for kind, x in by_kind.items())
        if ratios := [column.name for column in self._columns if column.is_exponentiated]:
            yield f"The estimates of {', '.join(ratios)} are exponentiated."
        for column in self._columns:
            if column.diverging:
                names = some(column.diverging)
                yield f"In {column.name}, separation leaves no finite estimate for {names}."
        if stars := self._style.stars:
            yield ", ".join(f"{mark} p < {limit:g}" for mark, limit in stars.items())
        yield from self._notes


def _printed(table: TextTable) -> str:
    labels, *others = table.columns
    columns = [
        _padded([labels.name, *labels.cells], str.ljust),
        *(_padded([x.name, *_on_points(x.cells)], str.rjust) for x in others),
    ]
    lines = list(map("  ".join, zip(*columns, strict=True)))
    rule = "-" * display_width(lines[0])
    for at in sorted({0, *table.rules, table.size}, reverse=True):
        lines.insert(at + 1, rule)
    return "\n".join([*map(str.rstrip, lines), table.note])


def _on_points(cells: Sequence[str]) -> list[str]:
    """Pad the cells so that the units of their first numbers line up."""
    heads = [found.end() if (found := re.search(r"\w+", cell)) else 0 for cell in cells]
    most = max(heads, default=0)
    shifted = [" " * (most - head) + cell for head, cell in zip(heads, cells, strict=True)]
    return _padded(shifted, str.ljust)


def _padded(cells: Sequence[str], justify: Callable[[str, int], str]) -> list[str]:
    """Cells of one line each, and of one width on a screen."""
    cells = [re.sub(r"[\x00-\x1f]", " ", cell) for cell in cells]
    width = max(map(display_width, cells), default=0)
    return [justify(cell, width + len(cell) - display_width(cell)) for cell in cells]
