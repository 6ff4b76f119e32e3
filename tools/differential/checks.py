"""The questions to ask about a fit, each in Python and in R."""

from random import Random
from typing import Any

from tools.differential.answers import MAX_ROWS
from tools.differential.case import Case, Check

_SAME_CALL = {
    "residuals": "residuals(fit)",
    "fitted": "fitted(fit)",
    "vcov": "vcov(fit)",
    "model_matrix": "model.matrix(fit)",
    "hatvalues": "hatvalues(fit)",
    "rstandard": "rstandard(fit)",
    "rstudent": "rstudent(fit)",
    "cooks_distance": "cooks.distance(fit)",
    "dffits": "dffits(fit)",
    "dfbeta": "dfbeta(fit)",
    "dfbetas": "dfbetas(fit)",
    "covratio": "covratio(fit)",
    "influence_measures": "influence.measures(fit)",
    "anova": "anova(fit)",
}
# R cannot reprint a thinned table, so it is compared by its numbers and by where it is cut off.
_LONG_TABLE = [
    Check("influence_measures", "influence_measures(fit).table", "influence.measures(fit)$infmat"),
    Check("cut-off", "cut_off(influence_measures(fit))", "cut_off(influence.measures(fit))"),
]
# All that linmod offers for several responses at once.
SEVERAL_RESPONSES = ("summary", "residuals", "fitted", "model_matrix", "predict plain")


def all_checks(random: Random, case: Case, other: str, scope: str) -> list[Check]:
    """`other` is a formula to compare the fit with, and `scope` one of terms to add."""
    level = random.choice([0.95, 0.95, 0.9, 0.99, 0.5, 0.999])
    checks = [
        _call("summary", correlation=random.random() < 0.25),
        *_of_any_fit(level),
        *_predictions(random, case, level),
        *_comparisons(random, case, other, scope),
        *_tidiers(random, level),
    ]
    checks = _for_size(case, checks)
    left = case.formula.partition("~")[0].strip()
    if left.startswith("cbind(") or getattr(case.variables.get(left), "ndim", 1) == 2:
        return [check for check in checks if check.verb in SEVERAL_RESPONSES]
    return checks


def glm_checks(random: Random, case: Case, other: str, scope: str) -> list[Check]:
    level, scale = random.choice([0.95, 0.95, 0.9, 0.99]), random.choice(["link", "response"])
    rows, flip = random.choice(["fit", "fit, new"]), lambda: random.random() < 0.5
    tidy = _call("tidy", conf_int=random.random() < 0.3, conf_level=level, exponentiate=flip())
    own = random.choice(["fit", "fit, data=d"])
    checks = [
        _call("summary", correlation=random.random() < 0.15),
        *_of_any_fit(level),
        _call("residuals typed", type=random.choice(["pearson", "working", "response"])),
        _call("rstandard pearson", type="pearson"),
        _call("predict plain", "fit, new", type=scale),
        _wrapped("", "with_errors", _call("predict errors", rows, se_fit=True, type=scale)),
        _wrapped("by_term", "by_term", _call("predict terms", rows, type="terms", se_fit=flip())),
        *_comparisons(random, case, other, scope),
        _call("Anova", test_statistic=random.choice(["LR", "LR", "F"])),
        _wrapped("tidied", "tidied", tidy),
        _wrapped("tidied", "tidied", _call("glance")),
        _wrapped("added", "added", _call("augment", own, type_predict=scale)),
    ]
    return _for_size(case, checks)


def _of_any_fit(level: float) -> list[Check]:
    return [
        *(Check(verb, f"{verb}(fit)", r) for verb, r in _SAME_CALL.items()),
        _call("confint", level=level),
        Check(
            "likelihood",
            "[log_lik(fit), aic(fit), bic(fit), *extract_aic(fit), deviance(fit), nobs(fit)]",
            "c(logLik(fit), AIC(fit), BIC(fit), extractAIC(fit), deviance(fit), nobs(fit))",
        ),
    ]


def _for_size(case: Case, checks: list[Check]) -> list[Check]:
    if len(case.data) <= MAX_ROWS:
        return checks
    return [check for check in checks if check.verb != "influence_measures"] + _LONG_TABLE


def _predictions(random: Random, case: Case, level: float) -> list[Check]:
    interval = random.choice(["confidence", "prediction"])
    options: dict[str, Any] = {"interval": interval, "level": level}
    if "weights" in case.extras and interval == "prediction" and random.random() < 0.9:
        options["weights"] = 2
    errors = random.choice([options, {}])
    terms = random.choice([{}, {"se_fit": True}, {"interval": "confidence", "se_fit": True}])
    rows = random.choice(["fit", "fit, new"])
    return [
        _call("predict plain", "fit, new"),
        _call("predict interval", "fit, new", **options),
        _call("predict own", interval=interval, level=level),
        _wrapped("", "with_errors", _call("predict errors", rows, se_fit=True, **errors)),
        _wrapped("by_term", "by_term", _call("predict terms", rows, type="terms", **terms)),
    ]


def _comparisons(random: Random, case: Case, other: str, scope: str) -> list[Check]:
    test = random.choice(["none", "F", "F", "Chisq"])
    k = random.choice([2, 2, 2, 3.5])
    pair = random.choice(["anova({}, fit)", "anova({}, fit)", "anova(fit, {})"])
    direction = random.choice(["both", "backward", "forward"])
    search = Check(
        "step",
        f"step(fit, {scope!r}, direction={direction!r}, k={k})",
        f"step(fit, {scope}, direction = {direction!r}, k = {k})",
    )
    return [
        Check("anova two", pair.format(case.python_call(other)), pair.format(case.r_call(other))),
        _call("drop1", test=test, k=k),
        Check(
            "add1", f"add1(fit, {scope!r}, test={test!r})", f"add1(fit, {scope}, test = {test!r})"
        ),
        search if random.random() < 0.5 else _call("step", k=k),
    ]


def _tidiers(random: Random, level: float) -> list[Check]:
    rows = random.choice(["fit", "fit", "fit, data=d", "fit, newdata=new"])
    extra = random.choice([{}, {}, {"se_fit": True}, {"interval": "confidence"}])
    tidy = _call("tidy", conf_int=random.random() < 0.5, conf_level=level)
    augment = _call("augment", rows, **extra)
    augment = augment._replace(r=augment.r.replace("se.fit", "se_fit"))
    return [
        _wrapped("tidied", "tidied", tidy),
        _wrapped("tidied", "tidied", _call("glance")),
        _wrapped("added", "added", augment),
    ]


def _call(verb: str, first: str = "fit", **options: Any) -> Check:
    """The function is the verb's first word. R spells its options with dots."""
    python, r = [first], [first]
    for name, value in options.items():
        python.append(f"{name}={value!r}")
        shown = str(value).upper() if isinstance(value, bool) else repr(value)
        r.append(f"{name.replace('_', '.')} = {shown}")
    function = verb.split()[0]
    return Check(verb, f"{function}({', '.join(python)})", f"{function}({', '.join(r)})")


def _wrapped(python: str, r: str, check: Check) -> Check:
    return Check(check.verb, f"{python}({check.python})", f"{r}({check.r})")
