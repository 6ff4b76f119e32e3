"""Logistic and Poisson regression, beside R's glm, fixest's feglm, statsmodels and glum."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
lazy from glum import GeneralizedLinearRegressor

from benchmarks.data import additive
from benchmarks.fits import Shape, lead, statsmodels_table
from benchmarks.timing import (
    Timing,
    by_turns,
    check_agreement,
    duration,
    in_python,
    in_r,
    row,
    table,
)
from linmod import glm, summary

SHAPES = [
    Shape(100, 3, 0, 2),
    Shape(1_000_000, 10, 0, 2.5),
    Shape(200_000, 50, 0, 2.5),
    Shape(500_000, 5, 50, 2),
]
FAMILIES = {"binomial": sm.families.Binomial, "poisson": sm.families.Poisson}
# In standard errors. R stops where linmod does, and the others by rules of their own.
TOLERANCES = {"R": 1e-6, "fixest": 0.01, "statsmodels": 0.01, "glum": 0.1}


def run() -> None:
    """The printed summary, against the fastest peer's table, or glum's bare coefficients."""
    table(["Work", "linmod", "printed", *TOLERANCES, "Ratio", "Ratio, printed", "Goal"])
    for family in FAMILIES:
        for shape in SHAPES:
            compare(shape, family)


def compare(shape: Shape, family: str) -> None:
    data = with_outcome(shape.data(), family)
    formula = additive(data)
    timers = peer_timers(formula, data, family)
    peers = {name: timer() for name, timer in timers.items()}
    rival = min(peers, key=lambda name: peers[name].seconds)
    close = by_turns(
        lambda: {
            rival: timers[rival](),
            "table": in_python(lambda: summary(glm(formula, data, family=family)).coefficients),
            "printed": in_python(lambda: repr(summary(glm(formula, data, family=family)))),
        },
        turns=21 if shape.rows < 1000 else 5,
    )
    ours, printed, peers[rival] = close["table"], close["printed"], close[rival]
    for name, peer in peers.items():
        check_agreement(ours.answer, peer.answer, name, TOLERANCES[name])
    times = [duration(each.seconds) for each in (ours, printed, *peers.values())]
    ratios = lead(ours, peers), lead(printed, peers)
    row([f"{family}, {shape.label}", *times, *ratios, f"{shape.goal}x"])


def with_outcome(data: pd.DataFrame, family: str) -> pd.DataFrame:
    """The data with a binary response or a count, drawn from its continuous one."""
    random, eta = np.random.default_rng(3), (data["y"] - data["y"].mean()) / data["y"].std()
    if family == "binomial":
        return data.assign(y=random.binomial(1, 1 / (1 + np.exp(-eta))).astype(float))
    return data.assign(y=random.poisson(np.exp(0.5 + eta / 2)).astype(float))


def peer_timers(formula: str, data: pd.DataFrame, family: str) -> dict[str, Callable[[], Timing]]:
    work = {
        "R": f"coef(summary(glm({formula}, {family}, d)))",
        "fixest": f"as.matrix(coeftable(feglm({formula}, d, {family}, ssc = ssc(K.adj = FALSE))))",
    }
    predictors, kind = data.drop(columns="y"), FAMILIES[family]()
    return {
        "R": lambda: in_r(data, {"R": work["R"]})["R"],
        "fixest": lambda: in_r(data, {"fixest": work["fixest"]})["fixest"],
        "statsmodels": lambda: in_python(
            lambda: statsmodels_table(smf.glm(formula, data, family=kind))
        ),
        "glum": lambda: in_python(lambda: glum_coefficients(predictors, data["y"], family)),
    }


def glum_coefficients(predictors: pd.DataFrame, y: pd.Series, family: str) -> np.ndarray:
    fit = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True).fit(predictors, y)
    return np.append(fit.intercept_, fit.coef_)
