"""Each public function beside its R counterpart, on small and large data."""

import contextlib
import io
import itertools
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import linmod
from benchmarks.data import additive, make
from benchmarks.timing import (
    Timing,
    by_turns,
    check_agreement,
    duration,
    in_python,
    in_r,
    ratio,
    row,
    table,
)

# The Python text, and the R text. Both see the frame `d`, its fit `fit` and a one-way fit `one`.
VERBS = {
    "repr(fit)": "capture.output(print(fit))",
    "repr(summary(fit))": "capture.output(print(summary(fit)))",
    "coef(fit)": "coef(fit)",
    "residuals(fit)": "residuals(fit)",
    "fitted(fit)": "fitted(fit)",
    "vcov(fit)": "vcov(fit)",
    "sigma(fit)": "sigma(fit)",
    "model_frame(fit)": "model.frame(fit)",
    "model_matrix(fit)": "model.matrix(fit)",
    "confint(fit)": "confint(fit)",
    "predict(fit, d)": "predict(fit, d)",
    "predict(fit, d, interval='prediction')": "predict(fit, d, interval = 'prediction')",
    "predict(fit, type='terms')": "predict(fit, type = 'terms')",
    "anova(fit)": "anova(fit)",
    "anova(one, fit)": "anova(one, fit)",
    "anova(fit, type=2)": "car::Anova(fit)",
    "anova(fit, type=3)": "car::Anova(fit, type = 3)",
    "update(fit, '. ~ . - x1')": "update(fit, . ~ . - x1)",
    "drop1(fit, test='F')": "drop1(fit, test = 'F')",
    "add1(one, '~ . + x1 + x2')": "add1(one, ~ . + x1 + x2)",
    "aic(fit)": "AIC(fit)",
    "tidy(fit)": "tidy(fit)",
    "glance(fit)": "glance(fit)",
    "augment(fit)": "augment(fit)",
    "hatvalues(fit)": "hatvalues(fit)",
    "rstudent(fit)": "rstudent(fit)",
    "cooks_distance(fit)": "cooks.distance(fit)",
    "dfbetas(fit)": "dfbetas(fit)",
    "influence_measures(fit)": "influence.measures(fit)",
    "vcov(fit, type='HC3')": "vcovHC(fit)",
    "vcov(fit, cluster='firm')": "vcovCL(fit, cluster = d$firm)",
    "vcov(fit, type='HC4')": "vcovHC(fit, 'HC4')",
    "vcov(fit, type='HAC', lag=5)": "NeweyWest(fit, lag = 5, prewhite = FALSE)",
    "Anova(fit, vcov='HC3')": "car::Anova(fit, white.adjust = 'hc3')",
    "anova(one, fit, vcov='HC3')": "waldtest(one, fit, vcov = vcovHC)",
    "delta_method(fit, 'x1/x2')": "car::deltaMethod(fit, 'x1/x2')",
    "resettest(fit)": "resettest(fit)",
    "bptest(fit, '~ x1 * x2 + I(x1^2)')": "bptest(fit, ~ x1 * x2 + I(x1^2), data = d)",
    "coeftest(fit)": "coeftest(fit)",
    "linear_hypothesis(fit, ['x1 = x2'])": "car::linearHypothesis(fit, 'x1 = x2')",
    "vif(fit)": "car::vif(fit)",
    "boxcox(one)": "boxcox(one, plotit = FALSE)",
    "bptest(fit)": "bptest(fit)",
    "dwtest(fit)": "dwtest(fit)",
    "shapiro_test(sample)": "shapiro.test(sample)",
    "emmeans(fit, '~ g').table": "summary(emmeans(fit, ~ g))",
    "pairs(emmeans(fit, '~ g')).table": "summary(pairs(emmeans(fit, ~ g)))",
    "emtrends(fit, '~ g', var='x1').table": "summary(emtrends(fit, ~ g, var = 'x1'))",
    "tukey_hsd(one)": "TukeyHSD(aov(one))",
    "mean('y ~ g', d)": "aggregate(y ~ g, d, mean)",
    "favstats('y ~ g', d)": "aggregate(y ~ g, d, function(y) c(quantile(y), mean(y), sd(y)))",
    "cor('y ~ x1', d)": "with(model.frame(y ~ x1, d), cor(y, x1))",
    "simulate(fit, nsim=5)": "simulate(fit, nsim = 5)",
}
# R would take too long over these on a million rows.
SLOW_IN_R = {
    "summary(fit, vcov='CR2', cluster='firm')": (
        "estimatr::lm_robust(formula(fit), d, clusters = firm)"
    ),
    "avg_slopes(fit, variables=['x1', 'g']).table": (
        "marginaleffects::avg_slopes(fit, variables = c('x1', 'g'), newdata = d)"
    ),
}
STEP = {"step(fit)": "capture.output(step(fit))"}
SAMPLING = {
    "sampling_distribution('~ x1', d, coefficients=[3, 4], sigma=5, nsim=1000).std_errors": (
        "for (i in 1:1000) { Y <- 3 + 4 * X + rnorm(10, 0, 5); tidy(lm(Y ~ X)) }"
    )
}
FORMULAS = {
    "y ~ x1 + x2 + x3": "",
    "y ~ x1 + x2 + text": "",
    "y ~ x1 + gappy + g": "",
    "y ~ x1 + x2 + g": "w",
    "y ~ (x1 + x2) * g": "",
    "y ~ g * text": "",
    "log(y) ~ poly(x1, 3) + scale(x2) + I(x3^2)": "",
    "y ~ ns(x1, 4) + cut(x2, 5) + factor(year)": "",
}


def wide_data(rows: int, numbers: int):
    data, random = make(rows, numbers, levels=4), np.random.default_rng(2)
    formula = additive(data)
    data["y"] += 1 - data["y"].min()
    data["firm"] = random.integers(0, max(rows // 100, 5), rows)
    data["year"] = random.integers(2000, 2006, rows)
    data["w"] = random.uniform(1, 2, rows)
    data["gappy"] = data["w"].mask(random.random(rows) < 0.05)
    data["text"] = random.choice(["north", "south", "east"], rows)
    return data, formula


def run_verbs(rows: int, numbers: int, verbs: dict[str, str] = VERBS) -> None:
    data, formula = wide_data(rows, numbers)
    setup = f"fit <- lm({formula}, d); one <- lm(y ~ g, d); sample <- head(d$x1, 5000); X <- d$x1"
    peers = in_r(data, verbs, setup)
    names = vars(linmod) | {"d": data, "sample": data["x1"].head(5000)}
    fits = {"fit": linmod.lm(formula, data), "one": linmod.lm("y ~ g", data)}
    table([f"{rows:,} × {numbers} and a factor", "linmod", "R", "Ratio", "linmod's memory"])
    for text, peer in peers.items():
        code = compile(text, text, "eval")

        def work(code=code):
            for fit in fits.values():  # A fit keeps its residuals; make it find them again.
                vars(fit._model).pop("_resident", None)
            return eval(code, names, fits)

        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            ours = in_python(work)
        times = [duration(ours.seconds), duration(peer.seconds)]
        row([f"`{text}`", *times, ratio(peer.seconds / ours.seconds), f"{ours.megabytes:.0f} MB"])


def run_inputs(rows: int) -> None:
    """How many times faster than R a fit is, from each container and from a new formula."""
    data, _ = wide_data(rows, 3)
    arrays = {name: column.to_numpy() for name, column in data.items()}
    containers = {"pandas": data, "Polars": pl.from_pandas(data), "arrays": arrays}
    table([f"{rows:,} rows", "R", *containers, "pandas, new formula"])
    for formula, weights in FORMULAS.items():
        timer = partial(time_inputs, formula, weights, containers, itertools.count(1))
        peer, *timings = by_turns(timer, turns=9 if rows < 1000 else 3).values()
        for timing in timings:
            check_agreement(timing.answer, peer.answer, formula)
        label = f"`{formula}`" + (", weighted" if weights else "")
        row([label, duration(peer.seconds), *(ratio(peer.seconds / x.seconds) for x in timings)])


def time_inputs(
    formula: str, weights: str, containers: dict, fresh: Iterator[int]
) -> dict[str, Timing]:
    def fit(given, suffix=""):
        return linmod.lm(formula + suffix, given, weights=weights or None).summary().coefficients

    data = containers["pandas"]
    timings = in_r(data, {"R": f"coef(summary(lm({formula}, d, weights = {weights or 'NULL'})))"})
    timings |= {name: in_python(partial(fit, given)) for name, given in containers.items()}
    # Trailing blanks make a text that has not been parsed.
    return timings | {"new": in_python(lambda: fit(data, blanks(next(fresh))))}


def blanks(number: int) -> str:
    return f"{number:b}".replace("0", " ").replace("1", "\t")
