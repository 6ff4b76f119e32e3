"""A linear model's analysis of variance: of one fit's terms, or between fits."""

from collections.abc import Sequence

import numpy as np

from linmod.arrays import Floats
from linmod.errors import warn
from linmod.inference.anova_tables import (
    AnovaTable,
    anova_table,
    differences,
    explained_by,
    nested_table,
    nested_test,
)
from linmod.inference.estimates import f_test
from linmod.inference.squares import type_one, type_three, type_two
from linmod.models import Linear, Model
from linmod.report import Column, Role, TestTable


def variance_table(model: Linear, kind: int) -> AnovaTable:
    if model.solution.is_nearly_exact:
        warn("ANOVA F-tests on an essentially perfect fit are unreliable")
    return _sequential(model) if kind == 1 else _adjusted(model, kind)


def _sequential(model: Linear) -> AnovaTable:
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
    return AnovaTable(table, f"Analysis of Variance Table\n\nResponse: {model.terms.names[0]}")


def _adjusted(model: Linear, kind: int) -> AnovaTable:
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
    return AnovaTable(table, heading, note if estimation.aliased.any() else "")


def comparison_columns(df: Floats, rss: Floats, gained: Floats, explained: Floats) -> list[Column]:
    """The first columns of a table of nested linear models."""
    return [
        Column("Res.Df", df, Role.RESIDUAL_DF),
        Column("RSS", rss, Role.RSS),
        Column("Df", gained + 0, Role.DF),
        Column("Sum of Sq", explained + 0, Role.SUM_OF_SQUARES),
    ]


def nested_variance(models: Sequence[Model], test: str) -> AnovaTable:
    df, rss = np.array([(x.estimation.df_residual, x.estimation.deviance) for x in models]).T
    gained, explained = differences(df), explained_by(df, rss)
    largest = models[int(df.argmin())].estimation
    columns = comparison_columns(df, rss, gained, explained)
    columns += nested_test(test, explained, gained, largest.dispersion, largest.df_residual)
    tested = (np.abs(gained) > 0) & (not largest.dispersion > 0) & ~(explained * gained < 0)
    return nested_table("Analysis of Variance Table", models, columns, tested)
