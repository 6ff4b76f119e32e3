"""`anova` and `Anova`, for each kind of model."""

from collections.abc import Sequence
from typing import Literal, cast, get_args

from linmod.errors import LinmodError, check_choice, matched
from linmod.inference.anova_tables import AnovaTable
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.deviance_tables import deviance_table, nested_deviance
from linmod.inference.manova import MultivariateTest, manova
from linmod.inference.variance import nested_variance, variance_table
from linmod.inference.wald_tables import nested_wald, usual_test, wald_table
from linmod.models import (
    Absorbed,
    Clusters,
    CovarianceOptions,
    Fit,
    Generalized,
    Linear,
    Multivariate,
    VcovOption,
    any_model,
    check_comparable,
    linear_model,
    model_of,
    no_meaning,
    refuse_absorbed,
)

type TypeOfTest = Literal[1, 2, 3, "I", "II", "III"]
Test = Literal["F", "Chisq", "LRT", "none", MultivariateTest]

_TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3, "1": 1, "2": 2, "3": 3}


def anova(
    fit: Fit,
    *others: Fit,
    type: TypeOfTest = 1,
    test: Test | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> AnovaTable:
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
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`. The tests are then Wald's,
        of type 2 or 3, or between fits as by lmtest's ``waldtest``.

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
    options = CovarianceOptions(vcov, cluster, df, lag)
    if others and _TYPES[type] != 1:
        raise LinmodError(f"type={type} tests the terms of one fit. To compare fits, omit it.")
    models = [any_model(each) for each in (fit, *others)]
    is_multivariate = isinstance(models[0], Multivariate) or test in get_args(MultivariateTest)
    if is_multivariate and not options.is_given:
        return manova(models, _TYPES[type], test)
    if others:
        return _nested([fit, *others], test, options)
    model = model_of(fit)
    if options.is_given or model.default_covariance.is_given or isinstance(model, Absorbed):
        return _terms_by_wald(fit, _TYPES[type], test, options)
    if isinstance(model, Generalized):
        return deviance_table(model, _TYPES[type], test)
    if test not in (None, "F"):
        raise LinmodError(f'The terms of a linear model have F tests: omit test="{test}".')
    return variance_table(linear_model(fit, "anova"), _TYPES[type])


def _terms_by_wald(fit: Fit, kind: int, test: str | None, options: CovarianceOptions) -> AnovaTable:
    if kind != 2:
        refuse_absorbed(fit, "anova of one fit, unless it is of type 2,")
    if kind == 1:
        raise LinmodError(
            "Sequential tests need the classical covariance. With another, use type=2, or give "
            "anova two nested fits."
        )
    model, covariance = model_of(fit), read_covariance(fit, *options)
    return wald_table(model, covariance, kind, _wald_test(test or usual_test(model, covariance)))


def _wald_test(test: str) -> str:
    if test not in ("F", "Chisq"):
        raise LinmodError(
            "With vcov=, cluster= or df=, the tests are Wald's, and not likelihood ratios. "
            'Leave out the choice of test, or choose "F".'
        )
    return test


def _nested(fits: Sequence[Fit], test: str | None, options: CovarianceOptions) -> AnovaTable:
    models = list(map(model_of, fits))
    first = models[0]
    for other in models[1:]:
        if other.kind != first.kind:
            raise LinmodError(f"anova cannot compare a {first.kind} with a {other.kind}.")
        check_comparable(first, other)
    if options.is_given or any(model.default_covariance.is_given for model in models):
        return nested_wald(fits, options, _wald_test(test or "F"))
    if isinstance(first, Generalized):
        return nested_deviance(cast(list[Generalized], models), test)
    if not isinstance(first, Linear | Absorbed):
        raise no_meaning("anova", first)
    return nested_variance(models, test or "F")


def Anova(
    fit: Fit,
    *,
    type: TypeOfTest = 2,
    test_statistic: Literal["F", "LR", "Wald", MultivariateTest] | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> AnovaTable:
    """Test each term after the others, as car's ``Anova``. It is `anova` with type 2 by default.

    Parameters
    ----------
    fit : fit
    type : {2, 3, "II", "III"}
        As in `anova`. Type 3 uses sum-to-zero coding whatever the fit's contrasts.
    test_statistic : {"F", "LR", "Wald"}, optional
        For a glm, the likelihood ratio by default, F on Pearson's estimate of the dispersion, or
        Wald's χ². For several responses, as `test` in `anova`.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`. The tests are then Wald's:
        F, or χ² for a glm with neither clusters nor `df`.

    Returns
    -------
    AnovaTable

    Examples
    --------
    >>> Anova(lm("mpg ~ wt + factor(cyl)", mtcars)).table["Pr(>F)"].round(4).tolist()
    [0.0002, 0.0028, nan]
    """
    choices = None, "F", "LR", "Wald", *get_args(MultivariateTest)
    chosen = matched("test_statistic", test_statistic, choices)
    if chosen == "Wald":
        check_choice("type", type, _TYPES)
        return _terms_by_wald(fit, _TYPES[type], None, CovarianceOptions(vcov, cluster, df, lag))
    test = "LRT" if chosen == "LR" else cast(Test | None, chosen)
    return anova(fit, type=type, test=test, vcov=vcov, cluster=cluster, df=df, lag=lag)
