"""A clustered variance that is zero but for rounding gives NaN and a warning, not a tiny error."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linmod import Anova, LinmodWarning, coeftest, emmeans, glm, lm, pairs, predict, summary, vcov

RANDOM = np.random.default_rng(4)
ROWS = pd.DataFrame({"g": np.repeat([*"abcd"], 30), "x": RANDOM.normal(size=120)})
ROWS = ROWS.assign(y=RANDOM.poisson(3, 120), w=RANDOM.uniform(1, 9, 120))
# Levels c and d are each one cluster, and the others have five.
ROWS["unit"] = ROWS["g"] + np.where(ROWS["g"] < "c", np.arange(120) % 5, 0).astype(str)

FITS = {
    "lm": lambda: lm("y ~ g", ROWS),
    "weighted": lambda: lm("y ~ g", ROWS, weights="w"),
    "far from zero": lambda: lm("I(y / 7 + 1e11) ~ g", ROWS),
    "tiny": lambda: lm("I(y * 1e-30) ~ g", ROWS),
    "own slopes": lambda: lm("y ~ g * x", ROWS),
    "poisson": lambda: glm("y ~ g", ROWS, family="poisson"),
    "probit": lambda: glm("I(y > 2) ~ g", ROWS, family="binomial", link="probit"),
}
VERBS = {
    "summary": lambda fit, **how: summary(fit, **how).coefficients.iloc[:, 1:],
    "correlation": lambda fit, **how: summary(fit, **how).correlation,
    "vcov": lambda fit, cluster, vcov: fit.vcov(type=vcov, cluster=cluster),
    "predict": lambda fit, **how: predict(fit, ROWS[:3], se_fit=True, **how)["se.fit"],
    "Anova": lambda fit, **how: Anova(fit, **how).table.iloc[:, -1],
    "pairs": lambda fit, **how: pairs(emmeans(fit, "~ g", **how)).table["SE"],
}


@pytest.mark.parametrize("kind", ["HC1", "CR2"])
@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", FITS)
def test_clusters_that_the_model_fits_exactly_give_no_standard_error(name, verb, kind):
    with pytest.warns(LinmodWarning, match="zero but for rounding"):
        found = VERBS[verb](FITS[name](), cluster="g", vcov=kind)
    assert np.isnan(found.to_numpy()).all()


@pytest.mark.filterwarnings("ignore:A clustered variance")
def test_only_the_variances_that_vanish_are_lost():
    fit = lm("y ~ 0 + g", ROWS)
    errors = coeftest(fit, cluster="unit").table["Std. Error"]
    assert errors.isna().tolist() == [False, False, True, True]
    passed_on = coeftest(fit, vcov=vcov(fit, cluster="unit"))
    assert_allclose(passed_on.table["Std. Error"], errors)
    a, b = errors.iloc[:2]
    differences = pairs(emmeans(fit, "~ g", cluster="unit")).table["SE"]
    assert_allclose(differences, [np.hypot(a, b), a, a, b, b, np.nan])


@pytest.mark.filterwarnings("error")
def test_a_slope_within_the_clusters_keeps_its_standard_error():
    assert summary(lm("y ~ x + g", ROWS), cluster="g").coefficients.loc["x", "Std. Error"] > 1e-3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("response", ["y", "I(y + 1e11)", "I(y * 1e-30)"])
def test_smaller_units_give_standard_errors(response):
    errors = coeftest(lm(f"{response} ~ g", ROWS), cluster=np.arange(120) // 3).table["Std. Error"]
    assert (errors > 0).all()
