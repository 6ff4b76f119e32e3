"""Factors with many levels, against the same model matrix taken as plain numbers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from linalg.exact import exact_fit

from linmod import lm
from linmod.linalg import staircase_triangle

LEVELS = 200


def panel(rows, levels=LEVELS):
    random = np.random.default_rng(rows)
    g = random.permutation(np.arange(rows) % levels)
    x, z = random.normal(5, 1, (2, rows))
    columns = {"y": x + np.sin(g) + random.normal(size=rows), "x": x, "z": z, "of_g": np.cos(g)}
    factors = {"g": g, "h": random.integers(0, 4, rows), "region": g % 7, "a": g % 20, "b": g // 20}
    weights = {"w": random.uniform(0.1, 9, rows), "some": 1.0 * (g % 50 > 0)}
    return pd.DataFrame(columns | weights | {k: pd.Categorical(v) for k, v in factors.items()})


@pytest.mark.parametrize(("ahead", "behind"), [(0, 0), (1, 1), (5, 3), (40, 2)])
@pytest.mark.parametrize("count", [1, 60, 100, 400])
def test_the_triangle_has_the_cross_products_of_any_rows(ahead, behind, count):
    random, steps = np.random.default_rng(count), range(ahead, ahead + 100)
    block = random.normal(size=(steps.stop + behind, count))
    block[steps] *= np.arange(100)[:, None] >= random.integers(0, 105, count)
    r = staircase_triangle(lambda at: block[:, at], count, steps)
    np.testing.assert_array_equal(r, np.triu(r))
    np.testing.assert_allclose(r.T @ r, block @ block.T, atol=1e-11)


@pytest.mark.parametrize(
    "terms",
    [
        "g",
        "x + g + z",
        "0 + x + g",
        "h + x + g",
        "g + h * x",
        "of_g + g",
        "region + g + x",
        "g + region + x",
        "x + C(g, contr.sum)",
        "x + C(g, contr.helmert)",
        "x + C(g, contr.SAS)",
        "x + C(g, base = 77)",
        "x + a * b",
        "x + g + offset(z)",
    ],
)
@pytest.mark.parametrize("weights", [None, "w", "some"])
def test_many_levels_give_the_dense_answer(terms, weights):
    data = panel(3 * LEVELS)
    fit = lm(f"y ~ {terms}", data, weights=weights)
    assert fit._model.rows.resident.cells.steps
    matrix = fit.model_matrix().to_numpy()  # noqa: F841
    dense = lm("y ~ 0 + matrix" + " + offset(z)" * ("offset" in terms), data, weights=weights)
    np.testing.assert_allclose(fit.coefficients, dense.coefficients, atol=1e-10)
    np.testing.assert_allclose(fit.vcov(), dense.vcov(), atol=1e-10)
    np.testing.assert_allclose(fit.residuals, dense.residuals, atol=1e-10)
    np.testing.assert_allclose(fit.hatvalues(), dense.hatvalues(), atol=1e-10)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(("rows", "levels"), [(400, 135), (9000, 20)])
def test_refinement_by_cells_reaches_the_exact_answer(rows, levels, weights):
    data = panel(rows, levels).assign(
        year=lambda d: 2000 + d["x"], y=lambda d: d["y"] + d["x"] ** 2
    )
    fit = lm("y ~ year + g + I(year^2)", data, weights=weights, tol=1e-10)
    assert fit._model.rows.resident.cells is not None
    x, w = fit.model_matrix().to_numpy(), weights and data[weights].to_numpy()
    want = exact_fit(x, data["y"].to_numpy(), w)
    np.testing.assert_allclose(fit.coefficients, want.estimates, rtol=1e-13)
    np.testing.assert_allclose(fit.sigma(), want.sigma, rtol=1e-13)


def test_refinement_by_cells_reaches_across_blocks():
    x, g = np.tile(np.arange(21.0), 6000), np.repeat(np.arange(6000) % 150, 21)
    # This pattern is orthogonal to every quintic in every level.
    pattern = np.tile(np.convolve(np.ones(15), np.poly(np.ones(6))), 6000)
    y = np.polyval(np.ones(6), x) + g + 1e6 * pattern  # noqa: F841
    got = lm("y ~ poly(x, 5, raw = TRUE) + factor(g)").coefficients
    np.testing.assert_allclose(got, [*np.ones(6), *range(1, 150)], rtol=1e-14)


def test_thousands_of_levels_give_the_standard_errors_of_the_within_estimator():
    data = panel(6600, 2200)
    fit, cells = lm("y ~ x + g", data), data.groupby("g", observed=True)["x"]
    squares = ((data["x"] - cells.transform("mean")) ** 2).sum()
    gaps = (cells.mean() - cells.mean().iloc[0]).to_numpy()[1:]
    want = fit.sigma() * np.sqrt([1 / squares, *(2 / 3 + gaps**2 / squares)])
    np.testing.assert_allclose(fit.summary().coefficients["Std. Error"][1:], want, rtol=1e-13)


def test_many_levels_take_the_memory_of_a_few_triangles():
    data = panel(4500, 1500)
    tracemalloc.start()
    repr(lm("y ~ x + g + h", data).summary())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3.5 * 8 * 1500**2


def test_partitions_that_lack_levels_or_have_no_weight():
    dd = pytest.importorskip("dask.dataframe")
    data = panel(1200).sort_values("g", ignore_index=True)
    data = pd.concat([data, panel(1200), data.assign(w=0.0)], ignore_index=True)
    got = lm("y ~ x + g + h", dd.from_pandas(data, npartitions=9), weights="w")
    want = lm("y ~ x + g + h", data, weights="w")
    np.testing.assert_allclose(got.coefficients, want.coefficients, atol=1e-11)
    np.testing.assert_allclose(got.vcov(), want.vcov(), atol=1e-11)


def test_a_few_new_rows_do_not_pay_for_every_level():
    fit = lm("y ~ x + g", data := panel(3000, 1000))
    fit.predict(data[:2], interval="confidence")
    tracemalloc.start()
    fit.predict(data[:100], interval="confidence")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * 8 * 1000**2


@pytest.mark.parametrize(
    ("terms", "base"), [("g", 0), ("C(g, contr.SAS)", 599), ("C(g, base = 7)", 6), ("0 + g", None)]
)
def test_the_indicators_of_hundreds_of_levels(terms, base):
    data = panel(1200, 600)
    fit, means = lm(f"y ~ {terms}", data), data.groupby("g", observed=True)["y"].mean().to_numpy()
    want = means if base is None else [means[base], *np.delete(means - means[base], base)]
    np.testing.assert_allclose(fit.coefficients, want, atol=1e-12)
    np.testing.assert_allclose(fit.predict(data[:9]), means[data["g"][:9]], atol=1e-12)
