"""What to type in place of a name from statsmodels, scikit-learn or another kind of result."""

from typing import TYPE_CHECKING, NoReturn

from linmod.errors import did_you_mean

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
}


class HintsAtNames:
    """An attribute that does not exist names the one that was meant."""

    __slots__ = ()

    if not TYPE_CHECKING:  # Or a type checker would let any name pass.

        def __getattr__(self, name: str) -> NoReturn:
            hint = "" if name.startswith("_") else _hint(name, dir(self))
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}. {hint}".strip())


def _hint(name: str, known: list[str]) -> str:
    plain = name.lower().replace("_", "").replace(".", "")
    own = {each.replace("_", ""): each for each in known if not each.startswith("_")}
    if plain in own:
        return f"Use .{own[plain]}."
    return f"Use {_INSTEAD[plain]}." if plain in _INSTEAD else did_you_mean(name, own.values())
