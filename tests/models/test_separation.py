"""Separation is found exactly, and spoils only what it must."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from linmod import LinmodError, LinmodWarning, glm


@pytest.fixture
def data(d):
    return d[["x", "g", "i"]].assign(r=d["l"] & (d["g"] != "Mid"))


@pytest.mark.parametrize("container", [pd.DataFrame, lambda d: dd.from_pandas(d, 3)])
def test_the_others_are_those_of_the_rows_that_are_not_separated(data, container):
    with pytest.warns(LinmodWarning, match="no finite estimate for 'gMid'"):
        fit = glm("r ~ x + g", container(data), family="binomial")
    table = fit.summary().coefficients
    rest = glm("r ~ x + g", data[data["g"] != "Mid"], family="binomial")
    np.testing.assert_allclose(table.iloc[:3], rest.summary().coefficients, rtol=1e-4)
    assert table.iloc[3, 1:].isna().all()
    assert "no finite estimate for 'gMid'" in repr(fit.summary())


@pytest.mark.filterwarnings("ignore:Separation")
def test_each_verb_gives_nan_or_what_still_holds(data):
    fit = glm("r ~ x + g", data, family="binomial")
    assert fit.vcov()["gMid"].isna().all()
    assert fit.coeftest(vcov="HC0").table["Std. Error"].isna().tolist() == [False] * 3 + [True]
    new = fit.predict({"x": 1, "g": ["low", "Mid"]}, type="response", se_fit=True)
    assert new["se.fit"].isna().tolist() == [False, True]
    assert new["fit"][1] < 1e-6
    with pytest.raises(LinmodError, match="Separation"):
        fit.linear_hypothesis("gMid = 0")
    assert fit.drop1(test="Chisq").table["Pr(>Chi)"]["g"] < 0.01
    lower, upper = fit.confint("gMid").iloc[0]
    assert lower == -np.inf
    held = glm("r ~ x + I(g == 'low')", data, family="binomial", offset=upper * (data.g == "Mid"))
    assert held.deviance() - fit.deviance() == pytest.approx(3.8415, abs=1e-3)
    assert np.isfinite(fit.confint("x")).all(axis=None)


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
@pytest.mark.parametrize("size", [10, 20_000])
def test_complete_separation(size, link):
    x = np.random.default_rng(0).normal(size=size)
    fit = glm("I(x > 0.3) ~ x", {"x": x}, family="binomial", link=link)
    assert fit.diverging == ["(Intercept)", "x"]


@pytest.mark.filterwarnings("error")
def test_a_far_point_with_a_fitted_probability_of_one_is_not_separation(d):
    data = d.assign(x=d["x"].mask(d.index == 0, -1e7), l=d["l"].mask(d.index == 0, True))
    for sign in (1, -1):
        assert glm("l ~ x", data.assign(x=sign * data["x"]), family="binomial").diverging == []


def undetermined(x, y, is_binary):
    """By linear programming: the coefficients that the inseparable rows leave open."""
    free = (y == 0) | is_binary
    signed, count = x[free] * np.where(y[free] > 0, 1, -1)[:, None], free.sum()
    found = linprog(
        np.r_[np.zeros(x.shape[1]), -np.ones(count)],
        np.hstack([-signed, np.eye(count)]),
        np.zeros(count),
        np.hstack([x[~free], np.zeros(((~free).sum(), count))]),
        np.zeros((~free).sum()),
        [(None, None)] * x.shape[1] + [(0, 1)] * count,
    )
    rest = np.vstack([x[~free], x[free][found.x[x.shape[1] :] < 0.5], 0 * x[:1]])
    return (np.abs(scipy.linalg.null_space(rest)) > 1e-9).any(axis=1)


@pytest.mark.filterwarnings("ignore:Separation")
@settings(max_examples=150)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from(["y ~ x + g", "y ~ g * h", "y ~ x * h + k", "y ~ 0 + g + k", "y ~ x + k"]),
    st.sampled_from([("binomial", "logit"), ("binomial", "probit"), ("poisson", "log")]),
)
def test_the_diverging_are_those_of_linear_programming(seed, formula, family):
    random = np.random.default_rng(seed)
    size = int(random.integers(12, 40))
    data = pd.DataFrame({"x": random.normal(size=size).round(1), "k": random.integers(0, 3, size)})
    data = data.assign(g=np.resize(list("abc"), size), h=np.resize(list("pq"), size))
    counts = random.poisson(np.exp(data["x"] - 1 + (data["g"] == "b")))
    data["y"] = np.minimum(counts, 1) if family[0] == "binomial" else counts
    fit = glm(formula, data, family=family[0], link=family[1])
    x = fit.model_matrix().loc[:, fit.coefficients.notna()]
    wanted = undetermined(x.to_numpy(), data["y"].to_numpy(), family[0] == "binomial")
    assert fit.diverging == list(x.columns[wanted])
