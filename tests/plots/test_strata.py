"""Partial residuals, several values in `at`, and panels, in `plot_fit`."""

import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, FITS, assert_close, fit_of
from plots.drawn import cloud, fit_for, recorded

from linmod import LinmodError, LinmodWarning, lm, plot_fit


def key_of(legend):
    return [text.get_text() for text in legend.get_texts()]


@pytest.mark.parametrize(**recorded("component"))
def test_points_are_the_partial_residuals_of_car_plus_a_constant(case):
    fit, name = fit_for(case), case["term"].rstrip(")")[-1] if case["term"] != "gap" else "gap"
    at = {factor: DATA[factor][0] for factor in "gh" if fit.formula.endswith(factor)}
    _, y = cloud(plot_fit(fit, name, at=at))
    assert np.ptp(y - case["points"][1]) < 1e-8


@pytest.mark.parametrize("name", FITS)
def test_points_lie_their_residuals_from_their_curves(name):
    fit = fit_of(name)
    ax = plot_fit(fit)
    gaps = [
        cloud(ax, at)[1] - np.interp(cloud(ax, at)[0], *line.get_data())
        for at, line in enumerate(ax.lines)
    ]
    wanted = fit.residuals[fit.rstandard().dropna().index]
    assert np.abs(np.sort(np.concatenate(gaps)) - np.sort(wanted)).max() < 1e-5
    assert ("partial" in ax.get_ylabel()) == bool(ax.get_title())


def test_several_numbers_get_a_curve_each_and_the_nearest_rows():
    fit, values = lm("y ~ x * z + w", DATA), np.array([1, -1, 0.01, 50])
    ax = plot_fit(fit, at={"z": values})
    assert key_of(ax.get_legend()) == ["1", "-1", "0.01", "50"]
    nearest = np.abs(DATA.z.to_numpy()[:, None] - values).argmin(axis=1)
    for at, z in enumerate(values):
        x, y = ax.lines[at].get_data()
        assert_close(y, fit.predict(pd.DataFrame({"x": x, "z": z, "w": DATA.w.mean()})))
        wanted = fit.predict(DATA.assign(z=z, w=DATA.w.mean())) + fit.residuals
        assert_close(cloud(ax, at), [DATA.x[nearest == at], wanted[nearest == at]])


def test_several_levels_keep_their_own_rows():
    ax = plot_fit(lm("y ~ x * g", DATA), at={"g": ["c", "a"]})
    assert (key_of(ax.get_legend()), ax.get_ylabel()) == (["c", "a"], "y")
    assert_close(cloud(ax), DATA.loc[DATA.g == "c", ["x", "y"]].T)


def test_a_factor_along_x_has_partial_residuals():
    fit = lm("y ~ g + z", DATA)
    wanted = fit.predict(DATA.assign(z=DATA.z.mean())) + fit.residuals
    assert_close(cloud(plot_fit(fit, "g"))[1], wanted)


def test_many_curves_are_put_in_panels(plt):
    fit, at = lm("y ~ x * z + g + h", DATA), {"z": [-1, 0, 1]}
    figure = plot_fit(fit, at=at)
    assert [ax.get_title() for ax in figure.axes] == ["g = a", "g = b", "g = c"]
    assert key_of(figure.legends[0])[:4] == ["-1, u", "0, u", "1, u", "-1, v"]
    assert sum(len(each.get_offsets()) for ax in figure.axes for each in ax.collections) == 24
    ax = plot_fit(fit, at=at, by=["g", "h"]).axes[4]
    assert ax.get_title() == "g = b, h = v"
    x, y = ax.lines[2].get_data()
    assert_close(y, fit.predict(pd.DataFrame({"x": x, "z": 1, "g": "b", "h": "v"})))
    assert len(plot_fit(fit, at=at, by=[]).lines) == 18
    assert len(plot_fit(fit, at=at, ax=plt.subplots()[1]).lines) == 18
    with pytest.raises(LinmodError, match="Leave out by="):
        plot_fit(fit, by="g", ax=ax)


def test_among_many_rows_a_jump_is_placed_exactly():
    x, z, noise = np.random.default_rng(1).normal(size=(3, 4000))
    data = pd.DataFrame({"x": x, "z": z, "y": x**2 + 5 * (x > 0.3) + z + noise})
    fit = lm("y ~ poly(x, 2) + I(x > 0.3) + z", data)
    wanted = fit.predict(data.assign(z=z.mean())) + fit.residuals
    assert np.abs(cloud(plot_fit(fit))[1] - wanted).max() < 1e-5


def test_without_a_curve_the_points_are_as_observed():
    with pytest.warns(LinmodWarning, match="rank-deficient"):
        ax = plot_fit(lm("y ~ x + twice", DATA.assign(twice=2 * DATA.x)))
    assert ax.get_ylabel() == "y"
    assert_close(cloud(ax)[1], DATA.y)
