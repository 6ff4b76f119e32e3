"""The summary of a fit from `aov`: a table for each stratum, or for each response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import warn
from linmod.formula import Design
from linmod.inference.estimates import f_test
from linmod.labels import labels
from linmod.models import AovFit, Stratified, Stratum, omitted_note, only_stratum, stratum_squares
from linmod.report import Column, Prose, Report, Role, Section, TestTable, signif

_COLUMNS = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
_BROOM_NAMES = ["df", "sumsq", "meansq", "statistic", "p.value"]


@dataclass(frozen=True, eq=False, repr=False)
class AovSummary(Report):
    """The tests of a fit's terms. ``summary["Within"]`` is one stratum's, or one response's."""

    _tables: Sequence[tuple[str, TestTable]]
    # "stratum" or "response", if there is a table for each.
    _by: str = ""
    # R leaves room for this label, though it does not print its line.
    _hidden: str = ""
    _notes: Sequence[str] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The numbers, under R's labels. Several tables are stacked, each under its name."""
        frames = [table.frame() for _, table in self._tables]
        if not self._by:
            return frames[0]
        return pd.concat(frames, keys=[name for name, _ in self._tables], names=[self._by, "term"])

    def __getitem__(self, name: str) -> "pd.Series[float] | Any":
        tables = dict(self._tables) if self._by else {}
        if (plain := str(name).removeprefix("Error: ")) in tables:
            return tables[plain].frame()
        return super().__getitem__(name)

    def _layout(self) -> list[Section]:
        sections: list[Section] = []
        for name, table in self._tables:
            body: list[Section] = [Prose(self._text(table), table), *self._notes]
            if self._by == "stratum":
                body = ["", f"Error: {name}", *body]
            sections += [f" Response {name} :", *body, ""] if self._by == "response" else body
        return sections

    def _text(self, table: TestTable) -> str:
        # Whole-number data give sums that end in exactly 5, which noise must not round either way.
        columns = [
            x._replace(values=np.array(signif(x.values.tolist(), 12))) for x in table.columns
        ]
        rows = [row.ljust(len(self._hidden)) for row in table.rows]
        return replace(table, rows=rows, columns=columns).text()

    def _tidy(self, level: float | None) -> pd.DataFrame:
        frame = self.table.reindex(columns=_COLUMNS).set_axis(labels(_BROOM_NAMES), axis=1)
        return frame.reset_index(names=[self._by, "term"] if self._by else "term")


def aov_summary(fit: AovFit) -> AovSummary:
    model = fit._model
    design = model.spec.design
    if isinstance(model, Stratified):
        return AovSummary([(x.name, _table(design, x, 4)) for x in model.strata], "stratum")
    is_single = len(model.responses) == 1
    tables = [_table(design, only_stratum(x), 4 if is_single else 5) for x in model.responses]
    return AovSummary(
        list(zip(model.names, tables, strict=True)),
        "" if is_single else "response",
        "(Intercept)" * design.terms.intercept,
        [note.strip(" ()") for note in omitted_note(model.rows.tally)],
    )


def _table(design: Design, stratum: Stratum, digits: int) -> TestTable:
    lines = stratum_squares(design, stratum)
    sums, dfs = np.array([squares for _, squares in lines], float).reshape(-1, 2).T
    columns = [
        Column("Df", dfs, Role.DF),
        Column("Sum Sq", sums, Role.SUM_OF_SQUARES),
        Column("Mean Sq", sums / dfs, Role.MEAN_SQUARE),
    ]
    if stratum.df_residual:
        if stratum.rss < 1e-20 * sums.sum():
            warn("ANOVA F-tests on an essentially perfect fit are unreliable")
        with np.errstate(all="ignore"):
            ratios = sums / dfs / stratum.mean_square
        ratios[-1] = np.nan
        columns += f_test(ratios, dfs, stratum.df_residual)
    return TestTable([label for label, _ in lines], columns, digits)
