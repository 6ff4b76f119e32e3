"""The Poisson log-likelihood, whether or not the counts repeat."""

import numpy as np
import pytest
import scipy.stats

from linmod import glm


@pytest.mark.parametrize("level", [0.2, 3, 5000])
def test_the_likelihood_is_the_sum_of_the_log_probabilities(level):
    random = np.random.default_rng(1)
    x, w = random.normal(size=400), random.integers(0, 4, 400)
    y = random.poisson(level * np.exp(x / 4))
    fit = glm("y ~ x", {"y": y, "x": x}, family="poisson", weights=w)
    want = w @ scipy.stats.poisson.logpmf(y, fit.fitted_values)
    assert fit.aic() == pytest.approx(4 - 2 * want, rel=1e-11)
