"""Error strata: what is refused, and what must not change the answer."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import linmod
from linmod import LinmodError, aov, datasets, emmeans, emtrends, lm, pairs, tidy, update

SPLIT = "Y ~ N * V + Error(B/V)"


@pytest.fixture
def oats():
    return datasets.load("oats")


def subjects(sizes, times=3, seed=1):
    random = np.random.default_rng(seed)
    subject = np.repeat(np.arange(sum(sizes)), times)
    group = np.repeat(np.arange(len(sizes)), sizes)[subject]
    labels = {"s": subject, "g": group, "t": np.arange(len(subject)) % times}
    d = pd.DataFrame({name: name + pd.Series(x).astype(str) for name, x in labels.items()})
    return d.assign(y=group + random.normal(size=sum(sizes))[subject] + random.normal(size=len(d)))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one, other, rtol=1e-7, check_categorical=False)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.sample(frac=1, random_state=1),
        lambda d: d.set_axis([0] * len(d)),
        lambda d: d.astype({"B": str, "V": str, "N": str}),
        lambda d: d.assign(B=d.B.cat.add_categories("unused").cat.as_ordered()),
        lambda d: d.assign(N=d.N.cat.as_ordered()),
        lambda d: d.assign(Y=d.Y + 1e9),
        lambda d: pd.concat([d, d.head(3).assign(B=None)]),
        lambda d: pl.DataFrame({name: list(column) for name, column in d.items()}),
    ],
)
def test_the_form_of_the_data_changes_nothing(oats, change):
    one, other = aov(SPLIT, oats), aov(SPLIT, change(oats))
    assert_same(tidy(one), tidy(other))
    assert_same(*(tidy(pairs(emmeans(fit, "~ V | N"))).iloc[:, -5:] for fit in (one, other)))


def test_small_units_are_not_taken_for_rounding_error(oats):
    d = oats.assign(x=np.sin(np.arange(72)))
    tables = [tidy(aov(f"Y ~ I(x * {k}) + N * V + Error(B/V)", d)) for k in (1, 1e-12, 1e12)]
    for table in tables[1:]:
        assert_same(table.iloc[:, 2:], tables[0].iloc[:, 2:])


def test_an_offset_a_subset_and_odd_names(oats):
    d = oats.rename(columns={"B": "my block"}).assign(z=np.arange(72.0))
    fit = aov("Y ~ N * V + offset(z) + Error(`my block`/V)", d, subset="N != '0.0cwt'")
    plain = aov(SPLIT, oats.assign(Y=oats.Y - d.z).query("N != '0.0cwt'"))
    assert_same(tidy(fit).iloc[:, 1:], tidy(plain).iloc[:, 1:])


def test_a_numeric_unit_is_refused_and_factor_mends_it(oats):
    d = oats.assign(B=oats.B.cat.codes)
    with pytest.raises(LinmodError, match=r"B in Error\(\) must be a factor.*factor\(B\)"):
        aov(SPLIT, d)
    mended = aov("Y ~ N * V + Error(factor(B)/V)", d)
    assert_same(tidy(mended).iloc[:, 1:], tidy(aov(SPLIT, oats)).iloc[:, 1:])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda d: d.drop(1), "(B = I, V = Victory, N = 0.2cwt) is missing"),
        (lambda d: d.assign(Y=d.Y.mask(d.index == 1)), "left out for a missing value: 1"),
        (lambda d: d.iloc[4:], "(B = I, V = Victory, N = 0.6cwt) is missing"),
        (lambda d: pd.concat([d, d.head(1)]), "N = 0.0cwt) has 2 rows where others have 1"),
    ],
)
def test_imbalance_names_its_cells_and_whole_blocks_mend_it(oats, change, named):
    with pytest.raises(LinmodError, match=r"mixed model.*levels of B that are complete") as error:
        aov(SPLIT, change(oats))
    assert named in str(error.value)
    assert aov(SPLIT, change(oats), subset="B != 'I'").nobs() == 60


def test_units_that_do_not_cross_evenly_are_refused():
    row, column = np.divmod(np.arange(16), 4)
    d = pd.DataFrame({"r": row, "c": column, "y": np.sin(np.arange(16))}).query("r != c")
    with pytest.raises(LinmodError, match=r"\(factor\(r\) = 2, factor\(c\) = 2\) is missing"):
        aov("y ~ 1 + Error(factor(r) + factor(c))", d)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Y ~ N + Error(B) + Error(V)", "one Error"),
        ("Y ~ N * Error(B)", "one Error"),
        ("Y ~ N + Error()", "one Error"),
        ("Y ~ N + Error(1)", "factors that label"),
        ("Y ~ 0 + N + Error(B)", "intercept"),
        ("cbind(Y, -Y) ~ N + Error(B)", "one response"),
        ("Y ~ N * V + Error(B:V + B:N)", "pool two errors"),
        ("Y ~ N * V + Error(interaction(B, V) + B)", "larger units first"),
    ],
)
def test_refused_formulas(oats, formula, message):
    with pytest.raises(LinmodError, match=message):
        aov(formula, oats)


def test_weights_are_refused_and_lm_points_to_aov(oats):
    with pytest.raises(LinmodError, match="Weights"):
        aov(SPLIT, oats, weights="Y")
    with pytest.raises(LinmodError, match="fit it with aov"):
        lm(SPLIT, oats)


SERVED = {"summary", "tidy", "emmeans", "emtrends", "update", "nobs", "model_frame", "model_matrix"}
METHODS = {
    name: function
    for name, function in inspect.getmembers(linmod.StratifiedModel, inspect.isfunction)
    if function.__name__ in linmod.__all__ and function.__name__ not in SERVED
}


@pytest.mark.parametrize("name", METHODS)
def test_every_other_verb_refuses(oats, name):
    verb = METHODS[name]
    others = list(inspect.signature(verb).parameters.values())[1:]
    needed = ["~ N" for x in others if x.default is x.empty and x.kind is x.POSITIONAL_OR_KEYWORD]
    with pytest.raises(LinmodError, match=f"{verb.__name__} has no meaning for a fit with error"):
        verb(aov(SPLIT, oats), *needed)


@pytest.mark.parametrize(
    "name", ["coefficients", "residuals", "fitted_values", "effects", "rank", "df_residual"]
)
def test_attributes_that_need_one_error_refuse(oats, name):
    with pytest.raises(LinmodError, match=f"{name} has no meaning"):
        getattr(aov(SPLIT, oats), name)


def test_the_advised_lm_has_the_lowest_stratum_s_residuals(oats):
    within = aov(SPLIT, oats).summary()["Within"].loc["Residuals"]
    assert lm("Y ~ N * V + B/V", oats).deviance() == pytest.approx(within["Sum Sq"])


def test_update_keeps_the_strata(oats):
    fit = aov(SPLIT, oats)
    smaller = update(fit, "log(.) ~ . - N:V")
    assert smaller.formula == "log(Y) ~ N + V + Error(B/V)"
    assert_same(tidy(smaller), tidy(aov(smaller.formula, oats)))
    fewer = tidy(aov(SPLIT, oats.query("B != 'I'")))
    assert_same(tidy(update(fit, subset="B != 'I'")), fewer)
    assert_same(tidy(update(fit, data=oats.query("B != 'I'"))), fewer)
    with pytest.raises(LinmodError, match="Call aov"):
        update(fit, ". ~ N")


def test_it_pickles_and_exports(oats):
    fit = aov(SPLIT, oats)
    copy = pickle.loads(pickle.dumps(fit))
    assert repr(copy) == repr(fit)
    assert_same(emmeans(copy, "V").table, emmeans(fit, "V").table)
    assert_same(tidy(update(copy, ". ~ . - N:V")), tidy(update(fit, ". ~ . - N:V")))
    assert fit.summary().to_html().count("<table") == fit.to_html().count("<table") == 3


def test_without_strata_it_is_a_linear_model(oats):
    fit, plain = aov("Y ~ B + V", oats), lm("Y ~ B + V", oats)
    for verb in (linmod.confint, linmod.dfbetas, lambda x: linmod.tukey_hsd(x)["V"]):
        assert_same(verb(fit), verb(plain))
    assert update(fit, ". ~ B").call == "aov(formula = Y ~ B, data = oats)"


def test_no_subject_gets_a_column():
    d = subjects([10_000, 10_000], 6)
    tracemalloc.start()
    table = tidy(aov("y ~ g * t + Error(s/t)", d))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["df"].tolist() == [1, 19_998, 5, 5, 99_990]
    assert peak < 100e6


def test_means_of_unequal_groups_are_those_of_the_subjects_means():
    d = subjects([3, 8, 5])
    by_subject = lm("y ~ g", d.groupby(["s", "g"], as_index=False).y.mean())
    for formula in ("y ~ g * t + Error(s)", "y ~ g + t + Error(s/t)", "y ~ g * t + Error(g:s)"):
        assert_same(emmeans(aov(formula, d), "g").table, emmeans(by_subject, "g").table)


def test_a_mean_at_one_time_pools_both_strata():
    d = subjects([3, 8])
    fit = aov("y ~ g * t + Error(s)", d)
    errors = tidy(fit).query("term == 'Residuals'")
    parts = errors["meansq"].to_numpy() * [1 / 3, 2 / 3]
    table = emmeans(fit, "~ g | t").table
    np.testing.assert_allclose(table["emmean"], d.groupby(["t", "g"]).y.mean())
    np.testing.assert_allclose(table["SE"] ** 2, parts.sum() / np.tile([3, 8], 3))
    np.testing.assert_allclose(table["df"], parts.sum() ** 2 / (parts**2 / errors["df"]).sum())


def test_a_mean_over_crossed_units_has_the_variance_of_both(oats):
    fit = aov("Y ~ 1 + Error(B + N)", oats)
    rows, columns, within = tidy(fit)["meansq"]
    assert emmeans(fit, "~ 1").table["SE"][0] ** 2 == pytest.approx((rows + columns - within) / 72)


def test_incomplete_blocks_give_the_intra_block_comparisons():
    block, place = np.divmod(np.arange(21), 3)
    a = (block + np.array([0, 1, 2])[place]) % 7
    d = pd.DataFrame({"b": block, "a": a}).astype(str).radd("x")
    d["y"] = np.random.default_rng(1).normal(size=21) + block
    fits = aov("y ~ a + Error(b)", d), lm("y ~ b + a", d)
    assert_same(*(pairs(emmeans(fit, "a")).table for fit in fits))


def test_a_stratum_with_no_error_lends_none_from_another(oats):
    fit = aov("Y ~ N * V + Error(V)", oats)
    assert pairs(emmeans(fit, "V")).table["SE"].isna().all()
    plain = pairs(emmeans(lm("Y ~ N * V", oats), "N")).table
    assert_same(pairs(emmeans(fit, "N")).table, plain)


def test_an_empty_cell_has_no_mean():
    d = subjects([3, 4, 3]).assign(a=lambda d: d.g == "g0", b=lambda d: d.g == "g1")
    table = emmeans(aov("y ~ a * b * t + Error(s)", d), "~ a * b").table
    np.testing.assert_allclose(table["emmean"], [*d.groupby("g").y.mean().iloc[[2, 0, 1]], np.nan])


def test_slopes_within_subjects_use_the_lower_stratum():
    d = subjects([4, 6]).assign(x=lambda d: d.t.str[1].astype(float))
    fits = aov("y ~ g * x + Error(s)", d), lm("y ~ s + g:x", d)
    table = emtrends(fits[0], "g", "x").table
    np.testing.assert_allclose(table[["x.trend", "SE"]], tidy(fits[1]).iloc[-2:, 1:3])
    assert (table["df"] == fits[1].df_residual).all()


def test_means_take_no_other_covariance(oats):
    with pytest.raises(LinmodError, match="error strata"):
        emmeans(aov(SPLIT, oats), "V", vcov="HC3")


def test_a_perfect_fit_has_a_warning(oats):
    with pytest.warns(linmod.LinmodWarning, match="perfect fit"):
        aov(SPLIT, oats.assign(Y=0.3 * oats.N.cat.codes + 0.1 * oats.B.cat.codes)).summary()


def test_a_dask_frame_must_be_computed(oats):
    lazy = pytest.importorskip("dask.dataframe").from_pandas(oats, 2)
    with pytest.raises(LinmodError, match=r"compute\(\)"):
        aov(SPLIT, lazy)
    assert_same(tidy(aov(SPLIT, lazy.compute())), tidy(aov(SPLIT, oats)))
