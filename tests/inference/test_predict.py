import numpy as np
import pandas as pd
import pytest

from linmod import DataError, LinmodError, LinmodWarning, anova, augment, confint, lm, predict

REMEMBERED = [
    "I(x - mean(x)) + I(scale(z)^2) + cut(w, 3)",
    "poly(x, 2):g + bs(z, df = 4) + ns(w, 2)",
    "as.numeric(o) + as.numeric(factor(g)) + factor(i, labels = 'n')",
    "relevel(g, 'low') + I(o > 'S') + I(day - min(day)) + l",
    "interaction(g, h) + I(x > quantile(x, 0.3)) + C(i, sum)",
]


@pytest.mark.parametrize("right", REMEMBERED)
@pytest.mark.parametrize("rows", [[7], [30, 2, 11]])
def test_any_training_rows_get_their_fitted_values(d, right, rows):
    fit = lm(f"y ~ {right}", d)
    new = d.loc[rows].astype({"o": str})
    pd.testing.assert_series_equal(predict(fit, new), fit.fitted_values[rows])
    new["g"] = pd.Categorical(new["g"], ["high", "low", "Mid"])
    pd.testing.assert_series_equal(predict(fit, new), fit.fitted_values[rows])


def test_one_row_out_for_each_row_in(awkward_fit, d):
    new = d[d["g"] != "low"].head(4).set_axis(list("aabb"))
    assert list(predict(awkward_fit, new, interval="confidence").index) == list("aabb")
    assert predict(awkward_fit, new.head(0), se_fit=True).shape == (0, 2)


def test_a_missing_predictor_gives_nan(d):
    fit = lm("y ~ x + g", d)
    new = {"x": [1, None, 3], "g": ["low", "low", None]}
    assert predict(fit, new).isna().tolist() == [False, True, True]
    assert predict(fit, {"x": [None], "g": [None]}).isna().all()
    by_term = predict(fit, new, type="terms").isna().to_numpy()
    assert by_term.tolist() == [[False, False], [True, False], [False, True]]


@pytest.mark.parametrize(
    ("right", "new", "words"),
    [
        ("g", {"g": ["lwo"]}, "g has a level.*'lwo'.*'low'"),
        ("factor(i)", {"i": [77]}, "'77'"),
        ("as.numeric(o)", {"o": ["XL"]}, "'XL'"),
        ("x + z", {"x": [1]}, "no column 'z'"),
        ("x", {"x": ["1"]}, "'x' held numbers"),
        ("g", {"g": [1]}, "'g' held text"),
        ("day", {"day": [19_000]}, "'day' held dates"),
        ("rank(x)", {"x": [1]}, "depends on the other rows"),
    ],
)
def test_new_data_that_does_not_match(d, right, new, words):
    z = [1.0]  # noqa: F841  (R would take it from the workspace)
    with pytest.raises(DataError, match=words):
        predict(lm(f"y ~ {right}", d), new)


def test_the_callers_values_are_remembered(d):
    scope = {"k": 2, "cube": lambda x: x**3, "centre": lambda x: x - x.mean()}
    fit = lm("y ~ I(x^k) + cube(z)", d, env=scope)
    scope["k"] = 5
    np.testing.assert_allclose(predict(fit, d.head(1)), fit.fitted_values.head(1))
    with pytest.raises(DataError, match="depends on the other rows"):
        predict(lm("y ~ centre(x)", d, env=scope), d.head(3))


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_rank_deficient_fit_predicts_only_what_it_determines(d, unit):
    data = d.assign(x=d["x"] * unit, total=(d["x"] + d["z"]) * unit)
    fit = lm("y ~ x + z + total + g * h", data, subset="!(g == 'low' & h == 'p')")
    new = data[data["g"] == "Mid"].head(3).copy()
    new.loc[new.index[1], "total"] *= 1.01
    new.loc[new.index[2], ["g", "h"]] = ["low", "p"]
    with pytest.warns(LinmodWarning, match="2 row"):
        assert predict(fit, new).isna().tolist() == [False, True, True]


def test_a_weighted_prediction_interval_needs_weights(d):
    fit = lm("y ~ x", d, weights="1/x")
    with pytest.raises(LinmodError, match="weights="):
        predict(fit, d, interval="prediction")
    got = predict(fit, d, interval="prediction", weights="1/x")
    pd.testing.assert_frame_equal(got, predict(fit, interval="prediction"))


def test_standard_errors_keep_their_digits_far_from_zero(d):
    near = predict(lm("y ~ i", d), d, se_fit=True)
    far = d.assign(i=d["i"] + 10**7)
    pd.testing.assert_frame_equal(predict(lm("y ~ i", far), far, se_fit=True), near, rtol=1e-12)


def test_terms_add_up_to_the_prediction(d):
    fit = lm("y ~ x * g + z", d, weights="w")
    terms = predict(fit, d, type="terms")
    np.testing.assert_allclose(terms.sum(axis=1) + terms.attrs["constant"], fit.fitted_values)


def test_confint_picks_coefficients(d):
    fit = lm("y ~ x + z", d)
    pd.testing.assert_frame_equal(confint(fit, "z"), confint(fit).tail(1))
    with pytest.raises(LinmodError, match="between 0 and 1"):
        confint(fit, level=95)


def test_augment_on_other_rows(d):
    fit = lm("log(y) ~ x + m", d, na_action="exclude")
    own = augment(fit, d)
    assert own.shape == (len(d), d.shape[1] + 6)
    np.testing.assert_allclose(augment(fit, newdata=d)[".resid"], own[".resid"])
    added = augment(fit, newdata={"x": [1], "m": [0]}, interval="confidence", se_fit=True)
    assert list(added) == ["x", "m", ".fitted", ".lower", ".upper", ".se.fit"]


def test_anova_compares_only_like_with_like(d):
    fit = lm("y ~ x", d)
    for other, words in [
        (lm("y ~ x + m", d), "48 and 45"),
        (lm("log(y) ~ x", d), "different responses"),
        (lm("y ~ x + z", d, weights="w"), "weights"),
        (lm("y ~ x + z", d.assign(y=d["y"] + 1)), "values of y"),
    ]:
        with pytest.raises(LinmodError, match=words):
            anova(fit, other)
    assert anova(fit, lm("y ~ x + z", d.iloc[::-1])).table["Df"][2] == 1


@pytest.mark.parametrize("own", [lambda v: v / np.nanmax(v), lambda v: np.nan_to_num(v, nan=v[-1])])
def test_functions_of_a_whole_column_are_caught(d, own):
    data = d.sort_values("m", na_position="first").iloc[np.r_[3, 0:3, 4:48]]
    with pytest.raises(DataError, match="depends on the other rows"):
        predict(lm("y ~ own(m)", data), data.head(3))


def test_a_function_that_has_changed_is_caught(d):
    factor = [2]
    fit = lm("y ~ scaled(x)", d, env={"scaled": lambda v: v * factor[0]})
    factor[0] = 5
    with pytest.raises(DataError, match="has changed"):
        predict(fit, d)


def test_the_time_zone_is_the_fits(d):
    d["t"] = pd.date_range("2020-01-01 22:00", periods=48, tz="America/New_York")
    fit = lm("y ~ as.Date(t)", d)
    np.testing.assert_allclose(predict(fit, {"t": d["t"].dt.tz_convert("UTC")}), fit.fitted_values)
    with pytest.raises(DataError, match="time zone"):
        predict(fit, {"t": d["t"].dt.tz_localize(None)})


@pytest.mark.parametrize("dtype", [int, float])
def test_a_level_is_the_same_as_an_integer_or_a_float(d, dtype):
    data = d.assign(k=(d["i"] * 100_000).astype(dtype))
    for right in ("factor(k)", "factor(k, levels = 1e5 * (1:9))"):
        fit = lm(f"y ~ {right}", data)
        for other in (int, float):
            np.testing.assert_allclose(predict(fit, data.astype({"k": other})), fit.fitted_values)


def test_single_values_and_rows_serve_as_new_data(d):
    fit = lm("y ~ x + g + l", d.astype({"l": "category"}))
    want = predict(fit, {"x": [1, 2], "g": ["low"] * 2, "l": [True] * 2})
    pd.testing.assert_series_equal(predict(fit, {"x": [1, 2], "g": "low", "l": True}), want)
    assert predict(fit, d.iloc[0]).item() == pytest.approx(fit.fitted_values[0])
    assert lm("y ~ 0 + x", env={"y": [2.0], "x": [1.0]}).predict({"x": [5]}).item() == 10


def test_augment_refuses_other_rows_under_the_same_index(d):
    with pytest.raises(DataError, match="newdata"):
        augment(lm("y ~ x", d), d.sort_values("x", ignore_index=True))


def test_ties_do_not_hide_that_the_rows_differ(d):
    d["y"] = np.arange(48) % 4
    with pytest.raises(LinmodError, match="not the same"):
        anova(lm("y ~ x", d, subset="1:24"), lm("y ~ x + z", d, subset="25:48"))
    with pytest.raises(LinmodError, match="not the same"):
        anova(lm("y ~ x", d.drop(0)), lm("y ~ x + z", d.drop(4)))
    renumbered = d.dropna().reset_index(drop=True)
    assert anova(lm("y ~ x", renumbered), lm("y ~ x + m", d)).table["Df"][2] == 1


def test_ways_to_give_clusters(d):
    fit = lm("y ~ x + m", d)
    d["late"] = d["i"]
    for same in (d["i"], d.dropna()["i"], d.dropna()["i"].to_numpy(), "late", "~ factor(i)"):
        np.testing.assert_allclose(fit.vcov(cluster=same), fit.vcov(cluster="i"))
    for same in (d[["i", "g"]], ["i", "g"]):
        np.testing.assert_allclose(fit.vcov(cluster=same), fit.vcov(cluster="i + g"))


def test_a_nearly_aliased_column_does_not_spoil_the_fits_own_rows(d):
    d["x"] = 10.0 ** (d["x"] - 5)
    d["copy"] = d["x"] + 1e-5 * d["z"]
    fit = lm("y ~ x + copy", d)
    assert fit.rank == 2
    np.testing.assert_allclose(predict(fit, d), fit.fitted_values)


@pytest.mark.parametrize("term", ["interaction(g, x > 0)", "interaction(x > 0, g, drop = TRUE)"])
def test_an_unseen_level_inside_an_interaction_gives_nan(d, term):
    fit, new = lm(f"y ~ {term}", d), d[:4].astype({"g": object})
    new.loc[new.index[1], "g"] = "other"
    expected = fit.predict(d[:4]).where(new["g"] != "other")
    np.testing.assert_allclose(fit.predict(new, unseen="nan"), expected)
    with pytest.raises(LinmodError, match=r"never saw.*other"):
        fit.predict(new)
