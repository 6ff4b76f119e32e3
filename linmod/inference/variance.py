"""Analysis of variance: of one fit's terms, or between fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.errors import LinmodError, check_choice, warn
from linmod.inference.estimates import f_test
from linmod.inference.squares import type_one, type_three, type_two
from linmod.language import deparse
from linmod.models import Fit, Linear, check_comparable, linear_model
from linmod.report import Column, Role, TableReport, TestTable


@dataclass(frozen=True, eq=False, repr=False)
class Anova(TableReport):
    """An analysis-of-variance table. Its numbers are in ``.table``."""

    # The formulas, where the rows are models.
    _models: tuple[str, ...] = ()

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = super()._tidy(level)
        return table.assign(term=self._models) if self._models else table


def anova_table(
    rows: Sequence[str] | pd.Index, columns: list[Column], tested: ArrayLike = False
) -> TestTable:
    """As R prints one. A missing number is blank, but NaN in a row that was `tested`."""
    shape = len(rows), len(columns)
    return TestTable(rows, columns, 5, np.broadcast_to(np.reshape(tested, (-1, 1)), shape))


def anova(fit: Fit, *others: Fit, type: Literal[1, 2, 3] = 1) -> Anova:
    """Analysis of variance, as R's ``anova.lm``, or for types 2 and 3 as car's ``Anova``.

    Parameters
    ----------
    fit : LinearModel
    *others : LinearModel
        Fits of the same response on the same rows, each compared with the one before.
    type : {1, 2, 3}
        Type 1 adds the terms in the formula's order. Type 2 tests each after all that don't
        contain it. Type 3 tests each after all the others, with sum-to-zero coding whatever
        the fit's contrasts. With empty cells, ``Df`` counts only what the data can test.

    Returns
    -------
    Anova

    Examples
    --------
    >>> anova(lm("weight ~ group", plant_growth))
    Analysis of Variance Table
    <BLANKLINE>
    Response: weight
              Df  Sum Sq Mean Sq F value  Pr(>F)
    group      2  3.7663  1.8832  4.8461 0.01591 *
    Residuals 27 10.4921  0.3886
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    >>> anova(lm("mpg ~ wt * factor(am)", mtcars), type=2).table.round(3)
                    Sum Sq    Df  F value  Pr(>F)
    wt             442.577   1.0   65.913   0.000
    factor(am)       0.002   1.0    0.000   0.986
    wt:factor(am)   90.312   1.0   13.450   0.001
    Residuals      188.008  28.0      NaN     NaN
    """
    models = [linear_model(each, "anova") for each in (fit, *others)]
    check_choice("type", type, (1, 2, 3))
    if others:
        if type != 1:
            raise LinmodError(f"type={type} tests the terms of one fit. To compare fits, omit it.")
        return _compare(models)
    if models[0].solution.is_nearly_exact:
        warn("ANOVA F-tests on an essentially perfect fit are unreliable")
    return _sequential(models[0]) if type == 1 else _adjusted(models[0], type)


def _sequential(model: Linear) -> Anova:
    terms = {label: each for label, each in type_one(model).items() if each.df}
    residual_df = model.estimation.df_residual
    sums, dfs = np.array([*terms.values(), (model.solution.rss, residual_df)]).T
    with np.errstate(all="ignore"):
        means = sums / dfs
        ratios = np.append(means[:-1] / means[-1], np.nan)
    columns = [
        Column("Df", dfs, Role.DF),
        Column("Sum Sq", sums, Role.SUM_OF_SQUARES),
        Column("Mean Sq", means, Role.MEAN_SQUARE),
        *f_test(ratios, dfs, residual_df),
    ]
    as_nan = np.ones((len(dfs), 5), dtype=bool)
    as_nan[-1, 3:] = False
    table = TestTable([*terms, "Residuals"], columns, 5, as_nan)
    return Anova(table, f"Analysis of Variance Table\n\nResponse: {model.terms.names[0]}")


def _adjusted(model: Linear, kind: int) -> Anova:
    if kind == 2 and model.terms.intercept and not model.terms.terms:
        warn("The model has only an intercept, so this is its Type III test.")
        kind = 3
    terms, estimation = type_two(model) if kind == 2 else type_three(model), model.estimation
    sums, dfs = np.array([*terms.values(), (estimation.deviance, estimation.df_residual)]).T
    sums[:-1][dfs[:-1] == 0] = np.nan
    with np.errstate(all="ignore"):
        ratios = np.append(sums[:-1] / dfs[:-1] / estimation.dispersion, np.nan)
    columns = [
        Column("Sum Sq", sums, Role.SUM_OF_SQUARES),
        Column("Df", dfs, Role.DF),
        *f_test(ratios, dfs, estimation.df_residual),
    ]
    heading = f"Anova Table (Type {'I' * kind} tests)\n\nResponse: {model.terms.names[0]}"
    note = "Note: the model has aliased coefficients, and Df counts only what can be tested."
    table = anova_table([*terms, "Residuals"], columns)
    return Anova(table, heading, note if estimation.aliased.any() else "")


def comparison_columns(df: Floats, rss: Floats, gained: Floats, explained: Floats) -> list[Column]:
    """The first columns of a table of nested linear models."""
    return [
        Column("Res.Df", df, Role.RESIDUAL_DF),
        Column("RSS", rss, Role.RSS),
        Column("Df", gained + 0, Role.DF),
        Column("Sum of Sq", explained + 0, Role.SUM_OF_SQUARES),
    ]


def _compare(models: Sequence[Linear]) -> Anova:
    for other in models[1:]:
        check_comparable(models[0], other)
    df, rss = np.array([(x.estimation.df_residual, x.estimation.deviance) for x in models]).T
    gained, explained = -np.diff(df, prepend=np.nan), -np.diff(rss, prepend=np.nan)
    largest = models[int(df.argmin())].estimation
    with np.errstate(all="ignore"):
        ratios = explained / gained / largest.dispersion
    ratios[(gained == 0) | (ratios < 0)] = np.nan
    columns = comparison_columns(df, rss, gained, explained)
    columns += f_test(ratios, np.abs(gained), largest.df_residual, "F")
    tested = (np.abs(gained) > 0) & np.isnan(largest.dispersion)
    formulas, width = [model.terms.formula.node for model in models], len(str(len(models)))
    lines = [f"Model {at:{width}}: {deparse(node)}" for at, node in enumerate(formulas, 1)]
    return Anova(
        anova_table(pd.RangeIndex(1, len(models) + 1), columns, tested),
        "\n".join(["Analysis of Variance Table", "", *lines]),
        _models=tuple(node.text for node in formulas),
    )
