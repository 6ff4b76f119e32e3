"""A user's script, which mypy checks. It reports any `type: ignore` that hides no error."""

from typing import assert_type

import pandas as pd
from matplotlib.figure import Figure

import linmod as lm


def analysis(data: pd.DataFrame) -> None:
    fit = lm.lm("y ~ x + g", data, weights="w")
    assert_type(fit, lm.LinearModel)
    assert_type(fit.predict(data), "pd.Series[float]")
    assert_type(lm.predict(fit, {"x": [1.0]}, interval="confidence"), pd.DataFrame)
    assert_type(fit.summary().r_squared, float)
    assert_type(fit.anova(type=2).table, pd.DataFrame)
    assert_type(fit.confint(vcov="HC3"), pd.DataFrame)
    assert_type(fit.step().update("~ . - x"), lm.LinearModel)
    assert_type(fit.plot(), Figure)
    assert_type(lm.mean("y ~ g", data), "float | pd.Series[float]")
    assert_type(lm.mean(data["y"], trim=0.1), float)
    assert_type(lm.sd([1, 2.5]), float)
    assert_type(lm.median(data["y"].to_numpy()), float)
    assert_type(lm.mean(data), "pd.Series[float]")
    assert_type(lm.quantile(data["y"], [0.1, 0.9]), "pd.Series[float]")
    assert_type(lm.cor(data["x"], data["y"], method="kendall"), float)
    assert_type(lm.cor(data, use="pairwise"), pd.DataFrame)
    assert_type(lm.cor(data, data["y"]), pd.DataFrame)
    assert_type(lm.var(data), pd.DataFrame)


def mistakes(fit: lm.LinearModel) -> None:
    fit.anova(type=7)  # type: ignore[arg-type]
    fit.vcov(type="HC9")  # type: ignore[arg-type]
    fit.predict(interval="tolerance")  # type: ignore[call-overload]
    lm.lm("y ~ x", na_action="drop")  # type: ignore[arg-type]
