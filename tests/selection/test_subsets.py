"""regsubsets against trying every subset, and against leaps."""

from itertools import combinations
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recorded import records

from linmod import LinmodError, lm, regsubsets, tidy
from linmod.linalg import subsets


def frame(seed, rows, width):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width)) + random.normal(size=(rows, 3)) @ random.normal(
        size=(3, width)
    )
    y = x @ (random.normal(size=width) * (random.random(width) < 0.6)) + 3 * random.normal(
        size=rows
    )
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_no_subset_is_better(seed, width, nvmax, small_batches):
    data = frame(seed, 14, width)
    centred = (data - data.mean()).to_numpy()
    with mock.patch.object(subsets, "_BATCH_CELLS", 64 if small_batches else 2**19):
        found = regsubsets("y ~ .", data, nvmax=nvmax)
    want = [
        min(
            np.linalg.lstsq(centred[:, x], centred[:, -1])[1][0]
            for x in combinations(range(width), k)
        )
        for k in range(1, min(nvmax, width) + 1)
    ]
    np.testing.assert_allclose(found["rss"], want)


@pytest.mark.parametrize("case", records.load("subsets", "search"), ids=lambda case: case["name"])
def test_as_leaps(d, case):
    found = regsubsets(data=d, **case["arguments"])
    records.assert_table(found.table, case["table"], rtol=1e-8, atol=0)
    assert found.which.apply(lambda row: sorted(row.index[row]), axis=1).tolist() == [
        sorted(names) for names in case["members"]
    ]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + g + o + m + l + offset(w)", {"weights": "w0"}),
        ("y ~ poly(x, 3) + g * z + h:l", {"contrasts": {"g": "contr.sum"}, "subset": "i > 1"}),
        ("log(y) ~ 0 + g + factor(i %% 3) + x:z", {}),
    ],
)
def test_each_subset_is_an_ordinary_fit(d, formula, options):
    full = lm(formula, d, **options)
    method = "forward" if full.coefficients.isna().any() else "exhaustive"
    found = regsubsets(full, nvmax=20, method=method)
    for size, row in found.table.iterrows():
        fit = found.best(size)
        assert (fit.nobs(), fit.rank) == (full.nobs(), found.which.loc[size].sum())
        assert fit.deviance() == pytest.approx(row["rss"])
        np.testing.assert_allclose(fit.predict(d)[fit.residuals.index], fit.fitted_values)
    assert found.best("bic").deviance() == pytest.approx(found["rss"][found["bic"].idxmin()])


def test_part_of_a_factor_keeps_its_name(d):
    found = regsubsets("y ~ x + z + g + h", d)
    assert list(found.best(3).coefficients.index) == ["(Intercept)", "x", "z", "gMid"]
    assert list(tidy(found).columns[-2:]) == ["BIC", "mallows_cp"]
    assert "gMid" in found.to_markdown()


def test_aliased_columns_need_the_forward_search():
    data = frame(0, 8, 12)
    with pytest.raises(LinmodError, match='method="forward"'):
        regsubsets("y ~ .", data)
    found = regsubsets("y ~ .", data, method="forward", nvmax=12)
    assert found.table.index[-1] == 7
    with pytest.raises(LinmodError, match="no cp"):
        found.best("cp")


@pytest.mark.parametrize("width", [90, 301])
def test_a_search_that_cannot_finish_is_refused(width):
    with pytest.raises(LinmodError, match="too long"):
        regsubsets("y ~ .", frame(0, 400, width).assign(y=np.arange(400) % 7), nvmax=45)


def test_the_plot_marks_the_best_size(d):
    found = regsubsets("y ~ x + z + g + h", d)
    curve, best = found.plot(which="bic").lines
    np.testing.assert_array_equal(curve.get_ydata(), found["bic"])
    assert best.get_xdata() == [3]
    assert len(found.plot().axes) == 4


def test_best_takes_a_size_from_the_table_and_the_spelling_of_leaps(d):
    found = regsubsets("y ~ x + z + g", d, force_in=None)
    size = found.table.index.to_numpy()[found["cp"].argmin()]
    assert found.best(size).formula == found.best("Cp").formula == found.best("cp").formula


def test_nothing_to_choose_and_a_position_to_force_are_named(d):
    with pytest.raises(LinmodError, match="aliased"):
        regsubsets("y ~ I(0 * x)", d, method="forward")
    with pytest.raises(LinmodError, match="no term or column 1"):
        regsubsets("y ~ x + z", d, force_in=1)
