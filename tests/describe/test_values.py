"""Summaries of Series, arrays, lists and frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from recorded.records import assert_close, load

import linmod
from linmod import (
    LinmodError,
    LinmodWarning,
    cor,
    cov,
    favstats,
    iqr,
    mean,
    median,
    quantile,
    sd,
    var,
)

X, Y = [1.0, 4.0, 2.0, 8.0, 5.0], [2.0, 3.0, 3.0, 9.0, 1.0]
FRAME = pd.DataFrame({"x": X, "y": Y}, list("abcde"))


@pytest.mark.filterwarnings("ignore:A standard deviation is zero")
@pytest.mark.parametrize("shape", ["square", "pair", "cross"])
def test_association_is_as_in_r(shape):
    for case in load("describe", "association"):
        d = pd.DataFrame(case["data"], dtype=float)
        given = {"square": [d], "pair": [d.a, d.b], "cross": [d[["a"]], d.iloc[:, 1:]]}[shape]
        function, options = getattr(linmod, case["name"]), {x: case[x] for x in ("method", "use")}
        if case[shape] == "error":
            with pytest.raises(LinmodError):
                function(*given, **options)
        else:
            found = np.ravel(function(*given, **options), order="F")
            assert_close(found, case[shape], rtol=1e-12, atol=1e-14, note=str(case))


def test_quantiles_are_as_in_r():
    for case in load("describe", "quantile"):
        found = quantile(list(map(float, case["x"])), case["probs"], type=case["type"])
        assert list(found.index) == case["names"]
        assert_close(found, case["answer"], rtol=1e-12, note=str(case))


def test_trimmed_means_are_as_in_r():
    for case in load("describe", "trim"):
        found = mean(list(map(float, case["x"])), trim=case["trim"])
        assert_close(found, case["answer"], rtol=1e-12, note=str(case))


@pytest.mark.parametrize("function", [mean, median, sd, var, iqr])
@pytest.mark.parametrize(
    "holder", [list, tuple, np.array, pd.Series, pd.Index, pl.Series, pa.array, pd.array]
)
def test_any_column_gives_what_the_formula_does(function, holder):
    found = function(holder(X))
    assert type(found) is float
    assert found == function("~ x", FRAME)
    assert np.isnan(function(holder([*X, None])))
    assert function(holder([*X, None]), na_rm=True) == found


@pytest.mark.parametrize("holder", [pd.DataFrame, dict, pl.DataFrame, pa.table])
def test_a_frame_gives_each_column_or_pair(holder):
    frame = holder({"x": X, "y": Y})
    pd.testing.assert_series_equal(mean(frame), FRAME.mean())
    pd.testing.assert_series_equal(sd(frame), FRAME.std())
    pd.testing.assert_frame_equal(var(frame), FRAME.cov())
    pd.testing.assert_frame_equal(cor(frame), FRAME.corr())
    assert quantile(frame, 0.5)["50%"].to_dict() == favstats(frame)["median"].to_dict()


def test_a_matrix_is_as_in_r():
    matrix = FRAME.to_numpy()
    assert sd(matrix) == pytest.approx(np.std(X + Y, ddof=1))
    assert_close(var(matrix), FRAME.cov(), rtol=1e-14)
    assert var(X, Y) == cov(x=X, y=Y) == cov(formula="x ~ y", data=FRAME)


def test_options_work_by_group():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.normal(size=60), "y": rng.normal(size=60)})
    d["g"] = pd.Categorical(rng.choice(list("ac"), 60), list("abc"))
    d.loc[d.index[d.g == "a"][0], "y"] = np.nan
    parts = [d[d.g == level] for level in "abc"]
    for na_rm in (False, True):
        for function, options in [(mean, {"trim": 0.2}), (quantile, {"type": 6}), (iqr, {})]:
            wanted = [function(part.y, na_rm=na_rm, **options) for part in parts]
            assert_close(function("y ~ g", d, na_rm=na_rm, **options), wanted, rtol=1e-13)
        for method in ("spearman", "kendall"):
            wanted = [cor(part.y, part.x, method=method, na_rm=na_rm) for part in parts]
            assert_close(cor("y ~ x | g", d, method=method, na_rm=na_rm), wanted, rtol=1e-13)


def test_dates_stay_dates():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-03"]))
    assert mean(days) == median(days) == quantile(days)["50%"] == pd.Timestamp("2020-01-02")


def test_series_are_matched_by_label():
    wanted, shuffled = cor(X, Y), FRAME.y.sort_values()
    assert cor(FRAME.x, shuffled) == wanted
    assert cor(FRAME[["x"]], shuffled).loc["x", "y"] == pytest.approx(wanted)
    assert cor({"x": FRAME.x, "y": shuffled}).loc["x", "y"] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (FRAME.x[1:], FRAME.y[:-1]),
        (FRAME.x, pd.Series(Y)),
        (FRAME.x, FRAME.y.set_axis(list("aabcd"))),
    ],
)
def test_labels_that_differ_are_refused(x, y):
    with pytest.raises(LinmodError, match="to_numpy"):
        cor(x, y)
    assert cor(x, y.to_numpy()) == cor(list(x), list(y))


def test_a_constant_column_warns():
    with pytest.warns(LinmodWarning, match="zero"):
        assert np.isnan(cor(FRAME.assign(k=0.1)).loc["x", "k"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cor(X), "Two variables"),
        (lambda: cor(), "Give two"),
        (lambda: cor(X, Y[1:]), "lengths differ"),
        (lambda: cor(FRAME.x[1:], FRAME.y), "lengths differ"),
        (lambda: cor(X, set(Y)), "must be a Series"),
        (lambda: cor("x", "y", data=FRAME), "in the formula"),
        (lambda: cor(X, Y, method="rank"), "method must be"),
        (lambda: cor(X, Y, use="everything", na_rm=True), "one of them"),
        (lambda: cor(FRAME.assign(g="a")), "Cannot use g.*select_dtypes"),
        (lambda: mean(1, 2), "one list"),
        (lambda: mean(X, trim=10), "at most 0.5"),
        (lambda: mean([X, Y]), "several columns"),
        (lambda: var([X, Y]), "several columns"),
        (lambda: mean(pd.DataFrame()), "no columns"),
        (lambda: quantile(X, 95), "between 0 and 1"),
        (lambda: quantile(X, type=10), "type must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call()
