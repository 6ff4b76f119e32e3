"""The same data in any container or dtype gives the same fit."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from linmod import DataError, LinmodError, coef, lm, model_frame, model_matrix, predict

FORMULA = "y ~ x + i + g + l + m + day"


def with_gaps(d):
    d = d.drop(columns="o").astype({"g": object, "l": object})
    d.loc[8, "g"] = d.loc[9, "l"] = d.loc[10, "day"] = None
    return d


CONTAINERS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: pa.Table.from_pandas(d).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda d: d.astype(object),
    "python strings": lambda d: d.astype({"g": "string[python]"}),
    "small integers": lambda d: d.astype({"i": "uint8"}),
    "sparse": lambda d: d.astype({"m": pd.SparseDtype(float)}),
    "decimals": lambda d: d.assign(x=[decimal.Decimal(str(x)) for x in d["x"]]),
    "categorical": lambda d: d.assign(g=pd.Categorical(d["g"], ["high", "unused", "low", "Mid"])),
    "repeated index": lambda d: d.set_axis([1, 2] * 24),
    "two-level index": lambda d: d.set_index(["h", "w"]),
    "lists": lambda d: d.to_dict("list"),
    "arrays": lambda d: {name: column.to_numpy() for name, column in d.items()},
    "masked": lambda d: {**d, "m": np.ma.masked_equal(d["m"].fillna(-99).to_numpy(), -99)},
    "series": dict,
    "polars": lambda d: pl.from_arrow(pa.Table.from_pandas(d)),
    "polars categorical": lambda d: pl.from_arrow(pa.Table.from_pandas(d)).cast(
        {"g": pl.Categorical}
    ),
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_fit(d, container):
    d = with_gaps(d)
    want, other = lm(FORMULA, d), CONTAINERS[container](d)
    pd.testing.assert_series_equal(coef(lm(FORMULA, other)), coef(want))
    np.testing.assert_allclose(predict(want, other), predict(want, d))
    assert want.nobs() == 42


def test_declared_levels_keep_their_order(d):
    levels = ["low", "Mid", "high"]
    enum = pl.DataFrame(
        {"y": d["y"].to_numpy(), "g": pl.Series(list(d["g"]), dtype=pl.Enum(levels))}
    )
    arrow = pa.Table.from_pandas(d.assign(g=pd.Categorical(d["g"], levels)))
    for data in (enum, arrow):
        assert list(coef(lm("y ~ g", data)).index) == ["(Intercept)", "gMid", "ghigh"]


def test_integers_do_not_wrap_around():
    data = {"x": np.array([100, 110, 120], "int8"), "z": np.array([3, 2, 1], "uint8")}
    columns = model_matrix("~ 0 + I(x^2) + I(-z) + x:z + x:I(x)", data).to_numpy()[0]
    assert columns.tolist() == [10_000, -3, 300, 10_000]


def test_timestamps_count_seconds_and_dates_days():
    stamps = pd.to_datetime(["1970-01-02 00:00:01", "1970-01-03 00:00:00"])
    data = {"naive": stamps, "zoned": stamps.tz_localize("Europe/Berlin"), "day": stamps.date}
    data["span"] = [datetime.timedelta(minutes=1), datetime.timedelta(0)]
    got = model_matrix("~ 0 + naive + zoned + day + span + as.Date(zoned)", data).iloc[0]
    assert got.tolist() == [86_401, 82_801, 1, 60, 1]


def test_any_column_name_will_do(d):
    renamed = d[["y", "x", "z", "w"]].set_axis(["class", 7, "a`b", "log"], axis=1)
    fit = lm("class ~ `7` + `a\\`b` + log(log)", renamed)
    np.testing.assert_array_equal(coef(fit), coef(lm("y ~ x + z + log(w)", d)))
    assert lm("class ~ .", renamed).formula == "class ~ `7` + `a\\`b` + log"


def test_a_repeated_name_matters_only_if_it_is_used(d):
    twice = d[["y", "x", "z", "z"]]
    assert lm("y ~ x", twice).rank == 2
    with pytest.raises(DataError, match="more than one column named 'z'"):
        lm("y ~ z", twice)


def test_a_series_is_matched_by_label(d):
    shuffled = d.sample(frac=1, random_state=1)
    got = lm(
        "y ~ other",
        d,
        weights=shuffled["w"],
        subset=shuffled["x"] > 2,
        env={"other": shuffled["z"]},
    )
    np.testing.assert_array_equal(coef(got), coef(lm("y ~ z", d, weights="w", subset="x > 2")))
    with pytest.raises(DataError, match="lacks '0'"):
        lm("y ~ x", d, weights=d["w"].set_axis(d.index + 1))


def test_variables_come_from_the_callers_scope(d):
    y, x, degree = d["y"].to_numpy(), d["x"].tolist(), 2  # noqa: F841

    def double(values):
        return 2 * values

    want = coef(lm("y ~ poly(x, 2)", d)).to_numpy()
    np.testing.assert_allclose(coef(lm("y ~ poly(double(x), degree)")), want)
    np.testing.assert_allclose([coef(lm("y ~ poly(x, k)")) for k in (1, 2)][1], want)
    with pytest.raises(LinmodError, match="'y' is not a variable"):
        lm("y ~ x", env={})


def test_python_habits(d):
    python = lm("np.log(y) ~ I(x**2) + C(i) + poly(z, 2, raw=True)", d)
    r = lm("log(y) ~ I(x^2) + factor(i) + poly(z, 2, raw = TRUE)", d)
    np.testing.assert_array_equal(coef(python), coef(r))


def test_an_imported_function_does_not_hide_rs(d):
    from math import log  # noqa: F401

    def sqrt(x):
        return x

    assert list(model_matrix("~ 0 + log(x) + sqrt(x)", d).iloc[0]) == [np.log(d["x"][0]), d["x"][0]]


def test_rows_are_listed_by_label_in_python_and_by_number_in_r(d):
    assert list(lm("y ~ x", d, subset=[0, 2, 5]).residuals.index) == [0, 2, 5]
    named = d.set_axis([f"r{at}" for at in d.index])
    assert list(lm("y ~ x", named, subset="c(1, 3, 6)").residuals.index) == ["r0", "r2", "r5"]
    assert lm("y ~ x", d, subset="-(1:8)").nobs() == 40
    with pytest.raises(DataError, match="not clear which rows"):
        lm("y ~ x", d.iloc[::-1], subset=[0, 2, 5])
    with pytest.raises(DataError, match="only 0 and 1"):
        lm("y ~ x", d, subset=d["l"].astype(int).to_numpy())


def test_the_model_frame_holds_the_rows_and_variables_used(d):
    frame = model_frame(lm("log(y) ~ g + m + poly(x, 2)", d, weights="w"))
    assert list(frame) == ["log(y)", "g", "m", "poly(x, 2).1", "poly(x, 2).2", "(weights)"]
    pd.testing.assert_series_equal(frame["m"], d["m"].dropna())


def test_a_matrix_of_contrasts(d):
    codes = pd.DataFrame({"ends": [-1, 0, 1]}, ["low", "Mid", "high"])
    columns = model_matrix("~ g", d, contrasts={"g": codes})
    assert list(columns) == ["(Intercept)", "gends"]
    np.testing.assert_array_equal(columns["gends"], codes["ends"][d["g"]])
    filled = lm("y ~ C(g, codes)", d, env={"codes": np.array([1, -1, 0])})
    np.testing.assert_allclose(filled.fitted_values, lm("y ~ g", d).fitted_values)


@pytest.mark.parametrize("formula", ["y ~ name", "y ~ relevel(factor(name), 'c')"])
def test_a_few_of_very_many_levels_keep_rs_order(formula):
    names = ["D", "b", "c", "A", *(f"n{at}" for at in range(60_000))]
    fit = lm(formula, {"y": np.arange(len(names)), "name": names}, subset="y < 4")
    assert "".join(name[-1] for name in coef(fit).index[1:]) in ("bcD", "AbD")


def test_a_removed_variable_may_be_infinite(d):
    assert lm("y ~ x + log(lone) - log(lone)", d).nobs() == len(d)


def test_a_column_named_like_an_expression_keeps_its_own_missing_values(d):
    assert lm("y ~ `log(x)` + log(x)", d.assign(**{"log(x)": d["m"]})).nobs() == 45


def test_with_no_frame_a_short_series_does_not_cut_the_others(d):
    columns = {"y": d["y"].head(10), "x": d["x"]}
    for options in ({"data": columns}, {"env": columns}):
        with pytest.raises(DataError, match="lengths differ"):
            lm("y ~ x", **options)


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["high", "low", "Mid"])])
def test_polars_text_and_times(d, copies, dtype):
    d = pd.concat([with_gaps(d)] * copies, ignore_index=True)
    d["t"] = pd.date_range("2020-01-01 22:00", periods=len(d), tz="America/New_York")
    other = pl.from_arrow(pa.Table.from_pandas(d)).cast({"g": dtype})
    pd.testing.assert_series_equal(*(coef(lm("y ~ g + as.Date(t)", each)) for each in (other, d)))
