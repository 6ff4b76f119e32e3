import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, RECORDED, assert_close

from linmod import LinmodError, LinmodWarning, cor, cov, favstats, mean, median, sd, var


@pytest.mark.parametrize("case", RECORDED["summaries"], ids=lambda case: case["formula"])
def test_groups_as_recorded(case):
    for function in (mean, median, sd, var):
        found = function(case["formula"], DATA, na_rm=case["na_rm"])
        assert found.index.tolist() == case["labels"]
        assert_close(found, case[function.__name__])
    table = favstats(case["formula"], DATA, na_rm=case["na_rm"])
    assert_close(table[["mean", "sd"]].T, [case["mean"], case["sd"]])
    assert_close(favstats(case["formula"], DATA).iloc[:, :5], case["quartiles"])


def test_pairs_as_recorded():
    assert_close(cov("log(y) ~ x + gap", DATA, na_rm=True), RECORDED["pairs"]["cov"])
    assert_close(cor("log(y) ~ x + gap", DATA, na_rm=True), RECORDED["pairs"]["cor"])
    assert_close(cor("y ~ x | g", DATA), RECORDED["pairs"]["cor_by_g"])


@pytest.mark.parametrize("formula", ["y ~ g | h", "~ y | g + h", "y ~ g * h", "~ y | g | h"])
def test_ways_to_write_two_groupings(formula):
    pd.testing.assert_series_equal(mean(formula, DATA), mean("y ~ g + h", DATA))


def test_missing_values_give_nan_and_are_counted():
    assert np.isnan([f("~ gap", DATA) for f in (mean, median, sd, var)]).all()
    assert np.isnan([f("y ~ gap", DATA) for f in (cov, cor)]).all()
    assert favstats("~ gap", DATA)[["n", "missing"]].to_numpy().tolist() == [[22, 2]]


def test_one_number_is_a_float():
    assert type(mean("~ y", DATA)) is float
    assert mean("y ~ 1", DATA) == mean("~ y", DATA)
    assert mean("~ g == 'a'", DATA) == pytest.approx(1 / 3)


@pytest.mark.parametrize("kind", ["mapping", "polars", "pyarrow", "nullable", "index"])
def test_kinds_of_data(kind):
    columns = {name: RECORDED["data"][name] for name in ("gap", "g")}
    data = {
        "mapping": lambda: columns,
        "polars": lambda: pytest.importorskip("polars").DataFrame(columns, strict=False),
        "pyarrow": lambda: pytest.importorskip("pyarrow").table(columns),
        "nullable": DATA.convert_dtypes,
        "index": lambda: DATA.set_axis(["same"] * len(DATA)),
    }[kind]()
    pd.testing.assert_frame_equal(favstats("gap ~ g", data), favstats("gap ~ g", DATA))


def test_scope_and_awkward_names():
    small = np.array([100, 120, 125], dtype=np.int8)
    assert mean("~ small * 2") == 2 * small.astype(float).mean()
    assert sd("~ v", env={"v": [1, 2, 3]}) == 1
    assert mean("`a b` ~ `c d`", {"a b": [1, 3], "c d": [5, 5]}).index.name == "c d"


@pytest.mark.parametrize("groups", [3, 700])
def test_few_and_many_groups_agree_with_pandas(groups):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"y": rng.normal(size=2000), "g": rng.integers(groups, size=2000)})
    wanted = data.groupby("g")["y"].agg(["min", "median", "max", "mean", "std", "size"])
    assert_close(favstats("y ~ g", data)[["min", "median", "max", "mean", "sd", "n"]], wanted)


def test_extreme_values():
    assert var("~ x", {"x": 1e9 + np.arange(3.0)}) == 1
    assert sd("x ~ g", {"x": [0.1] * 3, "g": ["a"] * 3})["a"] == 0
    assert mean("~ x", {"x": [1, np.inf]}) == median("~ x", {"x": [1, np.inf, np.inf]}) == np.inf
    assert cor("1e200 * y ~ 1e-200 * x", DATA) == pytest.approx(cor("y ~ x", DATA))
    assert np.isnan([f("~ y", DATA[:0]) for f in (mean, median, sd)]).all()
    with pytest.warns(LinmodWarning, match="standard deviation is zero"):
        assert np.isnan(cor("y ~ 0 * x + 0.1", DATA))


def test_the_mean_of_dates_is_a_date():
    data = {"t": pd.to_datetime(["2020-01-01", "2020-01-03"])}
    assert mean("~ t", data) == median("~ t", data) == pd.Timestamp("2020-01-02")
    with pytest.raises(LinmodError, match=r"as\.numeric"):
        favstats("~ t", data)


@pytest.mark.parametrize(
    ("function", "formula", "message"),
    [
        (mean, "~ g", "Cannot use g"),
        (mean, "y", "needs a ~"),
        (mean, "~ yy", "Did you mean 'y'"),
        (mean, "~ poly(x, 2)", "one column"),
        (mean, "y ~ poly(x, 2)", "Cannot group"),
        (mean, "y ~ x + z + w + w0 + gap + I(-x)", "groups"),
        (cor, "~ x", "Two variables"),
    ],
)
def test_refusals(function, formula, message):
    with pytest.raises(LinmodError, match=message):
        function(formula, DATA)
