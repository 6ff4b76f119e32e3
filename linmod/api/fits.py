"""The class of each kind of fit, with the verbs as its methods."""

from linmod.describe import hat_matrix, sse
from linmod.diagnostics import (
    boxcox,
    bptest,
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    dwtest,
    hatvalues,
    influence_measures,
    levene_test,
    outlier_test,
    resettest,
    rstandard,
    rstudent,
    vif,
)
from linmod.inference import (
    Anova,
    aic,
    alias,
    anova,
    bic,
    coef,
    coeftest,
    confint,
    delta_method,
    deviance,
    extract_aic,
    fitted,
    fixef,
    linear_hypothesis,
    log_lik,
    model_frame,
    model_matrix,
    nobs,
    predict,
    residuals,
    sigma,
    summary,
    vcov,
)
from linmod.means import avg_slopes, emmeans, emtrends, tukey_hsd
from linmod.models import AbsorbedFit, AovFit, Fit, GeneralizedFit, StratifiedFit
from linmod.plots import (
    av_plots,
    cr_plots,
    influence_plot,
    plot,
    plot_fit,
    plot_sse,
    qq_plot,
    residual_plots,
    termplot,
)
from linmod.sampling import bootstrap, simulate
from linmod.selection import add1, cross_validate, drop1, step, update
from linmod.tidiers import augment, glance, tidy


class _Verbs(Fit):
    """Each function of a fit, as a method. One that has no meaning for a kind of fit says so."""

    coef = coef
    fitted = fitted
    resid = residuals
    alias = alias
    sigma = sigma
    nobs = nobs
    deviance = deviance
    model_frame = model_frame
    model_matrix = model_matrix
    vcov = vcov
    summary = summary

    confint = confint
    predict = predict

    anova = anova
    Anova = Anova
    log_lik = log_lik
    aic = aic
    bic = bic
    extract_aic = extract_aic
    update = update
    drop1 = drop1
    add1 = add1
    step = step
    cross_validate = cross_validate

    tidy = tidy
    glance = glance
    augment = augment

    hatvalues = hatvalues
    rstandard = rstandard
    rstudent = rstudent
    cooks_distance = cooks_distance
    dffits = dffits
    dfbeta = dfbeta
    dfbetas = dfbetas
    covratio = covratio
    influence_measures = influence_measures
    outlier_test = outlier_test
    hat_matrix = hat_matrix
    sse = sse
    simulate = simulate
    bootstrap = bootstrap
    plot = plot
    plot_fit = plot_fit
    plot_sse = plot_sse
    av_plots = av_plots
    termplot = termplot
    cr_plots = cr_plots
    residual_plots = residual_plots
    qq_plot = qq_plot
    influence_plot = influence_plot
    emmeans = emmeans
    emtrends = emtrends
    tukey_hsd = tukey_hsd
    coeftest = coeftest
    linear_hypothesis = linear_hypothesis
    vif = vif
    boxcox = boxcox
    bptest = bptest
    dwtest = dwtest
    levene_test = levene_test
    resettest = resettest
    delta_method = delta_method
    avg_slopes = avg_slopes


class LinearModel(_Verbs):
    """A fitted linear model, as `lm` returns it. It never changes.

    Each function of a fit is also a method: ``fit.summary()`` is ``summary(fit)``.
    """


class GeneralizedLinearModel(_Verbs, GeneralizedFit):
    """A fitted generalized linear model, as `glm` returns it. It never changes.

    It has the attributes and methods of a `LinearModel`, and those below.
    """


class AnovaModel(_Verbs, AovFit):
    """A fitted analysis of variance, as `aov` returns it. It never changes.

    It has the attributes and methods of a `LinearModel`, but prints and summarises by term.
    """


class StratifiedModel(AnovaModel, StratifiedFit):
    """An analysis of variance with error strata, as `aov` returns it for `Error()`.

    It has `summary`, `tidy`, `emmeans`, `emtrends` and `update`. What needs one error is refused.
    """


class FixedEffectsModel(_Verbs, AbsorbedFit):
    """A fitted linear model with absorbed effects, as `feols` returns it. It never changes.

    It has the attributes and methods of a `LinearModel`, and those below. Its coefficients and
    its `rank` are those of the slopes alone.
    """

    fixef = fixef
