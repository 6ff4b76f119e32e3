"""Arrays, masks and numbers pick the rows that the user meant, or none."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from linmod import DataError, datasets, lm

UNLABELLED = [pl.from_pandas, pa.Table.from_pandas, lambda d: d.to_dict("list")]


@pytest.mark.parametrize("container", [lambda d: d, pl.from_pandas])
@pytest.mark.parametrize("sign", ["-", ""])
def test_numbers_that_could_be_labels_are_refused_with_both_spellings(container, sign):
    data = container(datasets.load("cars"))
    with pytest.raises(DataError) as error:
        lm("dist ~ speed", data, subset=f"{sign}c(22, 34, 48)")
    masks = re.findall(r"write subset=(.*?\]\))\.", str(error.value))
    for mask, rows in zip(masks, [{22, 34, 48}, {21, 33, 47}], strict=True):
        used = lm("dist ~ speed", data, subset=eval(mask, {"np": np, "data": data})).residuals.index
        assert set(used) == (set(range(50)) - rows if sign else rows)


def test_numbers_with_one_reading_are_rs(d):
    assert lm("y ~ x", d.set_axis(d.index + 1), subset="-c(2, 9)").residuals.index[1] == 3
    assert lm("y ~ x", d.set_axis(d.index + 1900), subset="-1").residuals.index[0] == 1901
    assert lm("y ~ x", d, subset="seq(1, 9, by = 2)").residuals.index[-1] == 8
    for subset in ("-1", "11:20", "c(0, 5, 9)"):
        with pytest.raises(DataError, match="ambiguous"):
            lm("y ~ x", d, subset=subset)


@pytest.mark.parametrize("container", UNLABELLED)
def test_a_series_is_not_matched_to_labels_that_the_data_lacks(d, container):
    shuffled = d[["y", "x", "w", "i"]].sample(frac=1, random_state=1)
    data = container(shuffled.reset_index(drop=True))
    fit, want = lm("y ~ x", data), lm("y ~ x", shuffled, weights="w")
    for call in (
        lambda: lm("y ~ x", data, weights=shuffled.w),
        lambda: lm("y ~ x", data, subset=shuffled.w > 1),
        lambda: lm("y ~ w2", data, env={"w2": shuffled.w}),
        lambda: fit.vcov(cluster=shuffled.i),
        lambda: want.predict(data, interval="prediction", weights=shuffled.w),
    ):
        with pytest.raises(DataError, match=r"no row labels.*to_numpy"):
            call()
    got = lm("y ~ x", data, weights=shuffled.w.to_numpy())
    np.testing.assert_allclose(got.coefficients, want.coefficients)
    with pytest.raises(DataError, match="lengths differ"):
        lm("y ~ x", data, weights=pd.Series(np.ones(99)))


def test_an_array_does_not_follow_an_update_to_other_rows(d):
    other, v = d.sort_values("x", ignore_index=True), d.w.to_numpy()
    for options in ({"weights": v}, {"subset": d.x > 2}, {"offset": d.w}, {"subset": [1, 2, 5]}):
        for data in (other, pl.from_pandas(other[["y", "x"]])):
            with pytest.raises(DataError, match=f"`{next(iter(options))}` was an array"):
                lm("y ~ x", d, **options).update(data=data)
    with pytest.raises(DataError, match="`v` was an array"):
        lm("y ~ x", d, weights="v").update(data=other)
    assert lm("y ~ x", d, weights=v).update(data=other, weights=other.w).nobs() == 48


def test_an_array_follows_an_update_to_the_same_rows(d):
    assert lm("y ~ x", d, weights=d.w.to_numpy()).update(data=d.assign(new=1)).nobs() == 48
    fewer = d.drop(index=[3, 7]).iloc[::-1]
    got = lm("y ~ x", d, weights=d.w).update(data=fewer)
    np.testing.assert_allclose(got.coefficients, lm("y ~ x", fewer, weights="w").coefficients)


@pytest.mark.parametrize("container", [lambda d: d, lambda d: d.set_axis([0, 1] * 24), *UNLABELLED])
@pytest.mark.parametrize("na_action", ["omit", "exclude"])
def test_a_fits_own_results_serve_its_update(d, container, na_action):
    d = d[["y", "x", "m", "z"]].assign(w=(d.index != 4) * 1.0)
    fit = lm("y ~ x + m", container(d), subset="z > -1", weights="w", na_action=na_action)
    plain = lm("y ~ x + m", d.dropna().query("z > -1"), weights="w")
    rows = d.loc[plain.cooks_distance()[lambda distance: distance < 0.03].index]
    got = fit.update(subset=fit.cooks_distance() < 0.03)
    np.testing.assert_allclose(got.coefficients, lm("y ~ x + m", rows).coefficients)
    want = plain.update(weights=1 / plain.fitted_values**2)
    for weights in (1 / fit.fitted_values**2, 1 / fit.fitted_values.to_numpy() ** 2):
        np.testing.assert_allclose(fit.update(weights=weights).coefficients, want.coefficients)


def test_a_subset_of_the_wrong_shape(d):
    for subset in (np.where(d.x > 3), 5, d[["x"]] > 2, [[1, 2]]):
        with pytest.raises(DataError, match="one mask"):
            lm("y ~ x", d, subset=subset)
