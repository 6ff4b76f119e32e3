import math

import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, FITS, assert_close, fit_of

from linmod import LinmodError, emmeans, lm, plot_fit, plot_sse


@pytest.mark.parametrize("name", FITS)
def test_curves_and_bands_are_predictions(name):
    fit = fit_of(name)
    ax = plot_fit(fit, interval="confidence", level=0.9, partial_resid=False)
    used = DATA.loc[fit.rstandard().dropna().index]
    by = next((g for g in "gh" if fit.formula.endswith(g)), np.zeros(len(used)))
    groups = [part for _, part in used.groupby(by)]
    assert len(ax.lines) == 3 * len(groups)
    for at, part in enumerate(groups):
        x = ax.lines[3 * at].get_xdata()
        assert_close(x[[0, -1]], [part.x.min(), part.x.max()])
        held = {**used[["z", "w", "gap"]].mean(), **part[["g", "h"]].iloc[0]}
        wanted = fit.predict(pd.DataFrame({"x": x, **held}), interval="confidence", level=0.9)
        assert_close([line.get_ydata() for line in ax.lines[3 * at : 3 * at + 3]], wanted.T)
        response = fit.model_frame().iloc[:, 0][part.index]
        assert_close(ax.collections[2 * at].get_offsets().T, [part.x, response])


def test_residuals_and_truth():
    fit = lm("y ~ log(x)", DATA)
    for truth in ([1, 2], lambda x: 1 + 2 * np.log(x)):
        ax = plot_fit(fit, residuals=True, truth=truth)
        assert_close(ax.lines[0].get_ydata().reshape(-1, 3)[:, :2].T, [fit.fitted_values, DATA.y])
        x, y = ax.lines[-1].get_data()
        assert_close(y, 1 + 2 * np.log(x))


def test_factor_along_x():
    ax = plot_fit(lm("y ~ g * h", DATA))
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["a", "b", "c"]
    wanted = DATA.pivot_table("y", "h", "g")
    assert_close([line.get_ydata()[::3] for line in ax.lines], wanted)


def test_choosing_x_and_holding_the_rest():
    fit = lm("y ~ x + z + g", DATA)
    ax = plot_fit(fit, "z", at={"x": 2, "g": "b"})
    z, y = ax.lines[0].get_data()
    assert_close(y, fit.predict(pd.DataFrame({"z": z, "x": 2, "g": "b"})))
    assert ax.get_title() == "Fitted at x = 2, g = b"


def test_prediction_band_of_a_weighted_fit():
    fit = lm("y ~ x", DATA, weights="1/x")
    x, low = plot_fit(fit, interval="prediction").lines[1].get_data()
    assert_close(low, fit.predict({"x": x}, interval="prediction", weights=1 / x)["lwr"])
    with pytest.raises(LinmodError, match="weights="):
        plot_fit(fit_of("weighted"), interval="prediction")


@pytest.mark.parametrize("formula", ["v ~ u", "d$y ~ d$x", "v ~ day", "v ~ moment", "v ~ 1"])
def test_variables_from_the_scope_and_dates(formula):
    moment = pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * DATA.x).round(), "D")
    env = {"u": DATA.x, "v": DATA.y, "d": DATA, "moment": moment, "day": moment.dt.date}
    fit = lm(formula, env=env)
    ax = plot_fit(fit)
    x = ax.collections[0].get_offsets()[:, 0]
    assert_close(np.interp(x, *ax.lines[0].get_data()), fit.fitted_values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "xx"}, "Did you mean 'x'"),
        ({"interval": "both"}, "interval"),
        ({"at": {"w": 1}}, "not a factor or covariate"),
        ({"by": "x"}, "by= takes a factor"),
        ({"at": {"x": range(99)}, "x": "z"}, "297 curves"),
        ({"at": {"g": "d"}}, "no level 'd'"),
        ({"truth": [1]}, "coefficient"),
    ],
)
def test_refusals(options, message, plt):
    with pytest.raises(LinmodError, match=message):
        plot_fit(fit_of("plain"), **options)
    assert not plt.get_fignums()


def test_sse_rings_are_level_and_surround_the_estimates():
    fit = lm("y ~ x + offset(z)", DATA, weights="w0")
    ax = plot_sse(fit)
    assert_close(ax.lines[0].get_xydata()[0], fit.coefficients)
    rings = ax.collections[1]
    a, b = rings.get_paths()[2].vertices[0]
    height = (DATA.w0 * (DATA.y - DATA.z - a - b * DATA.x) ** 2).sum()
    assert_close(height, rings.levels[2], 1e-3)


def test_sse_options():
    fit = lm("y ~ x", DATA)
    assert plot_sse(fit, limits=[(0, 20), (1, 3)]).get_ylim() == (1, 3)
    lowest = np.ravel(plot_sse(fit, surface=True).lines[0].get_data_3d())
    assert_close(lowest, [*fit.coefficients, fit.deviance()])
    assert np.ptp(plot_sse(lm("I(2 * x) ~ x", DATA)).get_ylim()) > 0.1
    with pytest.raises(LinmodError, match="two coefficients"):
        plot_sse(fit_of("plain"))
    with pytest.raises(LinmodError, match="limits"):
        plot_sse(fit, limits=(0, 1))


def test_an_aliased_coefficient_does_not_blank_the_true_curve():
    fit = lm("y ~ x + I(2 * x)", DATA)
    fitted, true = plot_fit(fit, truth=fit.coefficients).lines
    assert_close(true.get_ydata(), fitted.get_ydata())


def test_truth_may_take_one_number_at_a_time():
    true = plot_fit(lm("y ~ x", DATA), truth=math.atan).lines[-1]
    assert_close(true.get_ydata(), np.arctan(true.get_xdata()))


@pytest.mark.parametrize("options", [{"at": {"z": np.nan}}, {"truth": [1, np.nan, 1]}])
def test_a_missing_value_does_not_blank_a_curve_in_silence(options):
    with pytest.raises(LinmodError, match=r"none may be missing|finite"):
        plot_fit(lm("y ~ x + z", DATA), **options)


@pytest.mark.parametrize(
    ("formula", "by", "caption"),
    [
        ("y ~ x * two + z", "", "Averaged over two = 0 and 1. Fitted at z = "),
        ("y ~ x + g/two", "g", "Averaged over two"),
        ("y ~ x + day", "", "Fitted at day = 2020"),
        ("y ~ x + cut(z, 2)", "cut(z, 2)", ""),
        ("y ~ cut(x, 3) + z", "", "Fitted at z"),
        ("y ~ x + cut(x, 3) + I(z > 0)", "", "Fitted at z"),
    ],
)
def test_a_curve_is_the_marginal_mean_at_each_x(formula, by, caption):
    order = np.arange(len(DATA))
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(order**2 % 37, "D")
    fit = lm(formula, DATA.assign(two=1 * (order % 7 < 3), day=days.date), weights="w0")
    ax = plot_fit(fit, interval="confidence")
    assert ax.get_title().startswith(caption)
    for group in range(len(ax.lines) // 3):
        lines = ax.lines[3 * group : 3 * group + 3]
        x = lines[0].get_xdata()
        table = emmeans(fit, f"~ x | {by}" if by else "~ x", at={"x": x}).table
        wanted = table[["emmean", "lower.CL", "upper.CL"]][group * len(x) :][: len(x)]
        assert_close([line.get_ydata() for line in lines], wanted.T)


def test_a_weighted_prediction_band_takes_a_given_weight():
    fit = lm("y ~ x", DATA, weights="w0")
    x, low = plot_fit(fit, interval="prediction", weights=1).lines[1].get_data()
    assert_close(low, fit.predict({"x": x}, interval="prediction", weights=1)["lwr"])
