"""What to type in place of a name from R, statsmodels, scikit-learn or another kind of result."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NoReturn

from linmod.errors import LinmodError, did_you_mean

_SUMMARY = "summary(fit).coefficients"
_INSTEAD = {
    "params": "fit.coefficients",
    "coef": "fit.coefficients",
    "coefs": "fit.coefficients",
    "intercept": 'fit.coefficients["(Intercept)"]',
    "bse": f'{_SUMMARY}["Std. Error"]',
    "se": f'{_SUMMARY}["Std. Error"]',
    "stderrors": f'{_SUMMARY}["Std. Error"]',
    "tvalues": 'tidy(fit)["statistic"]',
    "pvalues": 'tidy(fit)["p.value"]',
    "pvalue": 'tidy(fit)["p.value"]',
    "table": _SUMMARY,
    "rsquared": "summary(fit).r_squared",
    "r2": "summary(fit).r_squared",
    "score": "summary(fit).r_squared",
    "rsquaredadj": "summary(fit).adj_r_squared",
    "adjrsquared": "summary(fit).adj_r_squared",
    "fvalue": "summary(fit).fstatistic.value",
    "fstatistic": "summary(fit).fstatistic",
    "fpvalue": "summary(fit).fstatistic.p_value",
    "fittedvalues": "fit.fitted_values",
    "residuals": "fit.residuals",
    "dfresid": "fit.df_residual",
    "dfmodel": "fit.rank",
    "confint": "confint(fit)",
    "covparams": "vcov(fit)",
    "llf": "log_lik(fit)",
    "aic": "aic(fit)",
    "ssr": "deviance(fit)",
    "rss": "deviance(fit)",
    "scale": "sigma(fit) ** 2",
    "mseresid": "sigma(fit) ** 2",
    "dispersion": "summary(fit).dispersion, for a glm",
    "getinfluence": "influence_measures(fit)",
    "getprediction": 'predict(fit, newdata, interval="confidence")',
    "getrobustcovresults": 'coeftest(fit, vcov="HC3")',
    "ftest": 'linear_hypothesis(fit, "x = 0")',
    "ttest": 'linear_hypothesis(fit, "x = 0")',
    "terms": "fit.formula, or fit.assign",
    "qr": "model_matrix(fit), or summary(fit).cov_unscaled",
    "fit": "the result of lm() itself, which is already fitted",
    "x": "model_matrix(fit)",
    "y": "the first column of model_frame(fit)",
    "converged": "fit.iter: a glm that does not converge is an error",
}
_FOR_FUNCTIONS = {
    "abline": "plot_fit(fit)",
    "boot": "bootstrap(fit)",
    "contrasts": "fit.contrasts",
    "cvglm": "cross_validate(fit, folds=10)",
    "durbinwatsontest": "dwtest(fit)",
    "effects": "fit.effects",
    "influence": "influence_measures(fit)",
    "lminfluence": "influence_measures(fit)",
    "lmrobust": 'summary(lm(formula, data), vcov="HC2")',
    "lrtest": 'anova(small, big, test="LRT")',
    "manova": 'anova(lm("cbind(y, z) ~ g", data), test="Pillai")',
    "modeltables": 'emmeans(fit, "~ g")',
    "ncvtest": "bptest(fit, studentize=False), which tests against all the predictors",
    "neweywest": 'vcov(fit, type="HAC")',
    "pairwisettest": 'pairs(emmeans(fit, "~ g"), adjust="holm")',
    "qqnorm": "qq_plot(fit)",
    "readrds": "load_model(path)",
    "saverds": "save_model(fit, path)",
    "stepaic": "step(fit)",
    "vcovcl": 'vcov(fit, cluster="firm")',
    "vcovhc": 'vcov(fit, type="HC3")',
    "waldtest": 'anova(small, big, vcov="HC3")',
    "weights": "fit.weights",
    **dict.fromkeys(["poly", "bs", "ns", "factor", "relevel"], "it inside a formula's string"),
    **dict.fromkeys(["ttest", "cortest", "kruskaltest", "chisqtest"], "scipy.stats"),
    **dict.fromkeys(["lmer", "gls", "gam", "glmnb", "multinom", "rlm"], "statsmodels"),
    **dict.fromkeys(["glmnet", "lmridge"], "scikit-learn"),
    "nls": "scipy.optimize.curve_fit",
}
_FOR_NON_FITS = {
    "DataFrame": "Fit a model to it first, or describe it with data.describe().",
    "Series": "For one variable there are favstats and shapiro_test.",
    "Subsets": "Take one with .best(), or with .best(3) for a given size.",
    "list": "Give fits one after another, as in anova(*fits).",
    "int": "Give options by name, as in cross_validate(fit, folds=10).",
    "str": "Fit the formula first, as in lm(formula, data).",
}


class HintsAtNames:
    """An attribute that does not exist names the one that was meant."""

    __slots__ = ()
    _instead: ClassVar[Mapping[str, str]] = _INSTEAD

    if not TYPE_CHECKING:  # Or a type checker would let any name pass.

        def __getattr__(self, name: str) -> NoReturn:
            hint = "" if name.startswith("_") else _hint(name, dir(self), self._instead, ".")
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}. {hint}".strip())


def no_such_function(name: str) -> NoReturn:
    """The package's own `__getattr__`, which answers R's spelling of a function with linmod's."""
    known = [] if name.startswith("_") else vars(sys.modules["linmod"]).get("__all__", [])
    hint = _hint(name, known, _FOR_FUNCTIONS, "linmod.") if known else ""
    raise AttributeError(f"linmod has no attribute {name!r}. {hint}".strip())


def not_a_fit(given: object) -> LinmodError:
    kind = type(given).__name__
    article, hint = "an" if kind[0] in "AEIOaeio" else "a", _FOR_NON_FITS.get(kind, "")
    return LinmodError(f"A fit from lm() is needed, not {article} {kind}. {hint}".strip())


def _hint(name: str, known: list[str], instead: Mapping[str, str], owner: str) -> str:
    plain = name.lower().replace("_", "").replace(".", "")
    # Of `Summary` and `summary`, the function sorts last, and is the one kept.
    own = {
        each.replace("_", "").lower(): each for each in sorted(known) if not each.startswith("_")
    }
    if plain in own:
        return f"Use {owner}{own[plain]}."
    return f"Use {instead[plain]}." if plain in instead else did_you_mean(name, own.values())
