"""Effects of any type, in any table, give the same fit."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from absorbed.panels import panel
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal

from linmod import DataError, augment, feols, fixef, load_model, predict, save_model, summary
from linmod.data import Groups

D = panel(rows=150, sizes=(45, 8, 3), islands=2)
D["a"] = D["a"].astype("Int64").mask(D.index < 2)
DAY = pd.Timestamp("2020-01-01")
TYPES = {
    "floats": lambda a: a.astype(float),
    "fractions": lambda a: a.astype(float) / 10,
    "float32": lambda a: (a / 10).astype("float32"),
    "negative": lambda a: (a - 100).astype("Int8"),
    "sparse": lambda a: a * 1_000_003,
    "long": lambda a: a + 2**60,
    "unsigned": lambda a: a.astype("UInt64") + np.uint64(2**63),
    "longer": lambda a: pd.Series(
        [None if x is pd.NA else 10**30 + int(x) for x in a], dtype=object
    ),
    "text": lambda a: a.astype("string"),
    "python text": lambda a: a.astype("string[python]"),
    "categories": lambda a: pd.Categorical(a, range(200, -1, -1)),
    "timestamps": lambda a: DAY + pd.to_timedelta(a.astype(float), "ms"),
    "zoned": lambda a: DAY.tz_localize("Asia/Tokyo") + pd.to_timedelta(a.astype(float), "h"),
    "dates": lambda a: [None if x is pd.NA else datetime.date.fromordinal(730_000 + x) for x in a],
    "periods": lambda a: (DAY + pd.to_timedelta(a.astype(float), "D")).dt.to_period("D"),
    "durations": lambda a: pd.to_timedelta(a.astype(float), "D"),
}


def assert_same(fit, formula, new):
    plain = feols(formula, D)
    for options in ({}, {"cluster": "a"}, {"cluster": "b + c"}):
        found, wanted = (summary(each, **options).coefficients for each in (fit, plain))
        assert_allclose(found, wanted, rtol=1e-8)
    assert_allclose(predict(fit, new), predict(plain, D), rtol=1e-10)


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("formula", ["y ~ x | a + b", "y ~ x | a^c"])
@pytest.mark.parametrize("partitions", [0, 3])
def test_types(name, formula, partitions):
    d = D.assign(a=TYPES[name](D["a"]))
    if partitions and name == "dates":  # Dask cannot tell what a column of objects holds.
        d["a"] = d["a"].astype(pd.ArrowDtype(pa.date32()))
    if partitions:
        with dask.config.set({"dataframe.convert-string": False}):
            d, new = dd.from_pandas(d, partitions), d
    assert_same(feols(formula, d), formula, new if partitions else d)


@pytest.mark.parametrize("table", [pl.from_pandas, pa.table])
@pytest.mark.parametrize("name", ["long", "text", "dates"])
def test_tables(table, name):
    d = table(D.assign(a=TYPES[name](D["a"])))
    assert_same(feols("y ~ x | a + b", d), "y ~ x | a + b", d)


@pytest.mark.parametrize("effects", ["factor(a) + b", "I(2 * a):I(b < 99) + as.character(b)"])
def test_expressions(effects):
    assert_same(feols(f"y ~ x | {effects}", D), "y ~ x | a + b", D)


def test_new_rows_may_hold_numbers_of_another_type():
    fit = feols("y ~ x | a^c + b", D)
    for dtype in ("float64", "float32", "object"):
        new = D.astype(dict.fromkeys("abc", dtype))
        assert_series_equal(predict(fit, new), predict(fit, D))
    for scale in (1, 100_000):
        d = D.assign(b=D["b"] * scale)
        by_category = feols("y ~ x | a^c + b", d.astype({"b": "category"}))
        assert_series_equal(predict(by_category, d.astype({"b": float})), predict(fit, D))
    assert predict(fit, D.assign(b=D["b"] + 0.5)).isna().all()
    assert predict(fit, D.iloc[:0]).empty


def test_floats_too_long_to_tell_apart():
    with pytest.raises(DataError, match=r"Cannot absorb a: .*Int64"):
        feols("y ~ x | a", D.assign(a=D["a"].astype(float) + 2.0**60))


@pytest.mark.parametrize("effects", ["a", "a + b + c", "g^c + a", "c + t", "t^g"])
def test_dask_with_levels_and_empty_partitions_of_its_own(effects):
    d = (D if "a" in effects else D.dropna()).sort_values("b", ignore_index=True)
    d["t"] = d["b"].map(lambda b: "aB"[b % 2] + "zYx"[b // 6])
    options = {"weights": "w * (z < 1.5)", "subset": "b > 3", "offset": "o"}
    formula = f"y ~ x + of_a + scale(z) | {effects}"
    fit, plain = (feols(formula, data, **options) for data in (dd.from_pandas(d, 11), d))
    assert (
        repr(summary(fit, cluster="a")).split("Obs")[1]
        == (repr(summary(plain, cluster="a")).split("Obs")[1])
    )
    assert_series_equal(fit.residuals.compute(), plain.residuals)
    assert_allclose(augment(fit).compute()[".fitted"], plain.fitted_values)
    kept = d.loc[plain.residuals.index]
    assert_series_equal(predict(fit, dd.from_pandas(kept, 2)).compute(), plain.fitted_values)
    for name, wanted in fixef(plain).items():
        assert_series_equal(fixef(fit)[name], wanted)


def test_a_factor_that_is_nested_in_each_partition_alone():
    d = panel().sort_values("c", ignore_index=True)
    parts = dd.concat([dd.from_pandas(part, 1) for _, part in d.groupby("c")])
    found, wanted = (feols("y ~ x | a", x).vcov(cluster="c") for x in (parts, d))
    assert_allclose(found, wanted)


def test_the_order_of_many_rows_does_not_matter():
    d = panel(rows=250_000, sizes=(20_000, 8, 3))
    found, wanted = (feols("y ~ x | a + b", x).vcov(cluster="a") for x in (d.sort_values("a"), d))
    assert_allclose(found, wanted, rtol=1e-10)


@pytest.mark.parametrize("effect", ["{}", "c^{}"])
def test_levels_that_differ_by_a_space(effect):
    d = D.assign(g=D["g"].mask(D.index < 20, "p "))
    with pytest.raises(DataError, match=r"differ only by spaces.*factor\(g\)"):
        feols("y ~ x | " + effect.format("g"), d)
    assert feols("y ~ x | " + effect.format("factor(g)"), d).df_residual


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("effects", ["a + b + c", "a^g + cut(z, 2)"])
def test_a_saved_fit(name, effects, tmp_path):
    d = D.assign(a=TYPES[name](D["a"]))
    fit = feols(f"y ~ scale(x) + of_a | {effects}", d, cluster="b", weights="w")
    save_model(fit, tmp_path / "fit.json")
    loaded = load_model(tmp_path / "fit.json")
    assert (type(loaded), repr(loaded)) == (type(fit), repr(fit))
    for options in ({}, {"vcov": "const"}):
        assert repr(summary(loaded, **options)) == repr(summary(fit, **options))
    assert_series_equal(predict(loaded, d), predict(fit, d))
    for effect, wanted in fixef(fit).items():
        assert fixef(loaded)[effect].to_dict() == wanted.to_dict()


def test_threads_can_share_levels_that_were_never_looked_up():
    labels = np.arange(200_000)[::-1] * 7
    rows = Groups(np.arange(5), pd.Index(labels[:5]))
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            levels = pd.Index(np.roll(labels, 3))
            for found in pool.map(rows.on, [levels] * 4):
                assert found.codes.tolist() == [3, 4, 5, 6, 7]
