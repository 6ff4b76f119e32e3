import numpy as np
import pytest

from linmod import boxcox, datasets, lm, plot


@pytest.fixture
def fit():
    return lm("dist ~ speed", datasets.load("cars"))


def test_the_curve_peaks_at_the_best_power_and_the_limits_are_marked(fit):
    profile = boxcox(fit, lambdas=[-1, 2])
    curve, best, cutoff, *limits = plot(profile).lines
    x, y = curve.get_data()
    assert x[y.argmax()] == best.get_xdata()[0] == profile.best
    np.testing.assert_allclose(y[[0, -1]], profile.table["logLik"])
    np.testing.assert_allclose(np.interp(profile.interval, x, y), cutoff.get_ydata(), atol=0.01)
    assert tuple(line.get_xdata()[0] for line in limits) == profile.interval


def test_a_limit_beyond_the_range_is_not_drawn(fit):
    assert len(plot(boxcox(fit, lambdas=[0.4, 2])).lines) == 4
