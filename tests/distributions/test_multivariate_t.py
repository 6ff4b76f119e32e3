import numpy as np
import pytest
import scipy

from linmod.distributions import largest_t, multivariate_t, range_quantile, range_upper_tail

T = np.array([0.3, 1.0, 1.7, 2.4, 3.5])


def correlation_of(weights, variances):
    matrix = weights * variances @ weights.T
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))


@pytest.mark.parametrize("means", [3, 5])
@pytest.mark.parametrize("df", [2, 20, np.inf])
def test_all_pairs_give_the_studentized_range(means, df):
    left, right = np.triu_indices(means, 1)
    found = largest_t(correlation_of(np.eye(means)[left] - np.eye(means)[right], 1))
    wanted = range_upper_tail(T * 2**0.5, means, df)
    np.testing.assert_allclose(found.upper_tail(T, df), wanted, atol=1e-4, rtol=0)
    wanted = range_quantile(0.95, means, df)
    assert found.quantile(0.95, df) * 2**0.5 == pytest.approx(wanted, rel=5e-4)


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("shared", [0, 0.04, 0.8])
@pytest.mark.parametrize("weights", [np.diff(np.eye(4), axis=0), np.eye(4)[1:] - np.eye(4)[0]])
def test_against_direct_integration(weights, shared, sides):
    """A shared error takes the correlations a little or a long way from their pattern."""
    weights = np.column_stack([weights, [1, -2, 1.5]])
    correlation = correlation_of(weights, np.array([1, 0.4, 2, 0.7, shared]))
    t = T if sides == 2 else T - 1.2
    nodes, mass = np.polynomial.legendre.leggauss(60)
    wanted = []
    for upper in t:
        half = (upper - (-upper if sides == 2 else -7)) / 2
        points = np.stack(np.meshgrid(*[upper - half + half * nodes] * 3), axis=-1)
        density = scipy.stats.multivariate_normal(cov=correlation).pdf(points)
        wanted.append(1 - density @ mass @ mass @ mass * half**3)
    found = largest_t(correlation, sides).upper_tail(t, np.inf)
    np.testing.assert_allclose(found, wanted, atol=1e-4, rtol=0)


def test_every_run_gives_the_same():
    correlation = correlation_of(np.random.default_rng(1).normal(size=(4, 6)), 1)
    first = largest_t(correlation).upper_tail(T, 9)
    multivariate_t._largest_t.cache_clear()
    np.testing.assert_array_equal(largest_t(correlation).upper_tail(T, 9), first)
