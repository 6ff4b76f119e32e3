"""Many blocks under one Cholesky QR, and samples that mislead it, against exact answers."""

import numpy as np
import pandas as pd
import pytest
from linalg.exact import assert_twelve_digits, correlated, exact_fit, indicators, response

from linmod import glm, lm
from linmod.linalg import pooling, threads

ROWS = 17_000
SAMPLE = pooling._sample(ROWS, 10)


@pytest.fixture(autouse=True)
def pooled(monkeypatch):
    """For each pass, in blocks of about 2,000 rows, whether it pooled them."""
    taken, attempt = [], pooling._pooled

    def recorded(*arguments):
        triangle = attempt(*arguments)
        taken.append(triangle is not None)
        return triangle

    monkeypatch.setattr(threads, "BLOCK_CELLS", 1)
    monkeypatch.setattr(pooling, "_pooled", recorded)
    return taken


def plain(seed, unexplained=1):
    random = np.random.default_rng(seed)
    x = correlated(random, 0.5, ROWS)
    return x, response(random, x, unexplained)


@pytest.mark.parametrize("make", [correlated, indicators])
@pytest.mark.parametrize(("least", "taken"), [(0.9, True), (0.03, True), (0.003, False)])
@pytest.mark.parametrize(("unexplained", "weighted"), [(4, False), (1e-3, False), (1e-6, True)])
def test_twelve_digits_on_both_sides(pooled, make, least, taken, unexplained, weighted):
    random = np.random.default_rng(1)
    x = make(random, least, ROWS)
    y = response(random, x, unexplained)
    weights = random.integers(0, 9, ROWS) / 3 if weighted else None
    assert_twelve_digits(lm("y ~ x", weights=weights), y, weights)
    assert pooled == [taken]


def test_sorted_rows_with_a_large_mean(pooled):
    x, y = plain(2)
    x[:, 0] = 1.7e9 + np.arange(ROWS)
    y += np.arange(ROWS) / 100
    fit = lm("y ~ x")
    assert_twelve_digits(fit, y)
    assert abs(fit.residuals.mean()) < 1e-7 * fit.sigma()
    assert pooled == [True]


def test_no_intercept(pooled):
    x, y = plain(3, 1e-3)
    x -= x.mean(axis=0)
    assert_twelve_digits(lm("y ~ x - 1"), y)
    assert pooled == [True]


def test_several_responses(pooled):
    x, first = plain(4)
    second = response(np.random.default_rng(5), x, 1e-4)
    fit = lm("cbind(first, second) ~ x")
    assert_twelve_digits(fit["first"], first)
    assert_twelve_digits(fit["second"], second)
    assert pooled == [True]


def test_collinearity_outside_the_sample(pooled):
    x, y = plain(6)
    x[0, :2] = 1e5 * x[:, :2].std(axis=0)
    assert_twelve_digits(lm("y ~ x"), y)
    assert pooled == [False]


def test_a_pilot_fit_that_an_outlier_overturns(pooled):
    x, y = plain(7, 1e-4)
    x[0, 0] = 1e9
    assert_twelve_digits(lm("y ~ x"), y)
    assert pooled == [False]


def test_a_sample_of_light_rows_far_from_the_rest(pooled):
    x, y = plain(8)  # noqa: RUF059
    weights = np.ones(ROWS)
    weights[SAMPLE], y[SAMPLE] = 1e-24, 1e9 * (9 + y[SAMPLE])
    assert_twelve_digits(lm("y ~ x", weights=weights), y, weights)
    assert pooled == [False]


def test_a_fit_that_is_better_outside_the_sample(pooled):
    x, y = plain(9, 1e-7)  # noqa: RUF059
    y[SAMPLE] += 0.3 * y.std() * np.random.default_rng(10).normal(size=len(y[SAMPLE]))
    assert_twelve_digits(lm("y ~ x"), y)


@pytest.mark.parametrize("slope", [0, 1])
def test_an_exact_fit(slope):
    x = np.random.default_rng(11).integers(0, 9, (ROWS, 4))
    y = 2.0 + slope * x.sum(axis=1)  # noqa: F841
    fit = lm("y ~ x")
    np.testing.assert_allclose(fit.coefficients, [2, *[slope] * 4], atol=1e-14)
    assert fit.deviance() < 1e-20


@pytest.mark.parametrize("family", ["poisson", "Gamma"])
@pytest.mark.parametrize("spread", [0.3, 3])
def test_a_glm_counts_each_row_once(pooled, monkeypatch, family, spread):
    random = np.random.default_rng(12)
    data = pd.DataFrame(random.uniform(size=(ROWS + 900, 3)), columns=["x", "z", "w"])
    data["y"] = 1 + random.poisson(np.exp(2 + spread * (data.x + data.z)))
    data.loc[::40, "x"] = np.nan
    options = {"family": family, "link": "log", "weights": "w", "offset": "w / 99"}
    got = glm("y ~ x + z", data, **options)
    assert any(pooled)
    monkeypatch.setattr(pooling, "_pooled", lambda *_: None)
    want = glm("y ~ x + z", data, **options)
    assert got.iter == want.iter
    np.testing.assert_allclose(got.deviance(), want.deviance(), rtol=1e-12)
    np.testing.assert_allclose(got.vcov(), want.vcov(), rtol=1e-10)
    np.testing.assert_allclose(got.coefficients, want.coefficients, rtol=1e-12)


def test_the_threads_do_not_change_a_digit(monkeypatch):
    x, y = plain(13, 1e-3)  # noqa: RUF059
    want = lm("y ~ x").vcov()
    monkeypatch.setattr(threads, "MAX_THREADS", 1)
    np.testing.assert_array_equal(lm("y ~ x").vcov(), want)


@pytest.mark.parametrize("width", [1, 2, 4, 7])
@pytest.mark.parametrize("seed", range(6))
def test_twelve_digits_in_long_runs_of_equal_numbers(monkeypatch, pooled, width, seed):
    monkeypatch.setattr(threads, "BLOCK_CELLS", 2**19)
    random, rows = np.random.default_rng(seed), 400_000
    is_late = np.arange(rows) > random.uniform(0.2, 0.8) * rows
    flags = is_late[:, None] ^ (random.random((rows, width + 1)) < 0.004)
    y, x = 1.1 * flags[:, 0], 0.7 * flags[:, 1:]
    _, first, counts = np.unique(flags @ 2 ** np.arange(width + 1), True, return_counts=True)
    want = exact_fit(np.c_[np.ones(len(first)), x[first]], y[first], 1.0 * counts)
    errors = want.errors * np.sqrt((len(first) - width - 1) / (rows - width - 1))
    np.testing.assert_allclose(lm("y ~ x").tidy()["std.error"], errors, rtol=5e-13)
    assert pooled == [True] or width > 1  # Several such predictors are at the threshold for λ.
