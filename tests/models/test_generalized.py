"""glm: the forms of a response, its refusals, and the same fit from any rows."""

import pickle
from unittest import mock

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy
from dask.callbacks import Callback

import linmod
from linmod import DataError, LinmodError, LinmodWarning, anova, glm, lm, residuals


def same(one, other, rtol=1e-9):
    np.testing.assert_allclose(one.summary().coefficients, other.summary().coefficients, rtol=rtol)
    np.testing.assert_allclose(one.glance(), other.glance(), rtol=rtol)


@pytest.mark.parametrize(
    ("column", "success"),
    [
        (lambda x: x, "TRUE"),
        (lambda x: x.astype("boolean"), "TRUE"),
        (lambda x: x.astype("uint8"), None),
        (lambda x: x.map({False: "no", True: "Yes"}), "Yes"),
        (lambda x: pd.Categorical(x.map({False: "a", True: "z"}), ["unused", "a", "z"]), "z"),
    ],
)
@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.from_pandas, lambda d: dd.from_pandas(d, 5)]
)
def test_forms_of_a_binary_response(d, column, success, container):
    data = d[["x", "g"]].assign(r=column(d["l"])).sort_values("r", ignore_index=True)
    fit = glm("r ~ x + g", container(data), family="binomial")
    same(fit, glm("as.numeric(l) ~ x + g", d, family="binomial"))
    assert fit.success == success
    assert len(anova(fit.update("~ x"), fit).table) == 2


def test_the_second_declared_level_is_the_success(d):
    data = d.assign(h=pd.Categorical(d["h"], ["q", "p"]))
    fit = glm("h ~ x", data, family="binomial")
    assert fit.success == "p"
    same(fit, glm("h == 'p' ~ x", d, family="binomial"))


def test_counts_and_proportions_are_one_model(d):
    counts = glm("cbind(i, 9 - i) ~ x", d, family="binomial")
    same(counts, glm("i/9 ~ x", d, family="binomial", weights="9 + 0*i"))
    assert (counts.prior_weights == 9).all()


def test_rows_of_weight_zero_change_nothing(d):
    for family in ("poisson", "Gamma", "gaussian"):
        fit = glm("i ~ x + g", d, family=family, weights="w0")
        same(fit, glm("i ~ x + g", d[d["w0"] > 0], family=family, weights="w0"))
        assert len(fit.hatvalues()) == fit.nobs() == 46


@pytest.mark.parametrize(
    ("formula", "family", "message", "cure"),
    [
        ("i ~ x", "binomial", "i is 8 in row 0.*cbind", {"formula": "cbind(i, 9 - i) ~ x"}),
        ("l + 1 ~ x", "binomial", "factor", {"formula": "factor(l + 1) ~ x"}),
        ("g ~ x", "binomial", '3 levels.*I.g == "Mid"', {"formula": 'I(g == "Mid") ~ x'}),
        ("i/10 ~ x", "binomial", "proportions", {"family": "quasibinomial"}),
        ("cbind(i, 5 - i) ~ x", "binomial", "negative count", {"formula": "cbind(i, 9 - i) ~ x"}),
        ("z ~ x", "poisson", "z is -0.242 in row 0.*negative", {"family": "gaussian"}),
        ("i - 1 ~ x", "Gamma", "is 0 in row.*positive", {"family": "poisson"}),
        ("h ~ x", "poisson", "not numeric", {"family": "binomial"}),
        ("cbind(i, i) ~ x", "poisson", "2 columns", {"formula": "i ~ x"}),
        ("i ~ x", 'poisson(link = "sqrt")', 'link="sqrt"', {"family": "poisson", "link": "sqrt"}),
    ],
)
def test_a_response_that_the_family_cannot_have(d, formula, family, message, cure):
    with pytest.raises(LinmodError, match=message):
        glm(formula, d, family=family)
    assert glm(**{"formula": formula, "data": d, "family": family} | cure).rank == 2


def test_counts_that_are_not_whole_have_no_likelihood(d):
    with pytest.warns(LinmodWarning, match="quasipoisson"):
        fit = glm("y ~ x", d, family="poisson")
    assert fit.aic() == np.inf
    np.testing.assert_allclose(fit.coefficients, fit.update(family="quasipoisson").coefficients)
    with pytest.raises(LinmodError, match="no AIC"):
        fit.step()


def test_no_convergence_is_an_error(d):
    with pytest.raises(DataError, match=r"still changing after 2 iterations. Raise maxit"):
        glm("i ~ x + g", d, family="poisson", maxit=2)
    assert glm("i ~ x + g", d, family="poisson", maxit=5).iter == 5


def test_a_step_that_leaves_the_valid_means_is_halved():
    """R asks for starting values here. At the maximum, the score is zero."""
    data = pd.DataFrame({"x": np.arange(10), "y": [4, 0, 0, 1, 5, 9, 12, 14, 20, 26]})
    fit = glm("y ~ x", data, family="poisson", link="identity", epsilon=1e-14, maxit=200)
    score = fit.model_matrix().T @ (data["y"] / fit.fitted_values - 1)
    np.testing.assert_allclose(score, 0, atol=1e-5)


def test_a_maximum_on_the_edge_is_an_error():
    data = {"x": range(8), "y": [0, 0, 1, 0, 1, 1, 1, 1]}
    with pytest.raises(DataError, match=r'did not converge.*link="logit"'):
        glm("y ~ x", data, family="binomial", link="log")
    assert glm("y ~ x", data, family="binomial", link="logit").diverging == []


def test_a_start_is_used_and_checked(d):
    fit = glm("i ~ x", d, family="poisson")
    again = glm("i ~ x", d, family="poisson", start=fit.coefficients[::-1])
    assert again.iter == 1
    assert "start" not in again.update("~ . + z").call
    with pytest.raises(LinmodError, match="a number for each coefficient"):
        glm("i ~ x", d, family="poisson", start=[0])


def test_update_changes_the_family_or_the_link(d):
    fit = glm("l ~ x", d, family="binomial").update(link="probit")
    assert fit.call == glm("l ~ x", d, family="binomial", link="probit").call
    assert (fit.update(family="gaussian").link, fit.update("~ . + z").link) == (
        "identity",
        "probit",
    )
    with pytest.raises(LinmodError, match="glm"):
        lm("y ~ x", d).update(family="poisson")


@pytest.mark.parametrize("link", ["log", "inverse", "sqrt"])
def test_intervals_are_carried_back_through_the_link(d, link):
    fit = glm("i ~ z", d, family="Gamma", link=link)
    new = {"z": [0, 1, 40]}
    eta = fit.predict(new, interval="confidence").to_numpy()
    mean = fit.predict(new, interval="confidence", type="response").to_numpy()
    back = {"log": np.exp, "inverse": np.reciprocal, "sqrt": np.square}[link]
    np.testing.assert_allclose(np.sort(mean[:2]), np.sort(back(eta[:2])))
    assert not (mean[2, 1] > mean[2, 0]) | (mean[2, 0] > mean[2, 2])
    with pytest.raises(LinmodError, match="no prediction interval"):
        fit.predict(new, interval="prediction")


def test_a_profile_limit_raises_the_deviance_by_the_cut_off(d):
    fit = glm("l ~ x + z", d, family="binomial")
    for limit in fit.confint("z").to_numpy().ravel():
        held = glm("l ~ x", d, family="binomial", offset=limit * d["z"])
        assert held.deviance() - fit.deviance() == pytest.approx(3.841458821, abs=1e-5)
    table = fit.tidy(conf_int=True, exponentiate=True)
    np.testing.assert_allclose(table[["conf.low", "conf.high"]], np.exp(fit.confint()))


@pytest.mark.parametrize("verb", ["boxcox", "bptest", "dwtest", "shapiro_test", "sse"])
def test_verbs_of_least_squares_refuse_it(d, verb):
    arguments = [{"x": 1, "(Intercept)": 0}] if verb == "sse" else []
    with pytest.raises(LinmodError, match="no meaning for a generalized"):
        getattr(linmod, verb)(glm("i ~ x", d, family="poisson"), *arguments)


def test_anova_compares_only_what_is_comparable(d):
    fit = glm("i ~ x", d, family="poisson")
    for other, message in [(lm("i ~ 1", d), "cannot compare"), (glm("i ~ 1", d), "units")]:
        with pytest.raises(LinmodError, match=message):
            anova(other, fit)
        assert len(linmod.aic(other, fit)) == 2


@pytest.mark.parametrize(("family", "more"), [("quasipoisson", 2), ("poisson", 1)])
def test_dask_takes_one_pass_an_iteration(d, family, more):
    data = d[["i", "x", "w"]].assign(g=d["g"].astype("category"))
    started = mock.Mock()
    with Callback(start=started):
        fit = glm("i ~ x + g", dd.from_pandas(data, 4), family=family, weights="w")
        repr(fit.summary())
    assert started.call_count == fit.iter + more
    whole = glm("i ~ x + g", data, family=family, weights="w")
    same(fit, whole)
    np.testing.assert_allclose(fit.cooks_distance().compute(), whole.cooks_distance())
    np.testing.assert_allclose(fit.anova().table, whole.anova().table)
    np.testing.assert_allclose(fit.vcov(type="HC3"), whole.vcov(type="HC3"))


def test_many_rows_in_cells_and_blocks_solve_the_score_equations():
    random = np.random.default_rng(0)
    size = 150_000
    data = pd.DataFrame({"x": random.normal(size=size), "g": random.integers(0, 12, size)})
    data["y"] = random.poisson(np.exp(data["x"] / 2 + data["g"] / 12))
    for formula in ("y ~ x + factor(g)", "y ~ x + g", "y ~ 0 + factor(g) + offset(x/2)"):
        fit = glm(formula, data, family="poisson")
        score = fit.model_matrix().T @ fit.resid(type="response")
        np.testing.assert_allclose(score / size, 0, atol=1e-8)
        assert fit.deviance() == pytest.approx((fit.resid() ** 2).sum())
    assert glm("y ~ x", data, family="poisson").null_deviance == pytest.approx(
        (glm("y ~ 1", data, family="poisson").resid() ** 2).sum()
    )


def test_a_fit_pickles(d):
    fit = glm("factor(h) ~ x + g", d, family="binomial", link="cloglog")
    assert repr(pickle.loads(pickle.dumps(fit)).summary()) == repr(fit.summary())


def test_means_that_an_inverse_link_sends_to_zero_are_an_error():
    data = {
        "y": [18.8, 19.3, 20.5, 15.6, 12.7, 13.7, 16.4, 29.1, 18.1, 23.0, 4.7, 49.2, 11.1],
        "g": list("cabacaaaababb"),
        "t": [
            1.477,
            1.862,
            1.099,
            0.787,
            1.187,
            0.507,
            1.237,
            1.117,
            1.608,
            0.825,
            0.951,
            1.438,
            0.729,
        ],
    }
    with pytest.raises(DataError, match="did not converge"):
        glm("y ~ g + offset(log(t))", data, link="inverse")
    small = glm("I(y * 1e-15) ~ g", data, link="inverse")
    np.testing.assert_allclose(small.fitted_values * 1e15, lm("y ~ g", data).fitted_values, 1e-3)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("epsilon", [1e-3, 1e-8])
def test_the_deviance_is_that_of_the_fitted_means_with_a_last_pass_or_without(family, epsilon):
    for seed in range(40):
        random = np.random.default_rng(seed)
        x, w = random.standard_t(5, size=60), random.integers(1, 2 + seed, 60)
        y = random.binomial(1, 1 / (1 + np.exp(-x)))
        fit = glm("y ~ x", {"x": x, "y": y}, family=family, weights=w, epsilon=epsilon)
        assert fit.deviance() == pytest.approx(residuals(fit) @ residuals(fit), rel=1e-13)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_long_response_of_few_counts(family, weighted):
    random = np.random.default_rng(1)
    x, w = random.normal(size=900), random.integers(0, 4, 900) if weighted else np.ones(900)
    law = scipy.stats.bernoulli if family == "binomial" else scipy.stats.poisson
    y = law.rvs(0.3 + 0.3 * (x > 0), random_state=random)
    fit = glm("y ~ x", family=family, weights=w if weighted else None)
    null = 2 * w @ (law.logpmf(y, y) - law.logpmf(y, np.average(y, weights=w)))
    assert fit.null_deviance == pytest.approx(null, rel=1e-13)
    assert fit.aic() == pytest.approx(4 - 2 * w @ law.logpmf(y, fit.fitted_values), rel=1e-13)
