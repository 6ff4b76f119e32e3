"""Tukey's honest significant differences, as R's ``TukeyHSD``."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import LinmodError, check_level, did_you_mean
from linmod.inference import Estimates, classical
from linmod.language import quote_name
from linmod.means.adjust import Adjustment, Family
from linmod.means.basis import Basis, Combinations
from linmod.means.grid import Grid, factor_grid
from linmod.means.groups import check_pairs
from linmod.means.printing import MAX_PRINTED, omitted_rows
from linmod.means.reports import picked
from linmod.models import Fit, Model, linear_model
from linmod.report import (
    Column,
    NamedPanels,
    NumberTable,
    Prose,
    Report,
    Role,
    Section,
    format_numbers,
)


@dataclass(frozen=True, eq=False, repr=False)
class TukeyHSD(Report, NamedPanels):
    """A table of differences for each term: ``result["g"]``. ``.table`` stacks them all."""

    _differences: Mapping[str, _Differences]
    _call: str
    level: float
    _ordered: bool = False

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat({term: self[term] for term in self}, names=["term", "contrast"])

    def __getitem__(self, term: str) -> pd.DataFrame | Any:
        if term not in list(self) and term in list(self.table.columns):
            return super().__getitem__(term)
        _check_term(term, list(self))
        return self._differences[term].table(self.level).frame()

    def __iter__(self) -> Iterator[str]:
        return iter(self._differences)

    def _layout(self) -> list[Section]:
        sections: list[Section] = [
            "  Tukey multiple comparisons of means",
            f"    {100 * self.level:g}% family-wise confidence level",
            *(["    factor levels have been ordered"] if self._ordered else []),
            f"\nFit: {self._call}",
        ]
        for term, each in self._differences.items():
            sections += ["", Prose(f"${quote_name(term)}", term), each.table(self.level)]
        return sections

    def _confint(self, level: float | None) -> Self:
        check_level(level := self.level if level is None else level)
        return replace(self, level=level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        names = ["estimate", "conf.low", "conf.high", "adj.p.value"]
        table = self._confint(level).table.set_axis(names, axis=1)
        table.insert(0, "null.value", 0.0)
        return table.reset_index()


class _Differences(NamedTuple):
    """One term's pairs."""

    names: list[str]
    estimates: Estimates
    adjustment: Adjustment
    p_values: Floats

    def table(self, level: float) -> NumberTable:
        margins = self.adjustment.margins(self.estimates, level)
        lower, upper = self.estimates.value - margins, self.estimates.value + margins
        columns = [
            Column("diff", self.estimates.value, Role.ESTIMATE),
            Column("lwr", lower, Role.LOWER),
            Column("upr", upper, Role.UPPER),
            Column("p adj", self.p_values, Role.P_VALUE),
        ]
        return _TukeyTable(self.names, columns)


class _TukeyTable(NumberTable):
    def text(self) -> str:
        most = MAX_PRINTED // len(self.columns)
        if len(self.rows) <= most:
            return super().text()
        first = [column._replace(values=column.values[:most]) for column in self.columns]
        shown = _TukeyTable(self.rows[:most], first)
        return f"{shown.text()}\n{omitted_rows(len(self.rows) - most)}"

    def cells(self) -> list[list[str]]:
        """R shows the p-values to seven decimals."""
        p_values = format_numbers(self.values_of(Role.P_VALUE).round(7).tolist())
        return [*super().cells()[:-1], p_values]


def tukey_hsd(
    fit: Fit,
    which: str | Sequence[str] | None = None,
    *,
    ordered: bool = False,
    conf_level: float | None = None,
    level: float | None = None,
) -> TukeyHSD:
    """Tukey's comparisons of each factor's levels, as R's ``TukeyHSD(aov(fit))``.

    The differences are those of the marginal means, as in `emmeans`, so they are adjusted for
    the other terms. In a balanced design they are R's. One that is not estimable is NaN.

    Parameters
    ----------
    fit : LinearModel
    which : str or list of str, optional
        The terms to compare. The default is all that hold only factors.
    ordered : bool
        Whether to sort the levels by their means first, so that every difference is positive.
    conf_level, level : float, optional
        The family-wise confidence level, by either name. The default is 0.95.

    Returns
    -------
    TukeyHSD
        Index it by a term for a frame of ``diff``, ``lwr``, ``upr`` and ``p adj``.

    Examples
    --------
    >>> tukey_hsd(lm("weight ~ group", plant_growth))["group"].round(3)
                diff    lwr    upr  p adj
    trt1-ctrl -0.371 -1.062  0.320  0.391
    trt2-ctrl  0.494 -0.197  1.185  0.198
    trt2-trt1  0.865  0.174  1.556  0.012
    """
    model = linear_model(fit, "tukey_hsd")
    if conf_level is not None and level is not None:
        raise LinmodError("conf_level and level are the same option. Give one of them.")
    level = next(each for each in (conf_level, level, 0.95) if each is not None)
    check_level(level, "level" if conf_level is None else "conf_level")
    terms = {
        label: term
        for label, term in zip(model.terms.labels, model.terms.terms, strict=True)
        if all(model.design.shapes[at].is_factor for at in term)
    }
    if not terms:
        raise LinmodError("The model has no factor to compare. If g holds codes, write factor(g).")
    given = () if which is None else np.asarray(which, dtype=object).ravel().tolist()
    chosen = list(given or terms)
    for label in chosen:
        _check_term(label, list(terms))
    sizes = [prod(_shape(model, terms[label])) for label in chosen]
    check_pairs(sizes, "Pick terms with which=, or levels with pairs(emmeans(..., at=)).")
    grid = factor_grid(model)
    found = {label: _differences(grid, terms[label], ordered) for label in chosen}
    return TukeyHSD(found, fit.call, level, ordered)


def _check_term(term: str, known: list[str]) -> None:
    if term not in known:
        raise LinmodError(f"{term!r} is not a term made of factors. {did_you_mean(term, known)}")


def _shape(model: Model, term: tuple[int, ...]) -> list[int]:
    return [len(model.design.shapes[at].names) for at in term]


def _cell_names(model: Model, term: tuple[int, ...]) -> list[str]:
    levels = [model.design.shapes[at].names for at in reversed(term)]
    return [":".join(reversed(cell)) for cell in product(*levels)]


def _differences(grid: Grid, term: tuple[int, ...], ordered: bool) -> _Differences:
    """Each later cell of a term less each earlier. Under nesting, some cells do not exist."""
    model, estimation = grid.model, grid.model.estimation
    basis = Basis(estimation, classical(estimation), estimation.reference_df)
    cells, averages = _cell_means(grid, term)
    names = _cell_names(model, term)
    rows = np.full(len(names), -1)
    rows[cells] = np.arange(len(cells))
    if ordered:
        means = np.append(averages[:, :-1] @ estimation.coefficients(aliased=0), np.nan)
        order = np.argsort(means[rows], kind="stable")
        rows, names = rows[order], picked(names, order)
    earlier, later = (rows[each] for each in np.triu_indices(len(rows), 1))
    exists = (earlier >= 0) & (later >= 0)
    found = np.full((2, len(exists)), np.nan)
    found[:, exists] = basis.estimate(Combinations(averages, later[exists], earlier[exists]))[:2]
    estimates = Estimates(found[0], found[1], basis.df)
    family = Family(slice(0, len(exists)), int(np.sum(~np.isnan(estimates.t))))
    adjustment = Adjustment("tukey", [family])
    labels = [f"{second}-{first}" for first, second in combinations(names, 2)]
    return _Differences(labels, estimates, adjustment, adjustment.p_values(estimates.t, basis.df))


def _cell_means(grid: Grid, term: tuple[int, ...]) -> tuple[Integers, Floats]:
    """The cells of a term that the grid has, numbered first factor fastest, and L for each."""
    position = grid.model.terms.intercept + grid.model.terms.terms.index(term)
    wanted = grid.rows_for(grid.with_parents(sorted(grid.terms[position])))
    frame = grid.evaluated([wanted]).frame
    cells = np.ravel_multi_index(
        [frame.factor(at).codes for at in term], _shape(grid.model, term), order="F"
    )
    return np.asarray(cells), grid.averages(wanted)
