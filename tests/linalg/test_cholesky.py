"""Large fits on both sides of the threshold for Cholesky QR, against exact answers."""

import numpy as np
import pytest
from linalg.exact import (
    ROWS,
    WIDTH,
    assert_twelve_digits,
    correlated,
    exact_fit,
    indicators,
    response,
)

from linmod import lm
from linmod.linalg import cholesky, pooling, triangle


@pytest.fixture
def by_cholesky(monkeypatch):
    """For each large block, whether Cholesky QR took it."""
    taken = []

    def recorded(block):
        r = cholesky.cholesky_triangle(block)
        taken.append(r is not None)
        return r

    monkeypatch.setattr(triangle, "cholesky_triangle", recorded)
    return taken


@pytest.mark.parametrize("make", [correlated, indicators])
@pytest.mark.parametrize(("least", "taken"), [(0.9, True), (0.008, True), (0.003, False)])
@pytest.mark.parametrize("unexplained", [4, 1, 1e-3])
@pytest.mark.parametrize("weighted", [False, True])
def test_twelve_digits_on_both_sides(by_cholesky, make, least, taken, unexplained, weighted):
    random = np.random.default_rng(3)
    x = make(random, least)
    y = response(random, x, unexplained)
    weights = random.integers(0, 9, ROWS) / 3 if weighted else None
    assert_twelve_digits(lm("y ~ x", weights=weights), y, weights)
    assert by_cholesky == [taken]


@pytest.mark.parametrize("make", [correlated, indicators])
@pytest.mark.parametrize("least", [0.95, 0.3, 0.06, 0.012])
@pytest.mark.parametrize("unexplained", [0.1, 0.025, 0.012, 0.008])
def test_twelve_digits_with_a_pilot_fit_or_without(by_cholesky, make, least, unexplained):
    random = np.random.default_rng(15)
    x = make(random, least)
    y = response(random, x[:, 1:], unexplained)
    assert_twelve_digits(lm("y ~ x"), y)
    assert by_cholesky == [True]


@pytest.mark.parametrize("make", [correlated, indicators])
def test_twelve_digits_in_the_tallest_block(by_cholesky, make):
    random = np.random.default_rng(4)
    x = make(random, 0.006, rows=52_000)
    y = response(random, x, 1e-3)
    assert_twelve_digits(lm("y ~ x"), y)
    assert by_cholesky == [True]


@pytest.mark.parametrize(("least", "unexplained"), [(1e-6, 1), (1e-6, 1e-3), (0.5, 1e-7)])
def test_twelve_digits_far_from_the_threshold(by_cholesky, least, unexplained):
    random = np.random.default_rng(5)
    x = correlated(random, least)
    y = response(random, x, unexplained)
    assert_twelve_digits(lm("y ~ x"), y)
    assert by_cholesky == [least > 0.1]


def test_blocks_that_are_not_pooled_are_judged_by_themselves(by_cholesky, monkeypatch):
    monkeypatch.setattr(pooling, "_pooled", lambda *_: None)
    random = np.random.default_rng(6)
    x = np.vstack([correlated(random, least, rows=30_000) for least in (0.5, 1e-8)])
    y = response(random, x, 1e-3)
    assert_twelve_digits(lm("y ~ x"), y)
    assert sorted(by_cholesky) == [False, True]


@pytest.mark.parametrize("unexplained", [1, 0.02, 1e-3])
def test_twelve_digits_for_each_response(unexplained):
    random = np.random.default_rng(7)
    x = correlated(random, 0.02)
    first, second = response(random, x, unexplained), response(random, x, unexplained)
    fit = lm("cbind(first, second) ~ x")
    assert_twelve_digits(fit["first"], first)
    assert_twelve_digits(fit["second"], second)


def test_sums_of_squares_keep_twelve_digits(by_cholesky):
    random = np.random.default_rng(8)
    x = correlated(random, 0.008)
    y, left, right = response(random, x, 1e-3), x[:, :4], x[:, 4:]  # noqa: F841
    designs = [np.column_stack([np.ones(ROWS), x[:, :width]]) for width in (0, 4, WIDTH)]
    rss = [exact_fit(each, y).sigma ** 2 * (ROWS - each.shape[1]) for each in designs]
    got = lm("y ~ left + right").anova().table["Sum Sq"]
    np.testing.assert_allclose(got, [*-np.diff(rss), rss[-1]], rtol=1e-12)
    assert by_cholesky == [True]


@pytest.mark.parametrize("scale", [1e-160, 1e160])
def test_squares_that_leave_the_range_of_floats(by_cholesky, scale):
    random = np.random.default_rng(9)
    x = correlated(random, 0.5)
    y = response(random, x, 1)  # noqa: F841
    want = lm("y ~ x").summary().coefficients["t value"]
    x[:, 2] *= scale
    np.testing.assert_allclose(lm("y ~ x").summary().coefficients["t value"], want, rtol=1e-11)
    assert by_cholesky == [True, False]


@pytest.mark.parametrize("extra", ["I(0 * y)", "I(0 * y + 0.1)", "I(2 * first)"])
def test_aliased_columns_are_found(extra):
    random = np.random.default_rng(10)
    x = correlated(random, 0.5)
    y, first = response(random, x, 1), x[:, 0]  # noqa: F841
    got = lm(f"y ~ x + {extra}").coefficients
    np.testing.assert_allclose(got, [*lm("y ~ x").coefficients, np.nan], rtol=1e-11)


@pytest.mark.parametrize("slope", [0, 1])
def test_an_exact_fit(slope):
    x = np.random.default_rng(11).integers(0, 9, (ROWS, WIDTH))
    y = 2.0 + slope * x.sum(axis=1)  # noqa: F841
    fit = lm("y ~ x")
    np.testing.assert_allclose(fit.coefficients, [2, *[slope] * WIDTH], atol=1e-14)
    assert fit.deviance() < 1e-20


def test_small_fits_stay_with_householder(by_cholesky):
    x, y = np.split(np.random.default_rng(12).normal(size=(1000, 21)), [20], axis=1)  # noqa: RUF059
    lm("y ~ x")
    assert not by_cholesky


def test_collinearity_is_seen_before_all_the_products_are_taken(monkeypatch):
    monkeypatch.delattr(cholesky, "from_products")
    block = np.random.default_rng(13).normal(size=(40, ROWS))
    block[30] = block[3] - block[7] + 0.01 * block[30]
    assert cholesky.cholesky_triangle(block) is None


def test_collinearity_in_the_first_rows_alone_does_not_count():
    block = np.random.default_rng(14).normal(size=(40, ROWS))
    block[30, :1000], block[20, :1000] = block[3, :1000], 0
    r = cholesky.cholesky_triangle(block)
    np.testing.assert_allclose(r.T @ r, block @ block.T, atol=1e-10)
