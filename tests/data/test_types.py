"""Numbers of any type give what plain numbers give."""

import io
from decimal import Decimal
from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from linmod import DataError, LinmodWarning, coef, lm, mean, model_matrix

Y = [1.0, 3, 2, 7, 4, 9, 5, 6]
IDS = [None, *[10**17 + 1, 10**17 + 2, 2 * 10**17] * 2, 10**17 + 1]


def test_mixed_number_objects():
    mixed = [Decimal("1.5"), Fraction(1, 4), 2, 3.5, np.float32(4), True, None, Decimal("NaN")]
    assert model_matrix("~ 0 + x", {"x": mixed})["x"].tolist() == [1.5, 0.25, 2, 3.5, 4, 1]


@pytest.mark.parametrize(
    "column",
    [
        np.float32,
        np.float16,
        lambda x: pd.array(x, "Float32"),
        lambda x: pd.array(x, "float32[pyarrow]"),
        lambda x: pl.Series(x, dtype=pl.Float32),
        lambda x: pa.array(x, pa.float32()),
    ],
)
def test_short_floats_meet_their_own_boundary(column):
    p = [0.1, 0.2, 0.3, 0.7] * 2
    formula = "~ I(p <= 0.2) + I(0.7 <= p) + I(abs(-p) == 0.3) + I(p %in% c(0.1, 0.3))"
    formula += " + cut(p, c(0.1, 0.3, 0.7), include.lowest = TRUE)"
    pd.testing.assert_frame_equal(*(model_matrix(formula, {"p": x}) for x in (column(p), p)))


@pytest.mark.parametrize(
    "column",
    [
        list,
        lambda x: [np.nan if id is None else id for id in x],
        lambda x: [id and Decimal(id) for id in x],
        lambda x: [id and id + 2**70 for id in x],
        lambda x: pd.array(x, "Int64"),
        lambda x: pd.array(x, "int64[pyarrow]"),
        pl.Series,
        lambda x: pl.Series(x, dtype=pl.Int128),
        pa.array,
    ],
)
def test_a_missing_value_does_not_merge_long_ids(column):
    data, short = {"y": Y, "id": column(IDS)}, {"y": Y, "id": [None, *[1, 2, 3] * 2, 1]}
    np.testing.assert_allclose(*(coef(lm("y ~ factor(id)", x)) for x in (data, short)))
    np.testing.assert_allclose(*(mean("y ~ id", x) for x in (data, short)))
    fits = [lm("y ~ 1", x, subset="!is.na(id)") for x in (data, short)]
    np.testing.assert_allclose(*(fit.vcov(cluster="id") for fit in fits))
    assert lm("y ~ id", data).nobs() == 7


def test_long_ids_are_compared_exactly_or_not_at_all():
    data = {"y": Y, "id": pd.array(IDS, "Int64")}
    assert lm("y ~ 1", data, subset="id == one", env={"one": 10**17 + 2}).nobs() == 2
    with pytest.raises(DataError, match=r"as\.character"):
        lm("y ~ 1", data, subset="id == 100000000000000002")
    assert lm("y ~ 1", data, subset="as.character(id) == '100000000000000002'").nobs() == 2


def test_long_ids_that_pandas_read_as_floats():
    def read(first, **options):
        return pd.read_csv(io.StringIO(f"y,id\n1,\n2,{first}\n4,{first + 1}\n3,{first}"), **options)

    assert lm("y ~ factor(id)", read(10**15 + 1)).rank == 2
    with pytest.raises(DataError, match="Int64"):
        lm("y ~ factor(id)", read(10**17 + 1))
    assert lm("y ~ factor(id)", read(10**17 + 1, dtype="Int64")).rank == 2


def test_partitions_agree_on_how_a_number_is_spelt():
    data = pd.DataFrame({"y": Y, "id": pd.array([None, 1, 10**5, 1, *[10**5, 1] * 2], "Int64")})
    assert lm("y ~ factor(id)", dd.from_pandas(data, 2)).rank == 2


def test_pandas_bins_are_coded_as_rs(d):
    want = coef(lm("y ~ cut(w, c(0, 1, 2, 20))", d))
    bins = pd.cut(d.w, [0, 1, 2, 20])
    for column in (bins, bins.astype("interval")):
        np.testing.assert_allclose(coef(lm("y ~ b", d.assign(b=column))), want)


def test_periods_are_a_factor_on_request():
    data = {"y": Y, "month": pd.period_range("2020-09", periods=4, freq="M")[::-1].repeat(2)}
    with pytest.raises(DataError, match=r"periods.*factor\(month\)"):
        lm("y ~ month", data)
    assert coef(lm("y ~ factor(month)", data)).index[1] == "factor(month)2020-10"


def test_any_arrow_stream_is_a_table(d):
    table = pa.Table.from_pandas(d[["y", "x", "z", "g"]])
    want = lm("y ~ x + g + z", d)
    for data in (table.to_batches()[0], table.to_reader()):
        np.testing.assert_allclose(coef(lm("y ~ x + g", data).update("~ . + z")), coef(want))
    np.testing.assert_allclose(want.augment(newdata=table.to_reader())[".resid"], want.residuals)
    with pytest.raises(DataError, match="must be a pandas"):
        lm("y ~ x", table["x"])


@pytest.mark.parametrize("table", [pa.table, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("cell", [[1, 2], ["a"], {"a": 1}])
def test_cells_with_several_values_are_refused(table, cell):
    with pytest.raises(DataError, match="single values"):
        lm("y ~ x", table({"y": [1, 2], "x": [cell, cell]}))


@pytest.mark.parametrize(
    "labels",
    [
        ["0", "1", "2", "3+"],
        ["control", "10", "20"],
        ["<5", "5", "6"],
        ["0.5", "1.0", "2.0"],
        ["AA", "Aa", "aa"],
        ["AaBb", "AABb", "aabb"],
        ["AB", "Ab", "aB", "ab"],
        ["A", "a"],
    ],
)
def test_ordinary_labels_are_a_factor(d, labels):
    assert lm("y ~ t", d.assign(t=np.resize(labels, 48))).rank == len(labels)


@pytest.mark.parametrize(
    "values",
    [
        ["high", "low", "High"],
        ["no", "No", "yes"],
        ["high", "low", "high."],
        ["high", "low", "ｈｉｇｈ"],
        ["AA", "Aa", "Aa."],
        ["1", "1.0", "2.5"],
        ["1", "2", "unknown"],
        [*"123" * 15, "1", "2", "3x"],
        [1.5, "2.5", 3],
        [str(at) for at in range(30)],
        [str(at / 2) for at in range(30)],
    ],
)
def test_mistyped_text_is_refused_until_it_is_called_a_factor(d, values):
    d["t"] = np.resize(np.array(values, dtype=object), 48)
    with pytest.raises(DataError, match=r"factor\(t\)"):
        lm("y ~ t", d)
    assert lm("y ~ factor(t)", d).rank == len(set(values))


def test_chosen_contrasts_outlast_an_unused_level(d):
    d["f"] = pd.Categorical(d.g, ["unused", "high", "low", "Mid"])
    for chosen, same in [("sum", "sum"), ("base = 3", "base = 2")]:
        np.testing.assert_allclose(
            coef(lm(f"y ~ C(f, {chosen})", d)), coef(lm(f"y ~ C(g, {same})", d))
        )
    with pytest.raises(DataError, match="need the level 'unused'"):
        lm("y ~ C(f, contr.sum(4))", d)


def test_warnings_that_r_gives(d):
    with pytest.warns(LinmodWarning, match="response appeared on the right"):
        lm("y ~ x + y", d)
    with pytest.warns(LinmodWarning, match="beyond boundary knots"):
        lm("y ~ bs(x, 5)", d).predict({"x": [99]})
