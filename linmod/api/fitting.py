"""The functions that fit each kind of model."""

from numpy.typing import ArrayLike

from linmod.api.fits import (
    AnovaModel,
    FixedEffectsModel,
    GeneralizedLinearModel,
    LinearModel,
    StratifiedModel,
)
from linmod.data import Data, RowValues, Variables, caller_scope, name_of
from linmod.formula import DEFAULT_TOL, Arguments, ContrastsFor, NaAction, absorbing, read_arguments
from linmod.inference import under_covariance
from linmod.language import Name, parse_formula
from linmod.models import (
    GLM_TOL,
    CovarianceOptions,
    FamilyName,
    LinkName,
    Stratified,
    VcovType,
    family_call,
    family_named,
    fit_absorbed,
    fit_generalized,
    fit_linear,
    has_error_term,
    read_control,
    read_start,
    without_error_term,
)
from linmod.rows import read_rows


def lm(
    formula: str,
    data: Data | None = None,
    *,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: NaAction = "omit",
    contrasts: ContrastsFor | None = None,
    offset: RowValues | None = None,
    tol: float = DEFAULT_TOL,
    env: Variables | None = None,
) -> LinearModel:
    """Fit a linear model by least squares, as R's ``lm``.

    Parameters
    ----------
    formula : str
        The model in R's formula language, such as ``"y ~ x * g + log(z)"``.
    data : frame or mapping, optional
        A pandas, Polars, Arrow or Dask table, or a mapping of columns. A variable that is
        not in it comes from the caller's scope.
    subset : str or array, optional
        The rows to use: a condition such as ``"x > 0"``, a boolean mask, or row labels.
    weights : str or array, optional
        Weights, inversely proportional to the variances, such as ``"1/x^2"``.
    na_action : {"omit", "exclude", "fail"}
        Rows with missing values are dropped, or refused. With "exclude" they come back
        as NaN in per-row results.
    contrasts : mapping, optional
        For some factors, a family such as ``"contr.sum"``, or a matrix with a row a level.
    offset : str or array, optional
        A known part of the mean, with coefficient 1.
    tol : float
        A column is aliased if the columns before it leave less than this share of its length.
    env : mapping, optional
        Variables and functions to use in place of the caller's scope.

    Returns
    -------
    LinearModel

    Raises
    ------
    LinmodError
        If the formula or the data cannot be used. The message names the cause.

    Examples
    --------
    >>> lm("Height ~ DBH + CrownClosure", tree_heights)
    <BLANKLINE>
    Call:
    lm(formula = Height ~ DBH + CrownClosure, data = tree_heights)
    <BLANKLINE>
    Coefficients:
     (Intercept)           DBH  CrownClosure
         -69.485         3.277        44.229
    """
    written, scope = parse_formula(formula), caller_scope(env)
    arguments = read_arguments(
        scope,
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        contrasts=contrasts,
        na_action=na_action,
        tol=tol,
    )
    rows = read_rows(written, data, arguments, scope)
    arguments.check_contrasts(rows.frame)
    return LinearModel(fit_linear("lm", written, rows))


def aov(
    formula: str,
    data: Data | None = None,
    *,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: NaAction = "omit",
    contrasts: ContrastsFor | None = None,
    offset: RowValues | None = None,
    tol: float = DEFAULT_TOL,
    env: Variables | None = None,
) -> AnovaModel:
    """Fit the analysis of variance of a designed experiment, as R's ``aov``.

    Parameters
    ----------
    formula : str
        As in `lm`. A term such as ``Error(block/plot)`` or ``Error(subject/(a*b))`` names the
        units, and each treatment is then tested against the units that it was applied to.
    data, subset, weights, na_action, contrasts, offset, tol, env
        As in `lm`. With ``Error()`` there are no weights, and the rows must be in memory.

    Returns
    -------
    AnovaModel
        With ``Error()``, a `StratifiedModel`.

    Raises
    ------
    LinmodError
        If a variable in ``Error()`` is not a factor, or the units are unbalanced. The message
        names the missing cells. Treatment groups may have unequal numbers of whole units.

    Examples
    --------
    >>> summary(aov("weight ~ group", plant_growth))
                Df Sum Sq Mean Sq F value Pr(>F)
    group        2  3.766  1.8832   4.846 0.0159 *
    Residuals   27 10.492  0.3886
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    >>> split_plot = aov("Y ~ N * V + Error(B/V)", datasets.load("oats"))
    >>> summary(split_plot)["B:V"].round(3)
                 Df    Sum Sq  Mean Sq  F value  Pr(>F)
    V           2.0  1786.361  893.181    1.485   0.272
    Residuals  10.0  6013.306  601.331      NaN     NaN
    """
    written, scope = parse_formula(formula), caller_scope(env)
    arguments = read_arguments(
        scope,
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        contrasts=contrasts,
        na_action=na_action,
        tol=tol,
    )
    rows = read_rows(without_error_term(written), data, arguments, scope)
    arguments.check_contrasts(rows.frame)
    if has_error_term(written):
        return StratifiedModel(Stratified(written, rows))
    return AnovaModel(fit_linear("aov", written, rows))


def glm(
    formula: str,
    data: Data | None = None,
    *,
    family: FamilyName | None = None,
    link: LinkName | None = None,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: NaAction = "omit",
    contrasts: ContrastsFor | None = None,
    offset: RowValues | None = None,
    tol: float = GLM_TOL,
    start: ArrayLike | None = None,
    epsilon: float = 1e-8,
    maxit: int = 25,
    env: Variables | None = None,
) -> GeneralizedLinearModel:
    """Fit a generalized linear model by iterated weighted least squares, as R's ``glm``.

    Parameters
    ----------
    formula : str
        As in `lm`. A binomial response is 0 or 1, logical, a factor or text whose second level
        is the success, ``cbind(successes, failures)``, or proportions with their trials as
        `weights`.
    data, subset, weights, na_action, contrasts, offset, tol, env
        As in `lm`.
    family : str, optional
        "gaussian" (the default), "binomial", "poisson", "Gamma", "inverse.gaussian",
        "quasibinomial" or "quasipoisson".
    link : str, optional
        "identity", "log", "logit", "probit", "cloglog", "cauchit", "sqrt", "inverse" or "1/mu^2".
        The default is the family's canonical link.
    start : array, optional
        Coefficients to start from. The default is to start from the response itself.
    epsilon, maxit
        The iterations end when the deviance changes by under `epsilon` of itself.

    Returns
    -------
    GeneralizedLinearModel
        Under separation there is a warning, ``.diverging`` names the coefficients that have no
        finite estimate, and their standard errors are NaN.

    Raises
    ------
    LinmodError
        If the family cannot have the response, or `maxit` iterations do not converge.

    Examples
    --------
    >>> glm("am ~ wt", mtcars, family="binomial")
    <BLANKLINE>
    Call:  glm(formula = am ~ wt, family = binomial, data = mtcars)
    <BLANKLINE>
    Coefficients:
    (Intercept)           wt
         12.040       -4.024
    <BLANKLINE>
    Degrees of Freedom: 31 Total (i.e. Null);  30 Residual
    Null Deviance:	    43.23
    Residual Deviance: 19.18 	AIC: 23.18
    """
    written, scope = parse_formula(formula), caller_scope(env)
    chosen, control = family_named(family or "gaussian", link), read_control(epsilon, maxit)
    arguments = read_arguments(
        scope,
        Arguments(tol=GLM_TOL),
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        contrasts=contrasts,
        na_action=na_action,
        tol=tol,
    ).showing(
        family=family_call(chosen, link) if family or link else None,
        start=None if start is None else Name(name_of(start, scope) or "start"),
        **control.shown(),
    )
    rows = read_rows(written, data, arguments, scope)
    arguments.check_contrasts(rows.frame)
    first = read_start(start, rows.design.names)
    return GeneralizedLinearModel(fit_generalized(written, rows, chosen, control, first))


def feols(
    formula: str,
    data: Data | None = None,
    *,
    vcov: VcovType | None = None,
    cluster: str | None = None,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: NaAction = "omit",
    contrasts: ContrastsFor | None = None,
    offset: RowValues | None = None,
    tol: float = DEFAULT_TOL,
    env: Variables | None = None,
) -> FixedEffectsModel:
    """Fit a linear model with fixed effects that get no columns, as fixest's ``feols``.

    Parameters
    ----------
    formula : str
        As in `lm`, then a bar and the factors to absorb, as in ``"y ~ x | firm + region^year"``.
        Each distinct value of a column or expression is a level, whatever its type. ``a^b`` has
        a level for each combination.
    vcov, cluster : str, optional
        The covariance that the fit's verbs use unless they are given another, as in `summary`.
        The default is the classical one.
    data, subset, weights, na_action, contrasts, offset, tol, env
        As in `lm`.

    Returns
    -------
    FixedEffectsModel
        The slopes and their classical standard errors are those of `lm` with the factors as
        terms. A regressor that the effects explain is aliased. As in fixest, rows of weight
        zero are dropped, and so are singletons: rows that are alone at some level.

    Raises
    ------
    LinmodError
        If the formula or the data cannot be used, or the effects do not converge.

    Examples
    --------
    >>> feols("mpg ~ wt + hp | cyl + am", mtcars)
    <BLANKLINE>
    Call:
    feols(formula = mpg ~ wt + hp | cyl + am, data = mtcars)
    <BLANKLINE>
    Coefficients:
          wt        hp
    -2.49683  -0.03211
    <BLANKLINE>
    Fixed effects: cyl: 3,  am: 2
    """
    written, scope = absorbing(parse_formula(formula)), caller_scope(env)
    arguments = read_arguments(
        scope,
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        contrasts=contrasts,
        na_action=na_action,
        tol=tol,
    )
    rows = read_rows(written, data, arguments, scope)
    arguments.check_contrasts(rows.frame)
    fit = FixedEffectsModel(fit_absorbed(written, rows))
    return under_covariance(fit, CovarianceOptions(vcov, cluster))
