"""Tukey's honest significant differences, as R's ``TukeyHSD``."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import prod
from typing import Self

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.errors import LinmodError, check_level, did_you_mean
from linmod.inference.covariance import covariance
from linmod.inference.estimates import Estimates
from linmod.means.adjust import Adjustment, Family
from linmod.means.contrasts import check_pairs, differences
from linmod.means.grid import Grid, factor_grid
from linmod.model.fit import Fit, check_fit
from linmod.text.layout import numeric_matrix
from linmod.text.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class TukeyHSD(Report):
    """A table of differences for each term: ``result["g"]``. ``.table`` stacks them all."""

    tables: Mapping[str, pd.DataFrame]
    level: float
    call: str
    df: int
    adjustments: Mapping[str, Adjustment]

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat(self.tables, names=["term", "contrast"])

    def __getitem__(self, term: str) -> pd.DataFrame:
        _check_term(term, list(self.tables))
        return self.tables[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __repr__(self) -> str:
        parts = [
            f"${term if term.replace('.', '_').isidentifier() else f'`{term}`'}\n"
            + numeric_matrix(table.round({"p adj": 7}))
            for term, table in self.tables.items()
        ]
        return "\n\n".join([self._heading(), *parts])

    def _heading(self) -> str:
        return (
            "  Tukey multiple comparisons of means\n"
            f"    {100 * self.level:g}% family-wise confidence level\n\nFit: {self.call}"
        )

    def _sections(self) -> list[str | pd.DataFrame]:
        return [self._heading(), *(part for pair in self.tables.items() for part in pair)]

    def _confint(self, level: float | None) -> Self:
        if level is None or level == self.level:
            return self
        check_level(level)
        tables = {term: self._at_level(term, level) for term in self.tables}
        return replace(self, tables=tables, level=level)

    def _at_level(self, term: str, level: float) -> pd.DataFrame:
        table, adjustment = self.tables[term], self.adjustments[term]
        old, new = (adjustment.critical_values(each, self.df) for each in (self.level, level))
        margins = (table["upr"] - table["diff"]) * new / old
        return table.assign(lwr=table["diff"] - margins, upr=table["diff"] + margins)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        names = ["estimate", "conf.low", "conf.high", "adj.p.value"]
        table = self._confint(level).table.set_axis(names, axis=1)
        table.insert(0, "null.value", 0.0)
        return table.reset_index()


def tukey_hsd(
    fit: Fit, which: str | Sequence[str] | None = None, *, level: float = 0.95
) -> TukeyHSD:
    """Tukey's comparisons of each factor's levels, as R's ``TukeyHSD(aov(fit))``.

    The differences are those of the marginal means, as in `emmeans`, so they are adjusted for
    the other terms. In a balanced design they are R's. One that is not estimable is NaN.

    Parameters
    ----------
    fit : LinearModel
    which : str or list of str, optional
        The terms to compare. The default is all that hold only factors.
    level : float
        The family-wise confidence level.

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
    _ = check_fit(fit).solution
    check_level(level)
    terms = {
        label: term
        for label, term in zip(fit.terms.labels, fit.terms.terms, strict=True)
        if all(fit.design.shapes[at].is_factor for at in term)
    }
    if not terms:
        raise LinmodError("The model has no factor to compare. If g holds codes, write factor(g).")
    given = () if which is None else np.asarray(which, dtype=object).ravel().tolist()
    chosen = list(given or terms)
    for label in chosen:
        _check_term(label, list(terms))
    sizes = [prod(_shape(fit, terms[label])) for label in chosen]
    check_pairs(sizes, "Pick terms with which=, or levels with pairs(emmeans(..., at=)).")
    grid, tables, adjustments = factor_grid(fit), {}, {}
    for label in chosen:
        found = _differences(grid, terms[label])
        family = Family(slice(0, len(found.value)), int(np.sum(~np.isnan(found.t))), 0)
        adjustments[label] = adjustment = Adjustment("tukey", [family])
        tables[label] = _table(found, adjustment, level, _pair_names(fit, terms[label]))
    return TukeyHSD(tables, level, fit.call, fit.df_residual, adjustments)


def _check_term(term: str, known: list[str]) -> None:
    if term not in known:
        raise LinmodError(f"{term!r} is not a term made of factors. {did_you_mean(term, known)}")


def _shape(fit: Fit, term: tuple[int, ...]) -> list[int]:
    return [len(fit.design.shapes[at].names) for at in term]


def _pair_names(fit: Fit, term: tuple[int, ...]) -> list[str]:
    levels = [fit.design.shapes[at].names for at in reversed(term)]
    names = [":".join(reversed(cell)) for cell in product(*levels)]
    return [f"{later}-{earlier}" for earlier, later in combinations(names, 2)]


def _differences(grid: Grid, term: tuple[int, ...]) -> Estimates:
    """Each later cell of a term less each earlier. Under nesting, some cells do not exist."""
    fit = grid.fit
    cells, averages = _cell_means(grid, term)
    rows = np.full(prod(_shape(fit, term)), -1)
    rows[cells] = np.arange(len(cells))
    earlier, later = (rows[each] for each in np.triu_indices(len(rows), 1))
    exists = (earlier >= 0) & (later >= 0)
    found = np.full((2, len(exists)), np.nan)
    found[:, exists] = differences(fit, averages, covariance(fit), later[exists], earlier[exists])[
        :2
    ]
    return Estimates(found[0], found[1], fit.df_residual)


def _cell_means(grid: Grid, term: tuple[int, ...]) -> tuple[Integers, Floats]:
    """The cells of a term that the grid has, numbered first factor fastest, and L for each."""
    position = grid.fit.terms.intercept + grid.fit.terms.terms.index(term)
    wanted = grid.rows_for(grid.with_parents(sorted(grid.terms[position])))
    values = grid.evaluated([wanted]).frame.values
    cells = np.ravel_multi_index(
        [values[at].codes for at in term], _shape(grid.fit, term), order="F"
    )
    return np.asarray(cells), grid.averages(wanted)


def _table(
    found: Estimates, adjustment: Adjustment, level: float, names: list[str]
) -> pd.DataFrame:
    value, error, df = found
    margins = error * adjustment.critical_values(level, df)
    columns = [value, value - margins, value + margins, adjustment.p_values(found.t, df)]
    return pd.DataFrame(np.array(columns).T, names, ["diff", "lwr", "upr", "p adj"])
