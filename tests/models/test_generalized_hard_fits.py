"""glm where R's iterations go astray, and at the edges of its statistics."""

import numpy as np
import pandas as pd
import pytest
import scipy

from linmod import Anova, DataError, LinmodWarning, glm, lm


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("weight", [300, 20_000, 10**8])
def test_a_common_weight_leaves_binary_estimates_as_they_are(link, weight):
    """R starts so near 0 and 1 that its estimates may "converge" at 1e15."""
    data = pd.DataFrame({"x": np.arange(36) % 7, "y": np.arange(36) % 6 == 0, "w": weight})
    fit = glm("y ~ x", data, family="binomial", link=link)
    heavy = fit.update(weights="w")
    np.testing.assert_allclose(heavy.coefficients, fit.coefficients, atol=1e-4)
    np.testing.assert_allclose(heavy.drop1()["Deviance"] / weight, fit.drop1()["Deviance"])


def test_tiny_weights_do_not_stop_the_iterations_early(d):
    fit = glm("l ~ x + z", d, family="quasibinomial")
    light = fit.update(weights="1e-12 + 0*x")
    assert light.diverging == []
    np.testing.assert_allclose(light.coefficients, fit.coefficients, rtol=1e-5)


@pytest.mark.parametrize("size", [40, 200, 400, 2000])
def test_a_diverging_coefficient_is_not_taken_for_aliased(size):
    rows = np.arange(size)
    data = {"b": rows % 5 == 0, "y": (rows % 5 > 0) & (rows % 3 == 0)}
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("y ~ I(1 + b)", data, family="binomial", link="cauchit")
    assert fit.rank == len(fit.diverging) == 2
    assert fit.fitted_values[1] == pytest.approx(data["y"][~data["b"]].mean(), abs=1e-3)


@pytest.mark.parametrize(
    ("family", "link", "shown"),
    [("gaussian", "inverse", "Inf"), ("poisson", "identity", "Inf"), ("Gamma", "identity", "NaN")],
)
def test_the_null_deviance_of_an_impossible_mean(d, family, link, shown):
    fit = glm("i ~ 0 + g", d, family=family, link=link)
    np.testing.assert_equal(fit.null_deviance, float(shown))
    assert all(shown in repr(report) for report in (fit, fit.summary(), fit.anova()))


def test_sigma_without_a_row_is_nan_where_its_square_is_negative():
    data = {"y": [2.77, 5.07, 0.836, 1.73, 0.507], "z": [2.3, 1.35, 2.26, 4.46, 5.87]}
    fit = glm("y ~ z", data, family="Gamma", link="identity")
    assert fit.covratio().isna().tolist() == [False, False, True, False, False]
    assert fit.dfbetas().loc[2].isna().all()


def test_an_excluded_row_has_the_sigma_of_the_deviance(d):
    fit = glm("i ~ m", d, family="poisson", na_action="exclude")
    padded = fit.augment().loc[d["m"].isna(), ".sigma"]
    assert padded.unique() == pytest.approx([(fit.deviance() / fit.df_residual) ** 0.5])


def test_step_writes_out_the_dot_though_it_changes_nothing(d):
    fit = glm("i ~ .", d[["i", "x"]], family="poisson")
    assert "i ~ x" in fit.step(k=0, trace=False).call


def test_a_profile_is_followed_where_scoring_is_slow(d):
    fit = glm("l ~ x + g", d[:30], family="binomial", link="cauchit")
    assert fit.confint().notna().all(axis=None)


def test_a_saturated_fit_has_no_dispersion_to_test_with():
    fit = glm("y ~ x", {"x": [1, 2], "y": [3.0, 7.0]}, family="Gamma")
    assert list(fit.anova().table) == ["Df", "Deviance", "Resid. Df", "Resid. Dev"]
    assert repr(fit.anova(type=2)).split()[-4:] == ["x", "NaN", "1", "NaN"]


def test_the_likelihood_is_that_of_whole_trials(d):
    """As in R, though the fraction is in the weights of failures, or in rounded proportions."""
    with pytest.warns(LinmodWarning, match="non-integer"):
        fit = glm("l ~ x", d, family="binomial", weights="ifelse(l, 1, 1.2)")
    chances = fit.fitted_values.where(d["l"], 1 - fit.fitted_values)
    assert float(fit.log_lik()) == pytest.approx(np.log(chances).sum())
    rounded = glm("round(i/9, 4) ~ x", d, family="binomial", weights="9 + 0*i")
    exact = scipy.stats.binom.logpmf(d["i"], 9, rounded.fitted_values).sum()
    assert float(rounded.log_lik()) == pytest.approx(exact, rel=1e-12)


def test_a_log_link_cannot_give_a_group_its_negative_mean():
    data = {"g": list("aaabbb"), "y": [4, 5, 7, -1, 0.5, -2]}
    with pytest.raises(DataError, match=r'edge of the valid means.*link="identity"'):
        glm("y ~ g", data, family="gaussian", link="log")
    assert glm("y ~ g", data, family="gaussian", link="identity").rank == 2


def test_a_term_has_an_error_in_the_rows_where_it_is_finite():
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("y ~ 0 + g", {"g": list("aabb"), "y": [0, 0, 3, 1]}, family="poisson")
    errors = fit.predict(type="terms", se_fit=True)["se.fit"]["g"]
    np.testing.assert_allclose(errors, [np.nan, np.nan, 0.5, 0.5], rtol=1e-4)


def test_add1_keeps_out_the_rows_that_a_removed_variable_dropped(d):
    found = glm("i ~ x + m - m", d, family="poisson").add1("~ . + z")
    complete = glm("i ~ x", d.dropna(subset="m"), family="poisson").add1("~ . + z")
    np.testing.assert_allclose(found.table, complete.table)


@pytest.mark.parametrize("shift", [1e8, 1e9, 1e10])
def test_least_squares_converges_though_rounding_moves_its_deviance(d, shift):
    fit = glm("y ~ u + g", d.assign(u=d["x"] + shift), family="gaussian")
    assert fit.iter == 2
    assert fit.deviance() == pytest.approx(glm("y ~ x + g", d).deviance(), rel=1e-4)


def test_a_row_with_no_trials_is_no_observation():
    fit = glm("cbind(s, f) ~ 1", {"s": [1, 0, 2], "f": [3, 0, 1]}, family="binomial")
    assert fit.nobs() == 2


def _sparse_cells(seed, rows, levels):
    """Three factors, with too few rows to fill their cells."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({name: rng.integers(levels, size=rows).astype(str) for name in "abc"})
    return data.assign(x=rng.normal(10, 1, rows), y=rng.integers(2, size=rows))


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("seed", range(20))
def test_tiny_weights_do_not_raise_the_rank(seed):
    data, formula = _sparse_cells(seed, 60, 4), "y ~ 0 + a/b/x + x + c"
    fit, linear = glm(formula, data, family="binomial"), lm(formula, data)
    assert fit.coefficients.isna().tolist() == linear.coefficients.isna().tolist()
    np.testing.assert_array_equal(fit.drop1()["Df"], linear.drop1()["Df"])


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("seed", range(3))
def test_every_limit_is_found_when_many_cells_are_separated(seed):
    fit = glm("y ~ a * b + x", _sparse_cells(seed, 60, 5), family="binomial")
    limits = fit.confint()[fit.coefficients.notna()]
    assert limits.notna().all(axis=None)
    assert limits.index[np.isinf(limits).any(axis=1)].tolist() == fit.diverging


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_a_diverging_limit_is_exact_at_any_scale(scale):
    """The six rows with x are all zero, so their deviance is 12 exp(βx)."""
    fit = glm("y ~ 0 + x", {"x": [scale] * 6 + [0, 0], "y": [0] * 7 + [2]}, family="poisson")
    upper = np.log(scipy.stats.chi2.ppf(0.95, 1) / 12)
    np.testing.assert_allclose(fit.confint().iloc[0] * scale, [-np.inf, upper], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Separation")
def test_a_quasi_fit_with_no_residuals_has_no_limits():
    fit = glm("x > 3 ~ x", {"x": [1, 2, 3, 4, 5, 6]}, family="quasibinomial")
    assert fit.confint().isna().all(axis=None)


def test_the_submodels_of_weighted_counts_start_as_those_of_proportions(d):
    """As in R, which hands them the fit's proportions and prior weights."""
    data = d.assign(w=np.arange(len(d)) % 7 + 1)
    options = {"family": "binomial", "link": "cloglog"}
    counts = glm("cbind(i, 9 - i) ~ x + g", data, weights="w", **options)
    shares = glm("i/9 ~ x + g", data, weights="9*w", **options)
    for table in (lambda fit: fit.drop1().table[1:], lambda fit: fit.add1("~ . + z").table):
        np.testing.assert_allclose(table(counts)["Deviance"], table(shares)["Deviance"], rtol=1e-14)


def test_tiny_weights_round_to_no_trials_in_the_likelihood(d):
    assert float(glm("l ~ x", d, family="binomial", weights="1e-11 + 0*x").log_lik()) == 0


def test_a_saturated_fit_has_no_aic_to_compare():
    fit = glm("y ~ x", {"x": [1, 2], "y": [3.0, 7.0]}, family="Gamma")
    assert list(fit.drop1().table) == ["Df", "Deviance"]


def test_separation_does_not_hide_a_maximum_on_the_edge():
    data = {"g": list("aaabbbcccc"), "y": [0, 0, 0, 1, 1, 1, 0, 1, 0, 1]}
    with pytest.raises(DataError, match=r'did not converge.*link="logit"'):
        glm("y ~ g", data, family="binomial", link="log")


@pytest.mark.parametrize(
    ("formula", "y", "family", "link"),
    [
        ("y ~ g", [0, 0, 0, 1, 1, 1, 0, 1, 1], "binomial", "log"),
        ("y ~ g", [0, 0, 0, 1, 0, 1, 0, 1, 0], "binomial", "identity"),
        ("y ~ g", [0, 0, 0, 3, 1, 4, 2, 7, 5], "poisson", "identity"),
        ("y ~ g", [3, 1, 4, 0, 0, 0, 2, 7, 5], "quasipoisson", "identity"),
        ("y ~ 0 + g", [3, 1, 4, 0, 0, 0, 2, 7, 5], "poisson", "identity"),
    ],
)
def test_rounding_does_not_decide_whether_a_maximum_is_on_the_edge(formula, y, family, link):
    data = pd.DataFrame({"g": list("aaabbbccc"), "y": y})
    for seed in range(12):
        shuffled = pd.concat([data] * (1 + seed % 4)).sample(frac=1, random_state=seed)
        with pytest.raises(DataError, match="edge of the valid means"):
            glm(formula, shuffled, family=family, link=link)


def test_a_mean_that_the_design_holds_near_the_edge_is_fitted():
    data = {"x": [1e-15, 1, 2, 3], "y": [0, 3, 4, 5]}
    fit = glm("y ~ 0 + x", data, family="poisson", link="identity")
    assert fit.coefficients["x"] == pytest.approx(12 / 6)


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("level", [0.01, 0.95])
def test_separated_limits_are_those_of_a_general_optimiser(level):
    data = _sparse_cells(1, 24, 3)
    fit = glm("y ~ a * b", data, family="binomial")
    limits = fit.confint(level=level)[fit.coefficients.notna()]
    x = fit.model_matrix()[limits.index].mul(1 - 2 * data["y"], axis=0)

    def least_deviance(name, value):
        others, held = x.drop(columns=name).to_numpy(), value * x[name].to_numpy()
        return scipy.optimize.minimize(
            lambda b: 2 * np.logaddexp(0, held + others @ b).sum(),
            np.zeros(others.shape[1]),
            jac=lambda b: 2 * scipy.special.expit(held + others @ b) @ others,
            tol=1e-9,
        ).fun

    finite = [(name, end) for name in fit.diverging for end in limits.loc[name] if np.isfinite(end)]
    assert finite
    rises = [least_deviance(*each) - fit.deviance() for each in finite]
    np.testing.assert_allclose(rises, scipy.stats.chi2.ppf(level, 1), atol=1e-5)


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize("levels", [10, 40, 60])
def test_every_polynomial_contrast_shares_in_a_diverging_level(levels):
    rows = np.arange(8 * levels)
    data = pd.DataFrame({"g": rows // 8, "x": np.sin(rows)})
    data["y"] = (rows % 3 == 0) & (data["g"] > levels // 4)
    fit = glm("y ~ ordered(g) + x", data, family="binomial")
    assert fit.diverging[: levels // 2] == list(fit.coefficients.index[: levels // 2])
    assert "x" not in fit.diverging
    errors = fit.predict(se_fit=True)["se.fit"]
    assert errors.isna().tolist() == (data["g"] <= levels // 4).tolist()


def test_a_saturated_fit_has_correlations_but_no_f():
    data = {"x": [0, 1], "y": [4, 4]}
    summary = glm("y ~ x", data, family="quasipoisson").summary()
    assert summary.correlation.iloc[0, 1] == pytest.approx(-(0.5**0.5))
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("x ~ I(x)", data, family="quasibinomial")
    assert Anova(fit, test_statistic="F").table["F value"].isna().all()


def test_a_diverging_term_has_no_error_though_another_variable_is_missing():
    data = {
        "g": list("aaaaaabbb"),
        "x": [1, 2, 3, 4, 5, 6, 1, 2, 3],
        "y": [0, 1, 0, 1, 1, 0, 1, 1, 1],
    }
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("y ~ g + x", data, family="binomial")
    found = fit.predict({"g": ["b", "b"], "x": [2, np.nan]}, type="terms", se_fit=True)
    assert found["se.fit"]["g"].isna().all()
    assert found["se.fit"]["x"].notna().tolist() == [True, False]


def test_profile_limits_are_found_where_plain_scoring_swings():
    rng = np.random.default_rng(30)
    data = pd.DataFrame({"x": rng.uniform(size=25), "y": rng.gamma(0.25, 10, 25)})
    fit = glm("y ~ x", data, family="Gamma", link="identity")
    for limit in fit.confint().loc["x"]:

        def deviance(intercept, slope=limit):
            mean = intercept + slope * data.x
            return 2 * ((data.y - mean) / mean - np.log(data.y / mean)).sum()

        lowest = -(limit * data.x).min()
        least = min(map(deviance, lowest + np.geomspace(1e-3, 100, 500)))
        rise = (least - fit.deviance()) / fit.summary().dispersion
        assert rise == pytest.approx(scipy.stats.chi2.ppf(0.95, 1), rel=1e-3)


@pytest.mark.parametrize("order", range(10))
def test_a_profile_goes_on_where_its_line_leaves_the_valid_means(order):
    rng = np.random.default_rng(111)
    data = pd.DataFrame({"g": rng.choice(list("abc"), 50), "x": rng.uniform(size=50)})
    data["y"] = rng.poisson(0.2 + data.x + 3 * (data.g != "a"))
    data = data.sample(frac=1, random_state=order) if order else data
    fit = glm("y ~ g + x", data, family="poisson", link="identity")
    limit = fit.confint("gc", level=0.99).iloc[0, 1]
    x = fit.model_matrix().drop(columns="gc").to_numpy()
    known, y = limit * (data.g == "c").to_numpy(), data.y.to_numpy()
    least = scipy.optimize.minimize(
        lambda beta: 2 * scipy.special.kl_div(y, np.maximum(x @ beta + known, 1e-12)).sum(),
        [1, 3, 1],
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda beta: x @ beta + known},
        tol=1e-12,
    )
    assert least.fun - fit.deviance() == pytest.approx(scipy.stats.chi2.ppf(0.99, 1), rel=1e-4)


def test_a_separated_level_is_named_beside_a_nearly_constant_predictor():
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"g": rng.choice(list("abcd"), 400), "x": 1 + 2e-8 * rng.normal(size=400)})
    data["y"] = rng.binomial(1, 0.5, 400) * (data.g != "c")
    with pytest.warns(LinmodWarning, match="'gc'"):
        assert glm("y ~ 0 + g + x", data, family="binomial").diverging == ["gc"]


def test_a_submodel_that_scoring_cannot_finish_still_has_its_deviance():
    rng = np.random.default_rng(35)
    data = pd.DataFrame(rng.normal(size=(40, 2)), columns=["x", "z"])
    data["g"] = rng.choice(list("abc"), 40)
    data["y"] = data.x + rng.normal(size=40) > 0
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("y ~ g * bs(x, 5) + z * g", data, family="binomial", link="probit")
    table = fit.drop1()
    assert table["Df"].iloc[1:].tolist() == [10, 2]
    assert table["Deviance"].iloc[2] < 1e-4  # It separates the rows too.


def test_a_mean_that_may_be_zero_has_no_lower_limit_on_the_log_scale():
    data = {"g": list("aaabbb"), "y": [0.1, 0.3, 0.2, 5, 9, 7]}
    limits = glm("y ~ 0 + g", data, link="log").confint()
    assert limits.iloc[0, 0] == -np.inf
    assert np.isfinite(limits.to_numpy().ravel()[1:]).all()
