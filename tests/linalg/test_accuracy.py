"""Ill-conditioned problems, against their exact solutions."""

import tracemalloc

import numpy as np
import pytest
from linalg.exact import exact_fit

from linmod import lm
from linmod.linalg.refinement import needs_refining


def polynomial(random, size):
    return random.uniform(2, 4, size)[:, None] ** np.arange(1, 7)


def nearly_collinear(random, size):
    return random.normal(size=(size, 1)) + 1e-6 * random.normal(size=(size, 4))


def far_from_zero_and_badly_scaled(random, size):
    x = 1e4 + random.normal(size=(size, 1)) + 1e-2 * random.normal(size=(size, 3))
    return x * [1e-12, 1, 1e12]


@pytest.mark.parametrize("make", [polynomial, nearly_collinear, far_from_zero_and_badly_scaled])
@pytest.mark.parametrize("noise", [0, 1e-4, 1e3])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x"])
def test_thirteen_correct_digits(make, noise, weighted, formula):
    random = np.random.default_rng(5)
    x = make(random, 60)
    y = 1 + x @ (1 / np.abs(x).mean(axis=0)) + noise * random.normal(size=60)
    weights = random.uniform(0.1, 9, 60) if weighted else None
    fit = lm(formula, weights=weights)
    want = exact_fit(fit.model_matrix().to_numpy(), y, weights).estimates
    np.testing.assert_allclose(fit.coefficients, want, rtol=1e-13)


def test_refinement_reaches_across_blocks():
    x = np.tile(np.arange(21.0), 3000)
    # This pattern is orthogonal to every quintic, so the solution is all ones.
    pattern = np.tile(np.convolve(np.ones(15), np.poly(np.ones(6))), 3000)
    y = np.polyval(np.ones(6), x) + 1e6 * pattern  # noqa: F841
    np.testing.assert_allclose(lm("y ~ poly(x, 5, raw = TRUE)").coefficients, 1, rtol=1e-14)


def test_well_conditioned_fits_are_not_refined(d):
    fit = lm("y ~ x * g + z", d)
    assert not needs_refining(fit._model.solution, len(d))


@pytest.mark.parametrize("size", [90, 9000])
def test_group_means_keep_their_digits_under_a_large_constant(size):
    g = np.arange(size) % 3
    y = 1e12 + g / 4 + np.where(np.arange(size) % 2, 0.125, -0.125)  # noqa: F841
    fit = lm("y ~ factor(g)")
    np.testing.assert_allclose(fit.coefficients, [1e12, 0.25, 0.5], rtol=1e-14)
    np.testing.assert_allclose(fit.deviance(), size / 64, rtol=1e-14)


@pytest.mark.parametrize(("gap", "rank"), [(1e-6, 3), (1e-8, 2)])
def test_a_column_is_aliased_by_its_own_length(gap, rank):
    x, wiggle = np.random.default_rng(1).normal(size=(2, 50))
    y = np.cos(x)  # noqa: F841
    z = 1e9 * (x + gap * wiggle)  # noqa: F841
    fit = lm("y ~ x + z")
    assert fit.rank == rank
    assert not np.isnan(fit.coefficients["x"])
    assert lm("y ~ x + z", tol=1e-10).rank == 3


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_scales(d, scale):
    want = lm("y ~ x + z", d).summary().coefficients["t value"]
    got = lm("y ~ x + z", d.assign(x=d["x"] * scale, z=d["z"] / scale)).summary().coefficients
    np.testing.assert_allclose(got["t value"], want, rtol=1e-12)


def test_leverage_just_under_one_is_not_taken_for_one():
    t = np.arange(10.0)
    y, z = np.cos(t), 1e6 * t + np.sin(t)  # noqa: F841
    x = np.append(np.sqrt(t[:-1]), 1e5)  # noqa: F841
    lone = t == 0  # noqa: F841
    same = lm("y ~ t + I(z - 1e6 * t) + x + lone").hatvalues()
    got = lm("y ~ t + z + x + lone", tol=1e-12).hatvalues()
    assert got[0] == 1 > got[9]
    np.testing.assert_allclose(1 - got, 1 - same, rtol=1e-3)


def test_refining_a_wide_fit_takes_little_memory():
    random = np.random.default_rng(0)
    data = {"y": random.normal(size=12_000), "x": random.normal(1e5, 1, 12_000)}
    tracemalloc.start()
    lm("y ~ x + I(x^2) + factor(id)", data | {"id": np.arange(12_000) % 600}, tol=1e-13)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
