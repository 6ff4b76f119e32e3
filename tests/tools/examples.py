"""A small case for each kind of excuse that the differential tester knows, by its opening words."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tools.differential.case import Case, Check
from tools.differential.groups import DELIBERATE, NOISE, R_FAULT, UNCHECKED

DATA = pd.DataFrame(
    {
        "y": [2.1, 3.4, 7.2, 9.9, 1.5, 4.8, 5.3, 8.6],
        "x": [1.0, 2.0, 3.5, 5.0, 2.5, 7.0, 4.0, 6.5],
        "z": [0.3, np.nan, 1.9, 0.7, 2.4, 1.1, 3.0, 0.2],
        "w": [0.0, 1.0, 2.0, 1.5, 3.0, 1.0, 0.5, 2.0],
        "g": list("abcabcab"),
    }
)
NEW = DATA.iloc[[2, 3, 5]].assign(x=[3.0, 6.0, 1.5])
_LEVELS = pd.Categorical(np.arange(48) % 24, ordered=True).rename_categories(str)
_DEGREES = pd.DataFrame({"y": np.arange(48) * 37 % 11 + 0.5, "g": _LEVELS})

PREDICT = Check("predict plain", "predict(fit, new)", "predict(fit, new)")
AUGMENT = Check("augment", "added(augment(fit, data=d))", "added(augment(fit, data=d))")
ERRORS = Check(
    "predict errors", "predict(fit, new, se_fit=True)", "with_errors(predict(fit, new, se.fit=T))"
)
TERMS = Check("predict terms", *["by_term(predict(fit, type='terms'))"] * 2)
INTERVAL = Check("predict interval", *["predict(fit, new, interval='prediction')"] * 2)
OTHER = Check("anova two", "anova(lm('y ~ u', d), fit)", "anova(lm(y ~ u, d), fit)")


def of_fit(verb: str) -> Check:
    dotted = verb.replace("_", ".")
    return Check(verb, f"{verb}(fit)", f"{dotted}(fit)")


def add1(term: str, test: str = "F") -> Check:
    scope = f"~ . + {term}"
    return Check("add1", f"add1(fit, {scope!r}, {test=})", f"add1(fit, {scope}, {test=})")


def case(formula, check=None, *, data=DATA, new=NEW, na_action="omit", variables=None, **extras):
    checks = [check] if check else []
    return Case("", formula, data, new, extras, {}, na_action, variables or {}, checks)


def text(*levels: str) -> Case:
    return case("y ~ g", data=DATA.assign(g=np.resize(levels, len(DATA))))


def glm(formula, family, check=None, *, link="", data=DATA, **extras):
    check = check or of_fit("summary")
    return replace(case(formula, check, data=data, **extras), family=family, link=link)


def refused(formula, family, **options):
    return replace(glm(formula, family, **options), checks=[])


_COUNTS = DATA.assign(n=[0, 3, 7, 0, 1, 5, 0, 9], s=[0, 1, 0, 1, 1, 0, 0, 1])
_BIC = Check("bic", "bic(fit)", "BIC(fit)")
_RAW = Check("residuals typed", *["residuals(fit, type='response')"] * 2)
_NEW_TERMS = Check(
    "predict terms",
    "by_term(predict(fit, new, type='terms', se_fit=True))",
    "by_term(predict(fit, new, type='terms', se.fit=TRUE))",
)
_ROUNDED = DATA.assign(p=np.float32([0.05, 0.1] * 4))
_STEP = Check("step", "step(fit, '~ . + z')", "step(fit, ~ . + z)")
_FLOAT32 = DATA.assign(p=np.float32([0.1, 0.2, 0.3, 0.4] * 2))
_PERFECT = DATA.assign(y=0.1 + DATA.x / 3)
_NEARLY_PERFECT = DATA.assign(y=DATA.x + 1e-5 * DATA.y)

EXCUSES = {
    DELIBERATE: {
        "the fit's means (mean)": case("y ~ I(x - mean(x))", PREDICT),
        "the fit's means (cut)": case("y ~ cut(x, 3)", PREDICT),
        "the fit's means (scale)": case("y ~ I(scale(x)^2)", PREDICT),
        "the fit's means (relevel)": case("y ~ relevel(factor(g), 'b')", PREDICT),
        "NaN for a prediction": case(
            "y ~ x + u", PREDICT, data=DATA.assign(u=2 * DATA.x), new=NEW.assign(u=[6, 1, 3])
        ),
        "a new row with a missing offset": case("y ~ x + offset(z)", ERRORS, new=DATA[:3]),
        "the levels of a factor removed": case("y ~ x + g - g", data=DATA.assign(g="a")),
        "C keeps its contrasts": case("y ~ C(factor(g), sum)", subset="g != 'a'"),
        "a float32 column": case("y ~ I(p <= 0.2)", data=_FLOAT32),
        "row numbers that may be labels": case("y ~ x", subset="-c(1, 2)"),
        "words that differ only by case": text("high", "HIGH", "low"),
        "numbers as text": text("30,5", "12,1", "7"),
        "integers as text": text(*map(str, range(101, 109))),
        "a spline with no room": case("y ~ bs(x, knots = 9, degree = 1)"),
        "a fit whose weights are all zero": case("y ~ x", weights="0 * w"),
        "a negative weight": case("y ~ 0", weights="w - 1"),
        "a spline with no room (one value)": case("y ~ ns(z, 3)", data=DATA[:2]),
        "contrasts for a variable within": replace(
            case("y ~ factor(g)"), contrasts={"g": "'contr.sum'"}
        ),
        "a base level with no rows": case("y ~ C(factor(g), base = 2)", subset="g != 'b'"),
        "a term that would change the rows": case("y ~ x", add1("z")),
        "anova refuses": case("y ~ x + z", OTHER, data=DATA.assign(u=np.roll(DATA.z, 1))),
        "a weighted fit's prediction interval": case("y ~ x", INTERVAL, weights="w"),
        "a per-row variable": case("y ~ u", PREDICT, variables={"u": DATA.x.to_numpy()}),
        "a factor that float32 leaves": case("y ~ cut(p, c(0, 0.1, 1))", data=_ROUNDED),
        "step may pass through": case(
            "y ~ w + I(z/z)", _STEP, data=DATA.assign(y=DATA.y + 9 * DATA.z.fillna(0))
        ),
        "under separation": glm("n ~ g + x", "poisson", data=_COUNTS),
        "where R's iterations fail": glm(
            "n + 1 ~ x", "gaussian", link="log", data=_COUNTS.assign(n=_COUNTS.n - 1)
        ),
        "profile limits": glm("s ~ x", "binomial", of_fit("confint"), data=_COUNTS),
        "rows of weight zero": glm("y ~ x", "gaussian", weights="w"),
        "a factor response without two levels": refused("factor(g) ~ x", "binomial"),
        "proportions without their trials": refused("y/10 ~ x", "binomial"),
        "no convergence": refused("y ~ w", "gaussian", link="inverse"),
    },
    R_FAULT: {
        "a glm's criteria": glm("n ~ x", "poisson", _BIC, data=_COUNTS, weights="w"),
        "a binomial response of weight zero": glm(
            "1 - s ~ x", "binomial", _RAW, data=_COUNTS, weights="w"
        ),
        "contr.poly loses": case("y ~ g", data=_DEGREES, new=_DEGREES[:2]),
        "contr.poly has rounding errors": case("y ~ (x + ordered(g)):g"),
        "poly fails": case("y ~ poly(x, 3)", data=DATA.assign(x=np.arange(8) % 3 + 1e-8 * DATA.x)),
        "an infinite term": case("y ~ w + I(1/x)", _NEW_TERMS, new=NEW.assign(x=[0.0, 1.0, 2.0])),
        "with several responses, predict": case("cbind(y, w) ~ offset(x)", PREDICT, offset="w"),
        "σ without a row": case("y ~ x + w", of_fit("influence_measures"), data=DATA[3:7]),
        "augment fails": case("y ~ z", AUGMENT),
        "augment leaves out .resid": case("I(y > 5) ~ x", AUGMENT),
        "predict fails": case("y ~ x + z", TERMS, na_action="exclude"),
        "influence is padded": case("y ~ z", of_fit("hatvalues"), weights="w", na_action="exclude"),
        "influence loses the names": case(
            "y ~ z", of_fit("cooks_distance"), weights="x", na_action="exclude"
        ),
        "add1's F loses its digits": case("y ~ 1", add1("x"), data=_NEARLY_PERFECT),
        "rows where the subset is NA": case(
            "y ~ x", of_fit("residuals"), subset="z > 0", na_action="exclude"
        ),
        "a fit of rank zero": case("y ~ 0", of_fit("summary"), weights="w"),
        "a model with no columns": case("y ~ 0 + x + offset(w)", of_fit("drop1")),
        "add1 loses an interaction": case("y ~ x:w + w", add1("x")),
        "add1 takes back the rows": case("y ~ x + z - z", add1("w")),
        "confint and tidy confuse": case("y ~ cbind(x = x, x = w)", of_fit("confint")),
        "summary prints the attributes": case("scale(y) ~ x", of_fit("summary"), data=DATA[:6]),
    },
    NOISE: {
        "numbers that R's own rounding": case("y ~ x", of_fit("residuals"), offset="1e8 * x"),
    },
    UNCHECKED: {
        "a statistic of residuals": case("y ~ x", of_fit("summary"), data=_PERFECT),
        "the text of influence_measures": case(
            "y ~ ordered(Ébcd)", of_fit("influence_measures"), data=DATA.assign(Ébcd=DATA.g)
        ),
        "R parses a term": case("y ~ w", add1("(x <= 3)")),
    },
}
# These have no excuse to show. The tests corrupt them.
PERFECT = {
    "perfect intervals": case("y ~ x", INTERVAL, data=_PERFECT),
    "perfect confint": case("y ~ x", of_fit("confint"), data=_PERFECT),
    "perfect vcov": case("y ~ x", of_fit("vcov"), data=_PERFECT),
    "perfect summary": case("y ~ x", of_fit("summary"), data=_PERFECT),
}
CASES = {name: each for cases in (*EXCUSES.values(), PERFECT) for name, each in cases.items()}
