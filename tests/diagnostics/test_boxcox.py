import numpy as np
import pandas as pd
import pytest
import scipy
from means import answers

from linmod import LinmodError, LinmodWarning, boxcox, datasets, lm


def by_refitting(data, power, weights=None):
    used = data.y if weights is None else data.y[data[weights] > 0]
    scaled = scipy.special.boxcox(data.y / np.exp(np.log(used).mean()), power)
    fit = lm("y ~ x", data.assign(y=scaled), weights=weights)
    return -len(used) / 2 * np.log(fit.deviance())


@answers.recorded("boxcox")
def test_as_in_r(case):
    answers.assert_as_in_r(case)


@pytest.mark.parametrize(
    ("slope", "noise", "rows"), [(0.01, 0.01, 30), (1, 1e-4, 30), (6, 1, 30), (1, 0.5, 20_000)]
)
def test_the_profile_is_that_of_refits_however_wide_the_response(slope, noise, rows):
    x, errors = np.random.default_rng(2).normal(size=(2, rows))
    data = pd.DataFrame({"x": x, "y": np.exp(slope * x + noise * errors)})
    table = boxcox(lm("y ~ x", data), lambdas=[-2, -0.71, 0, 0.013, 1.9]).table
    wanted = [by_refitting(data, power) for power in table["lambda"]]
    np.testing.assert_allclose(table["logLik"], wanted, rtol=1e-7)


def test_weights_count_and_rows_without_weight_do_not(d):
    d.loc[d.w0 == 0, "y"] = -1
    found = boxcox(lm("y ~ x", d, weights="w0"), lambdas=[0.5]).table["logLik"][0]
    assert found == pytest.approx(by_refitting(d[d.w0 > 0], 0.5, "w0"))


def test_the_best_power_and_its_interval_lie_between_the_listed_ones():
    data = datasets.load("cars").rename(columns={"dist": "y", "speed": "x"})
    found = boxcox(lm("y ~ x", data), lambdas=[-1, 2], level=0.9)
    peak = by_refitting(data, found.best)
    assert all(by_refitting(data, found.best + step) < peak for step in (-1e-5, 1e-5))
    drops = [2 * (peak - by_refitting(data, limit)) for limit in found.interval]
    np.testing.assert_allclose(drops, scipy.special.chdtri(1, 0.1), rtol=1e-5)


def test_a_peak_outside_the_range_is_flagged():
    found = boxcox(lm("dist ~ speed", datasets.load("cars")), lambdas=[1, 2])
    with pytest.warns(LinmodWarning, match="end of the range"):
        assert found.best == 1
    assert np.isnan(found.interval).all() and "interval" not in repr(found)


def test_a_limit_outside_the_range_is_not_made_up():
    fit = lm("dist ~ speed", datasets.load("cars"))
    found = boxcox(fit, lambdas=[0.4, 2])
    np.testing.assert_allclose(found.interval, [np.nan, boxcox(fit).interval[1]], rtol=1e-6)
    assert "interval: below 0.4 to" in repr(found)


def test_dask_gives_the_same(d):
    answers.assert_same(*(boxcox(lm("y ~ g + m", data)) for data in (d, answers.in_partitions(d))))


@pytest.mark.parametrize(
    ("formula", "lambdas", "message"),
    [
        ("z ~ x", None, "must be positive.*z is as low as -"),
        ("y ~ x + offset(z)", None, "offset"),
        ("I(0 * y + 2) ~ x", None, "constant"),
        ("y ~ factor(z)", None, "no residual"),
        ("y ~ x", [], "finite numbers"),
        ("y ~ x", [0, 1e4], "overflows"),
    ],
)
def test_refusals(d, formula, lambdas, message):
    with pytest.raises(LinmodError, match=message):
        boxcox(lm(formula, d.drop_duplicates("z")), lambdas=lambdas)


def test_a_warning_points_at_the_users_line():
    profile = boxcox(lm("dist ~ speed", datasets.load("cars")), lambdas=[1, 2])
    with pytest.warns(LinmodWarning, match="end of the range") as caught:
        assert profile.best == 1
    assert caught[0].filename == __file__


def test_ragged_lambdas_are_refused():
    with pytest.raises(LinmodError, match="finite numbers"):
        boxcox(lm("dist ~ speed", datasets.load("cars")), lambdas=[[1, 2], [3]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("power", [-7, 3, 20])
def test_the_default_range_widens_to_hold_the_peak(power):
    x = np.linspace(1, 9, 200)
    y = (x + np.random.default_rng(1).normal(0, 0.02, 200)) ** (1 / power)
    found = boxcox(lm("y ~ x", {"x": x, "y": y}))
    assert found.best == pytest.approx(power, rel=0.02)
    assert found.table["lambda"].abs().max() > abs(power)


def test_a_likelihood_with_no_peak_is_refused():
    fit = lm("y ~ g", {"y": [1, 2, 3, 9, 9, 9], "g": [*"aaabbb"]})
    with pytest.raises(LinmodError, match="still rising"):
        boxcox(fit)
    assert len(boxcox(fit, lambdas=[0, 1]).table) == 2
