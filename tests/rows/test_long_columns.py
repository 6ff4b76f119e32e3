"""Long columns are sampled, tiled and summed in lanes, which must change no answer."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from linmod import lm, model_matrix
from linmod.models import linear_model

ROWS = 60_001


@pytest.fixture(scope="module")
def long():
    rng = np.random.default_rng(8)
    data = pd.DataFrame(rng.normal(50, 1, (ROWS, 20))).add_prefix("x")
    labels = rng.choice(["b", "dose", "a"], ROWS)
    labels[[1, 7]] = "zz", "A1"  # No sample of every so many rows has these.
    return data.assign(y=data.sum(axis=1) + rng.normal(size=ROWS), g=labels)


@pytest.mark.parametrize(
    "kind",
    [
        lambda x: x.to_numpy(str),
        lambda x: pl.Series(list(x)),
        lambda x: pl.Series(list(x), dtype=pl.Categorical),
        lambda x: pd.Categorical(x, ["a", "A1", "b", "c", "dose", "zz"]),
    ],
)
def test_a_rare_level_is_kept_and_an_unused_one_dropped(long, kind):
    fit = lm("y ~ g", {"y": long["y"].to_numpy(), "g": kind(long["g"])})
    means = long.groupby("g")["y"].mean()
    assert list(fit.coefficients.index) == ["(Intercept)", "gA1", "gb", "gdose", "gzz"]
    np.testing.assert_allclose(fit.fitted_values, means[long["g"]], rtol=1e-13)


@pytest.mark.parametrize("formula", ["y ~ . - g", "y ~ . + poly(x1, 9):x2 + x3:g", "y ~ 0 + ."])
def test_residuals_are_those_of_the_whole_matrix(long, formula):
    fit = lm(formula, long)
    want = long["y"] - model_matrix(fit) @ fit.coefficients.fillna(0)
    np.testing.assert_allclose(fit.residuals, want, atol=1e-6)
    quartiles = np.quantile(want, [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(
        linear_model(fit, "summary").residual_digest().values, quartiles, atol=1e-6
    )
    np.testing.assert_allclose(fit.residuals, want, atol=1e-6)  # They were not reordered.


@pytest.mark.parametrize("levels", [60, 200])
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ 0 + g + x + I(2 * x)", "y ~ g"])
@pytest.mark.parametrize("kind", ["HC0", "HC3"])
def test_robust_errors_with_many_levels_are_those_of_the_whole_matrix(levels, formula, kind):
    rng = np.random.default_rng(levels)
    g, x, w = np.arange(6000) % levels, rng.normal(30, 1, 6000), rng.integers(4, size=6000)
    y = x + rng.normal(size=6000) * 10.0 ** (g % 4) * (g != 5)  # One level has no scatter.
    fit = lm(formula, {"y": y, "x": x, "g": pd.Categorical(g)}, weights=w)
    kept = fit.coefficients.notna()
    q, r = np.linalg.qr(model_matrix(fit).loc[:, kept].to_numpy() * np.sqrt(w)[:, None])
    scores = np.sqrt(w) * fit.residuals.to_numpy() / (1 - (kind == "HC3") * (q**2).sum(axis=1))
    want = np.linalg.norm(np.linalg.solve(r, q.T * scores), axis=1)
    got = np.sqrt(np.diag(fit.vcov(type=kind).loc[kept, kept]))
    np.testing.assert_allclose(got, want, rtol=1e-9)
