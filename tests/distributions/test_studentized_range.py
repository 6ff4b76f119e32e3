import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recorded import records
from scipy import stats

from linmod import LinmodError
from linmod.distributions.studentized_range import range_quantile, range_upper_tail

DFS = [1, 2.5, 10, 300, 1e5, 1e8, np.inf]


@pytest.mark.parametrize("case", records.load("distributions", "ptukey"))
def test_tail_is_r_ptukey(case):
    # R's own error sets the tolerance.
    tail = range_upper_tail(case["q"], case["means"], case["df"])
    records.assert_close(tail, case["tail"], rtol=0, atol=1e-7)


@pytest.mark.parametrize("case", records.load("distributions", "qtukey"))
def test_quantile_is_r_qtukey(case):
    quantiles = [range_quantile(level, case["means"], case["df"]) for level in case["level"]]
    records.assert_close(quantiles, case["q"], rtol=1e-6)


@pytest.mark.parametrize("means", [3, 20, 1000])
@pytest.mark.parametrize("df", [1, 4.5, 80, 5000, np.inf])
def test_tail_is_scipys(means, df):
    q = [1.5, 4, 6.5, 9]
    expected = stats.studentized_range.sf(q, means, df)
    assert_allclose(range_upper_tail(q, means, df), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("df", DFS)
def test_two_means_give_the_t_test_far_into_the_tail(df):
    q = np.geomspace(1e-3, 50, 40)
    assert_allclose(range_upper_tail(q, 2, df), 2 * stats.t.sf(q / np.sqrt(2), df), rtol=1e-10)


@pytest.mark.parametrize("means", [3, 50, 1000])
def test_far_tail_reaches_bonferronis_bound(means):
    q = np.array([20, 30, 45])
    bound = means * (means - 1) * stats.t.sf(q / np.sqrt(2), 1e5)
    assert_allclose(range_upper_tail(q, means, 1e5), bound, rtol=1e-9)


@pytest.mark.parametrize("means", [2, 20, 1000])
@pytest.mark.parametrize("df", DFS)
def test_long_arrays_agree_with_short_ones(means, df):
    q = np.geomspace(1e-3, 50, 20_000)
    tail = range_upper_tail(q, means, df)
    assert_allclose(tail[::200], range_upper_tail(q[::200], means, df), rtol=1e-10)
    assert tail.max() <= 1


@pytest.mark.parametrize("df", [1, 1e8])
def test_memory_is_a_few_copies_of_the_input(df):
    q = np.linspace(0, 12, 500_000)
    tracemalloc.start()
    range_upper_tail(q, 1000, df)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * q.nbytes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("df", DFS)
def test_ends_and_missing_values(df):
    q = [[np.nan, -np.inf, -1, 0], [5e-324, 1e-200, 1e308, np.inf]]
    assert_allclose(range_upper_tail(q, 4, df), [[np.nan, 1, 1, 1], [1, 1, 0, 0]], atol=1e-12)


def test_shape_is_kept():
    assert range_upper_tail([], 3, 10).shape == (0,)
    assert range_upper_tail(3, 3, 10).shape == ()


@pytest.mark.parametrize(("means", "df"), [(1, 10), (3, 0), (3, np.nan)])
def test_undefined_distribution_gives_nan(means, df):
    assert_array_equal(range_upper_tail([0, 2], means, df), [np.nan, np.nan])
    assert np.isnan(range_quantile(0.95, means, df))


@pytest.mark.parametrize("means", [2, 7, 1000])
@pytest.mark.parametrize("df", DFS)
def test_quantile_inverts_the_tail(means, df):
    levels = np.array([0.001, 0.5, 0.95, 1 - 1e-12])
    q = [range_quantile(level, means, df) for level in levels]
    assert_allclose(range_upper_tail(q, means, df), 1 - levels, rtol=1e-9)


@pytest.mark.parametrize("level", [0, 1, 95, np.nan])
def test_level_must_be_a_proportion(level):
    with pytest.raises(LinmodError, match="between 0 and 1"):
        range_quantile(level, 3, 10)
