"""Columns long enough to be read and checked on threads."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from linmod import DataError, lm

ROWS, FORMULA = 300_000, "y ~ a + b + c + g"
CONTAINERS = [
    pd.DataFrame,
    dict,
    lambda columns: pl.DataFrame(columns | {"g": pl.Series(columns["g"].tolist())}),
]


@pytest.fixture
def columns():
    random = np.random.default_rng(1)
    numbers = {name: random.normal(size=ROWS) for name in "yabc"}
    return numbers | {"g": random.choice(np.array(["u", "w", "v"], object), ROWS)}


@pytest.mark.parametrize("container", CONTAINERS)
def test_missing_values_are_found(columns, container):
    columns["y"][0] = columns["c"][-1] = np.nan
    columns["g"][1] = None
    fit = lm(FORMULA, container(columns))
    want = lm(FORMULA, {name: column[2:-1] for name, column in columns.items()})
    assert fit.nobs() == ROWS - 3
    np.testing.assert_allclose(fit.coefficients, want.coefficients, rtol=1e-10)


@pytest.mark.parametrize("container", CONTAINERS)
def test_infinite_values_are_found(columns, container):
    columns["b"][[7, 8]] = np.inf, -np.inf
    with pytest.raises(DataError, match="b is infinite in row 7"):
        lm(FORMULA, container(columns))


def test_a_finite_column_does_not_vouch_for_its_transform(columns):
    fit = lm("y ~ a + b + c + sqrt(a)", pd.DataFrame(columns))
    assert fit.nobs() == (columns["a"] >= 0).sum()


@pytest.mark.parametrize("name", "yabc")
def test_the_least_edit_in_place_never_reaches_a_summary(columns, name):
    fit = lm(FORMULA, pd.DataFrame(columns, copy=False))
    before = columns[name][-5000]
    columns[name][-5000] = np.nextafter(before, np.inf)
    with pytest.raises(DataError, match=f"column '{name}' has changed"):
        fit.summary()


def test_a_polars_categorical_with_gaps_in_its_codes(columns):
    columns["g"][1] = None
    g = pl.Series(["other", "unused", *columns["g"]], dtype=pl.Categorical)[2:]
    got, want = lm(FORMULA, pl.DataFrame(columns | {"g": g})), lm(FORMULA, columns)
    pd.testing.assert_series_equal(got.coefficients, want.coefficients)
