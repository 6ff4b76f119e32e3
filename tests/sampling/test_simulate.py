import numpy as np
import pytest
from describe.course import DATA, FITS, assert_close, fit_of

from linmod import LinmodError, lm, simulate


@pytest.mark.parametrize("name", FITS)
def test_draws_follow_the_fit(name):
    fit = fit_of(name)
    draws = simulate(fit, nsim=3000, seed=1)
    assert draws.index.equals(fit.fitted_values.index)
    weights = 1 if fit.weights is None else fit.weights.replace(0, np.nan)
    zeros = 0 * fit.fitted_values * weights
    scores = draws.sub(fit.fitted_values, axis=0).div(zeros + fit.sigma() / weights**0.5, axis=0)
    assert draws.isna().any(axis=1).equals(zeros.isna())
    assert_close(1 + scores.mean(axis=1), 1 + zeros, 0.07)
    assert_close(scores.std(axis=1), 1 + zeros, 0.05)


def test_seeds_and_names():
    fit = fit_of("plain")
    draws = simulate(fit, nsim=2, seed=5)
    assert draws.columns.tolist() == ["sim_1", "sim_2"]
    assert draws.equals(simulate(fit, nsim=2, seed=np.random.default_rng(5)))


def test_refusals():
    with pytest.raises(LinmodError, match="no residual degrees"):
        simulate(lm("y ~ x", DATA[:2]))
    with pytest.raises(LinmodError, match="one response"):
        simulate(lm("cbind(y, z) ~ x", DATA))
