"""`anova` and `Anova`, for each kind of model."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, cast, get_args

from linmod.errors import LinmodError, check_choice, matched
from linmod.inference.anova_tables import AnovaTable
from linmod.inference.deviance_tables import deviance_table, nested_deviance
from linmod.inference.manova import MultivariateTest, manova
from linmod.inference.variance import nested_variance, variance_table
from linmod.models import (
    Fit,
    Generalized,
    Linear,
    Model,
    Multivariate,
    any_model,
    check_comparable,
    linear_model,
    model_of,
    no_meaning,
)

TypeOfTest: TypeAlias = Literal[1, 2, 3, "I", "II", "III"]
Test: TypeAlias = Literal["F", "Chisq", "LRT", "none", MultivariateTest]

_TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3, "1": 1, "2": 2, "3": 3}


def anova(fit: Fit, *others: Fit, type: TypeOfTest = 1, test: Test | None = None) -> AnovaTable:
    """Analysis of variance or deviance, as R's ``anova``, or for types 2 and 3 as car's ``Anova``.

    Parameters
    ----------
    fit : fit
    *others : fit
        Fits of the same response on the same rows, each compared with the one before.
    type : {1, 2, 3, "I", "II", "III"}
        Type 1 adds the terms in the formula's order. Type 2 tests each after all that don't
        contain it. Type 3 tests each after all the others, with sum-to-zero coding whatever
        the fit's contrasts. With empty cells, ``Df`` counts only what the data can test.
    test : {"F", "Chisq", "LRT", "none"}, optional
        The default is "F", or "Chisq" for a glm whose dispersion is known and for a glm's
        types 2 and 3. "LRT" is "Chisq". The terms of one linear model have only the F test.
        Several responses have "Pillai" (the default), "Wilks", "Hotelling-Lawley" and "Roy".

    Returns
    -------
    AnovaTable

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
    check_choice("type", type, _TYPES)
    test = matched("test", test, (None, *get_args(Test)))
    if others and _TYPES[type] != 1:
        raise LinmodError(f"type={type} tests the terms of one fit. To compare fits, omit it.")
    models = [any_model(each) for each in (fit, *others)]
    if isinstance(models[0], Multivariate) or test in get_args(MultivariateTest):
        return manova(models, _TYPES[type], test)
    if others:
        return _nested([model_of(each) for each in (fit, *others)], test)
    model = model_of(fit)
    if isinstance(model, Generalized):
        return deviance_table(model, _TYPES[type], test)
    if test not in (None, "F"):
        raise LinmodError(f'The terms of a linear model have F tests: omit test="{test}".')
    return variance_table(linear_model(fit, "anova"), _TYPES[type])


def _nested(models: Sequence[Model], test: str | None) -> AnovaTable:
    first = models[0]
    for other in models[1:]:
        if other.kind != first.kind:
            raise LinmodError(f"anova cannot compare a {first.kind} with a {other.kind}.")
        check_comparable(first, other)
    if isinstance(first, Generalized):
        return nested_deviance(cast(list[Generalized], models), test)
    if not isinstance(first, Linear):
        raise no_meaning("anova", first)
    return nested_variance(cast(list[Linear], models), test or "F")


def Anova(
    fit: Fit,
    *,
    type: TypeOfTest = 2,
    test_statistic: Literal["F", "LR", MultivariateTest] | None = None,
) -> AnovaTable:
    """Test each term after the others, as car's ``Anova``. It is `anova` with type 2 by default.

    Parameters
    ----------
    fit : fit
    type : {2, 3, "II", "III"}
        As in `anova`. Type 3 uses sum-to-zero coding whatever the fit's contrasts.
    test_statistic : {"F", "LR"}, optional
        For a glm, the likelihood ratio by default, or F on Pearson's estimate of the dispersion.
        For several responses, as `test` in `anova`.

    Returns
    -------
    AnovaTable

    Examples
    --------
    >>> Anova(lm("mpg ~ wt + factor(cyl)", mtcars)).table["Pr(>F)"].round(4).tolist()
    [0.0002, 0.0028, nan]
    """
    chosen = matched(
        "test_statistic", test_statistic, (None, "F", "LR", *get_args(MultivariateTest))
    )
    return anova(fit, type=type, test="LRT" if chosen == "LR" else cast(Test | None, chosen))
