"""What must not change a fit."""

from unittest import mock

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import linmod.rows.partition as blocks
from linmod import anova, hatvalues, lm, vcov
from linmod.linalg import threads
from linmod.rows import cells

FORMULAS = [
    "y ~ x + z",
    "y ~ x + g",
    "y ~ g * h + x",
    "y ~ 0 + g + x:g",
    "y ~ x + I(2 * x) + h + offset(z)",
]
seeds, formulas = st.integers(0, 2**32 - 1), st.sampled_from(FORMULAS)


def frame(seed, size=120):
    random = np.random.default_rng(seed)
    x, z, y = random.normal(size=(3, size))
    groups = {
        "g": random.permutation(np.resize(list("abcd"), size)),
        "h": random.choice(list("pq"), size),
    }
    weights = random.choice([0, 0.5, 1, 3], size, p=[0.1, 0.3, 0.3, 0.3])
    return pd.DataFrame(
        {"y": np.where(y > 2, np.nan, y + x), "x": x + 50, "z": z, "w": weights, **groups}
    )


def results(fit):
    per_row = [fit.residuals, hatvalues(fit)]
    return [fit.coefficients, vcov(fit), anova(fit).table, *(x.sort_index() for x in per_row)]


def assert_same(got, want):
    for one, other in zip(got, want, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-7, atol=1e-10)


@given(seeds, formulas)
def test_row_order(seed, formula):
    data = frame(seed)
    shuffled = data.sample(frac=1, random_state=seed)
    assert_same(
        results(lm(formula, shuffled, weights="w")), results(lm(formula, data, weights="w"))
    )


@given(seeds, formulas, st.sampled_from([None, "w"]), st.integers(1, 50), st.booleans())
def test_block_size_and_cells(seed, formula, weights, height, by_cells):
    data = frame(seed)
    want = results(lm(formula, data, weights=weights))

    def spans(rows, width, at_least=0):
        return [slice(start, min(start + height, rows)) for start in range(0, rows, height)]

    with (
        mock.patch.object(blocks, "spans", spans),
        mock.patch.multiple(cells, _SET_UP=-1e9 if by_cells else 1e9),
    ):
        fit = lm(formula, data, weights=weights)
        assert by_cells or fit._model.rows.resident.cells is None
        assert fit._model.rows.resident.cells is not None or not (by_cells and "g" in formula)
        assert_same(results(fit), want)


def test_thread_count_changes_no_bit():
    data = frame(0, threads.BLOCK_CELLS // 2)
    for formula in FORMULAS:
        with threadpool_limits(1):
            alone = lm(formula, data, weights="w").coefficients
        with threadpool_limits(3):
            np.testing.assert_array_equal(lm(formula, data, weights="w").coefficients, alone)


@given(seeds, formulas)
def test_a_zero_weight_is_a_dropped_row(seed, formula):
    data = frame(seed)
    one, other = (lm(formula, rows, weights="w") for rows in (data, data[data["w"] > 0]))
    for verb in (
        lambda fit: fit.glance(),
        hatvalues,
        lambda fit: vcov(fit, type="HC1"),
        lambda fit: vcov(fit, cluster="g"),
    ):
        assert_same([verb(one)], [verb(other)])


@given(seeds, st.sampled_from(["sum", "helmert", "poly", "SAS"]))
def test_contrasts_leave_the_fitted_values(seed, family):
    data = frame(seed)
    coded = lm("y ~ g * x + h", data, contrasts={"g": f"contr.{family}", "h": f"contr.{family}"})
    assert_same([coded.fitted_values], [lm("y ~ g * x + h", data).fitted_values])
