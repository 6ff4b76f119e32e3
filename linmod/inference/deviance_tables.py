"""A generalized linear model's analysis of deviance: of one fit's terms, or between fits."""

from collections.abc import Sequence

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.inference.anova_tables import (
    AnovaTable,
    anova_table,
    differences,
    explained_by,
    nested_table,
    nested_test,
)
from linmod.inference.estimates import chisq_p_values, f_test
from linmod.inference.squares import containing_columns, sum_recoding
from linmod.models import Generalized
from linmod.report import Column, Role, TestTable

_TITLE = "Analysis of Deviance Table"


def deviance_table(model: Generalized, kind: int, test: str | None) -> AnovaTable:
    return _sequential(model, test) if kind == 1 else _adjusted(model, kind, test == "F")


def _sequential(model: Generalized, test: str | None) -> AnovaTable:
    width = len(model.design.names)
    scores = model.scores([range(columns.stop, width) for columns in model.design.term_columns])
    size, family = model.estimation.tally.observations, model.family
    df = np.array([model.df_null, *(size - each.rank for each in scores)], dtype=float)
    deviance = np.array([model.history.null_deviance, *(each.deviance for each in scores)])
    columns = _columns(model, df, deviance, np.maximum(explained_by(df, deviance), 0), test)
    heading = (
        f"{_TITLE}\n\nModel: {family.name}, link: {family.link.name}\n\n"
        f"Response: {model.terms.names[0]}\n\nTerms added sequentially (first to last)\n\n"
    )
    columns = [*columns[2:4], *columns[:2], *columns[4:]]
    # Nothing is compared in the first row, nor tested in a row of no degrees of freedom.
    tested = np.zeros((len(df), len(columns)), dtype=bool)
    tested[:, 3], tested[1:, 1] = True, True
    tested[:, 4:] = (differences(df) > 0)[:, None]
    return AnovaTable(anova_table(["NULL", *model.terms.labels], columns, tested), heading)


def nested_deviance(models: Sequence[Generalized], test: str | None) -> AnovaTable:
    for other in models[1:]:
        if type(other.family) is not type(models[0].family):
            raise LinmodError(
                f"The {models[0].family.name} and {other.family.name} families measure deviance "
                "in different units. Compare their likelihoods, with aic(a, b)."
            )
    df, deviance = np.array([(x.estimation.df_residual, x.estimation.deviance) for x in models]).T
    largest = models[int(df.argmin())]
    return nested_table(
        _TITLE, models, _columns(largest, df, deviance, explained_by(df, deviance), test)
    )


def _columns(
    largest: Generalized, df: Floats, deviance: Floats, explained: Floats, test: str | None
) -> list[Column]:
    estimation, gained = largest.estimation, differences(df)
    usual = "Chisq" if largest.family.known_dispersion else "F"
    test = test or ("none" if np.isnan(estimation.dispersion) else usual)
    return [
        Column("Resid. Df", df, Role.RESIDUAL_DF),
        Column("Resid. Dev", deviance),
        Column("Df", gained, Role.DF),
        Column("Deviance", explained),
        *nested_test(test, explained, gained, estimation.dispersion, estimation.reference_df),
    ]


def _adjusted(model: Generalized, kind: int, by_f: bool) -> AnovaTable:
    """Each term's likelihood-ratio test, against a refit without it."""
    design, estimation = model.design, model.estimation
    above: Sequence[Sequence[int]] = containing_columns(design)
    if kind == 3:
        design, above = design.sum_coded(), [()] * len(above)
        sum_recoding(model.design, design)
    every = set(range(len(design.names)))
    larger = [sorted(every.difference(columns)) for columns in above]
    smaller = [
        [at for at in kept if at not in own]
        for kept, own in zip(larger, design.term_columns, strict=True)
    ]
    scores = model.scores_within(model.scoring.with_design(design), [*larger, *smaller])
    ranks, deviances, _ = np.reshape(scores, (2, -1, 3)).transpose(2, 0, 1)
    df = ranks[0] - ranks[1]
    explained = np.where(df > 0, np.maximum(deviances[1] - deviances[0], 0), np.nan)
    heading = f"{_TITLE} (Type {'I' * kind} tests)\n\nResponse: {model.terms.names[0]}"
    if by_f:
        heading += "\nError estimate based on Pearson residuals \n"
        return AnovaTable(_pearson_f(model, explained, df), heading)
    statistics = explained / estimation.dispersion
    p_values = chisq_p_values(statistics, df, "Pr(>Chisq)")
    columns = [Column("LR Chisq", statistics), Column("Df", df, Role.DF), p_values]
    return AnovaTable(anova_table(model.terms.labels, columns, df > 0), heading)


def _pearson_f(model: Generalized, explained: Floats, df: Floats) -> TestTable:
    residual_df = model.estimation.df_residual
    pearson = sum(model.collect(lambda rows: float(np.square(rows.pearson_residuals).sum())))
    with np.errstate(all="ignore"):
        ratios = np.append(explained / df * (residual_df or np.nan) / pearson, np.nan)
    df = np.append(df, residual_df)
    columns = [
        Column("Sum Sq", np.append(explained, pearson), Role.SUM_OF_SQUARES),
        Column("Df", df, Role.DF),
        *f_test(ratios, df, residual_df),
    ]
    return anova_table([*model.terms.labels, "Residuals"], columns, [*(df[:-1] > 0), False])
