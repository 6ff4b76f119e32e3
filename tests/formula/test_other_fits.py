"""Another fit in a formula is matched by row, or refused."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import linmod
from linmod import LinmodError, emmeans, glm, lm, predict, residuals, step, update

DROPPING = [
    ("y ~ x + m", {}),
    ("y ~ x + m", {"na_action": "exclude"}),
    ("y ~ x", {"subset": "x > 3"}),
    ("y ~ x + m", {"weights": "w0"}),
]


def assert_same(one, other):
    assert one.nobs() == other.nobs()
    np.testing.assert_allclose(one.coefficients, other.coefficients, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("verb", ["residuals", "fitted", "rstandard", "hatvalues", "dffits"])
@pytest.mark.parametrize(("formula", "options"), DROPPING)
def test_rows_are_matched_whatever_holds_or_orders_them(d, verb, formula, options):
    first = lm(formula, d, **options)
    wanted = lm("z ~ r", d.assign(r=getattr(linmod, verb)(first)))
    assert_same(lm(f"z ~ {verb}(first)", d.sample(frac=1, random_state=1)), wanted)
    numeric = d[["y", "x", "z", "m", "w0"]]
    for data in (pl.from_pandas(numeric), numeric.set_axis(d["g"]), numeric.to_dict("list")):
        first = lm(formula, data, **options)
        assert_same(lm(f"z ~ {verb}(first)", data), wanted)


def test_a_subset_that_reorders_and_data_that_are_part_of_the_fits(d):
    first = lm("y ~ x", d, subset=d.index[::-1])
    part = d[d["x"] > 4]
    assert_same(lm("z ~ resid(first)", part), lm("z ~ r", part.assign(r=first.residuals)))


def test_two_fits_need_no_data(d):
    one, two = lm("y ~ z", d.set_axis(d.index + 100)), lm("x ~ m", d.set_axis(d.index + 100)[::-1])
    both = pd.DataFrame({"a": one.residuals, "b": two.residuals})
    fit = lm("resid(one) ~ resid(two)")
    assert_same(fit, lm("a ~ b", both))
    assert list(fit.residuals.index) == list(both.dropna().index)


def test_other_rows_under_the_same_labels_are_refused(d):
    first = lm("y ~ x", d)
    shuffled = d.sample(frac=1, random_state=1).reset_index(drop=True)
    for data in (shuffled, shuffled[["z"]], pl.from_pandas(shuffled[["z", "x"]])):
        with pytest.raises(LinmodError, match="other values of"):
            lm("z ~ fitted(first)", data)
    with pytest.raises(LinmodError, match="share no column"):
        lm("new ~ fitted(first)", {"new": shuffled["z"].to_numpy()})
    with pytest.raises(LinmodError, match="other values of"):
        lm("resid(first) ~ resid(second)", env={"first": first, "second": lm("z ~ w", shuffled)})
    with pytest.raises(LinmodError, match="no row '40'"):
        lm("y ~ x", d, weights="1/fitted(first)", env={"first": lm("y ~ x", d[:40])})
    with pytest.raises(LinmodError, match="48 rows, and there are 40"):
        lm("z ~ fitted(first)", pl.from_pandas(d[["x", "z"]][:40]))


def test_a_summary_of_a_fit_is_over_its_own_rows(d):
    first = lm("y ~ x + m", d)
    fit = lm("y ~ I(z/sd(resid(first)))", d)
    assert_same(fit, lm("y ~ z", d.assign(z=d["z"] / first.residuals.std())))
    fit = lm("y ~ I(z * sum(w * resid(first), na.rm = TRUE))", d[::-1])
    assert_same(fit, lm("y ~ z", d.assign(z=d["z"] * (d["w"] * first.residuals).sum())))


def test_a_glm_gives_what_its_verbs_and_attributes_give(d):
    counts = glm("i ~ x", d, family="poisson", weights="w")
    for text, values in {
        "resid(counts)": residuals(counts),
        "counts$residuals": counts.residuals,
        "counts.residuals": counts.residuals,
        "predict(counts)": predict(counts),
        'predict(counts, type = "response")': counts.fitted_values,
        "counts.fitted()": counts.fitted_values,
        "weights(counts)": d["w"],
        "counts$weights": counts.weights,
    }.items():
        assert_same(lm(f"y ~ {text}", d), lm("y ~ r", d.assign(r=values)))


def test_reweighting_reads_the_latest_fit_and_other_updates_keep_the_old(d):
    fit = by_hand = lm("y ~ x + z + g", d)
    for _ in range(3):
        fit = update(fit, weights="sigma(fit)/fitted(fit)^2")
        weights = by_hand.sigma() / by_hand.fitted_values**2
        by_hand = lm("y ~ x + z + g", d, weights=weights)
        np.testing.assert_allclose(fit.weights, weights)
    assert_same(update(pickle.loads(pickle.dumps(fit)), "~ . - g"), update(by_hand, "~ . - g"))
    assert_same(step(fit, trace=False), step(by_hand, trace=False))


def test_new_rows_have_the_numbers_of_a_fit_but_not_its_rows(d):
    first = lm("y ~ x", d)
    for formula in ("y ~ g + I(fitted(first)^2)", "y ~ g + first$residuals"):
        with pytest.raises(LinmodError, match=r"no value for new rows.*column"):
            predict(lm(formula, d), d)
    fit = lm("y ~ offset(coef(first)[2] * x) + z", d, weights="1/fitted(first)")
    np.testing.assert_allclose(predict(fit, d[:2]), fit.fitted_values[:2])
    column = lm("y ~ g + I(f^2)", d.assign(f=first.fitted_values))
    means = emmeans(lm("y ~ g + I(fitted(first)^2)", d), "~ g")
    pd.testing.assert_frame_equal(means.table, emmeans(column, "~ g").table)


def test_dask_takes_the_numbers_of_a_fit_and_refuses_its_rows(d):
    parts = dd.from_pandas(d[["x", "y", "z"]], npartitions=3)
    scope = {"first": lm("y ~ x", d), "lazy": lm("y ~ x", parts)}
    formula = "I(y - coef(lazy)[2] * x) ~ I(z/sigma(first))"
    assert_same(lm(formula, parts, env=scope), lm(formula, d, env=scope))
    for formula, data in (("z ~ resid(first)", parts), ("z ~ resid(lazy)", d)):
        with pytest.raises(LinmodError, match="Dask"):
            lm(formula, data, env=scope)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ resid(nothing)", "needs the name of a fit"),
        ("y ~ weights(first)", "first has no weights"),
        ("y ~ first$_model", "cannot use"),
        ("y ~ resid(first, kind = 1)", "no argument 'kind'"),
        ("y ~ I(x * coef(first)[0])", "count from 1 to 2"),
        ('y ~ I(x * coef(first)["X"])', "Did you mean 'x'"),
        ("y ~ coef(first)", "lengths differ"),
        ("resid(first)[-1] ~ x", "shift"),
    ],
)
def test_refusals(d, formula, words):
    with pytest.raises(LinmodError, match=words):
        lm(formula, d, env={"first": lm("y ~ x", d)})
