from fractions import Fraction
from math import prod

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import records
from scipy import linalg, stats

from linmod.distributions.quadratic_forms import probability_negative


@pytest.mark.parametrize("case", records.load("distributions", "dwtest"))
def test_durbin_watson_p_value_is_r_dwtest(case):
    residual_space = linalg.null_space([np.ones(len(case["x"])), case["x"]])
    eigenvalues = linalg.svdvals(np.diff(residual_space, axis=0)) ** 2
    p_value = probability_negative(eigenvalues - case["statistic"])
    records.assert_close(p_value, case["p_value"], rtol=1e-7)


@pytest.mark.parametrize("positive", [1, 2, 7, 50, 99])
@pytest.mark.parametrize("negative", [1, 2, 7, 50, 99])
def test_two_distinct_weights_give_the_f_distribution(positive, negative):
    ratios = [1e-4, 0.01, 0.3, 0.9, 1, 1.1, 4, 1e3, 1e6]
    forms = [np.repeat([1 / positive, -f / negative], [positive, negative]) for f in ratios]
    tails = [probability_negative(weights) for weights in forms]
    assert_allclose(tails, stats.f.cdf(ratios, positive, negative), rtol=1e-11)


@pytest.mark.parametrize("count", [2, 5, 50])
@pytest.mark.parametrize("shift", [0.02, 0.3, 1, 2.1, 3.5])
def test_doubled_weights_give_a_sum_of_exponentials(count, shift):
    weights = 2 - 2 * np.cos(np.linspace(0.1, 3, count)) - shift
    exact = list(map(Fraction, weights))
    partial_fractions = (prod(a / (a - b) for b in exact if b != a) for a in exact if a < 0)
    expected = float(sum(partial_fractions))
    assert_allclose(probability_negative(np.repeat(weights, 2)), expected, rtol=1e-11)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_scale_and_zero_weights_do_not_matter(scale):
    weights = scale * np.array([3, 0, -1, 1e-17, 0])
    assert probability_negative(weights) == pytest.approx(1 / 3, rel=1e-12)


@pytest.mark.parametrize(
    ("weights", "expected"), [([], 0), ([0, 0], 0), ([1, 2, 0], 0), ([-1], 1), ([-1, 0, -3], 1)]
)
def test_weights_of_one_sign(weights, expected):
    assert probability_negative(weights) == expected


@pytest.mark.parametrize("weight", [np.nan, np.inf])
def test_weight_that_is_not_finite_gives_nan(weight):
    assert np.isnan(probability_negative([1, -1, weight]))
