import numpy as np
import pytest
from plots.drawn import cloud
from recorded import records
from recorded.resampling import DATA, EACH_GLM, glm_for

import linmod
from linmod import (
    LinmodError,
    LinmodWarning,
    av_plots,
    cr_plots,
    glm,
    influence_plot,
    plot,
    plot_fit,
    predict,
    residual_plots,
    termplot,
)


def assert_close(found, wanted):
    records.assert_close(found, wanted, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(**EACH_GLM)
def test_panels_are_those_of_r(case):
    fit = glm_for(case)
    for panel in case["panels"]:
        ax = plot(fit, which=panel["which"])
        (x, y), line = cloud(ax), ax.lines[0].get_xydata().T
        wanted = panel["points"]
        if panel["which"] == 2:
            assert_close(np.sort([x, y]), np.sort([wanted["x"], wanted["y"]]))
            assert_close(np.polyfit(*line, 1)[::-1], panel["line"])
        else:
            assert_close([x, y], [wanted["x"], wanted["y"]])
            assert_close(np.interp(panel["smooth"]["x"], *line), panel["smooth"]["y"])
    assert plot(fit).get_suptitle().startswith("glm(")


@pytest.mark.parametrize(**EACH_GLM)
def test_terms_and_influence_are_those_of_car(case):
    fit = glm_for(case)
    assert_close(cloud(cr_plots(fit, terms="x"))[1], case["partial"])
    assert_close(cloud(termplot(fit, terms="x"))[1], case["partial"])
    ax = residual_plots(fit, terms="x", fitted=False)
    assert_close(cloud(ax)[1], case["pearson"])
    assert float(ax.get_title().split()[3].rstrip(",")) == pytest.approx(
        case["curvature"], rel=1e-3
    )
    assert_close(cloud(influence_plot(fit), 1), [case["influence"]["x"], case["influence"]["y"]])


@pytest.mark.parametrize(**EACH_GLM)
def test_an_added_variable_has_its_coefficient_as_slope(case):
    fit = glm_for(case)
    x, y = cloud(av_plots(fit, which="x"))
    slope = fit.coefficients["x"]
    assert x @ y / (x @ x) == pytest.approx(slope, abs=1e-4)
    records.assert_close(y - slope * x, fit.resid(type="pearson"), rtol=5e-3)


@pytest.mark.parametrize(
    ("formula", "options", "name", "y"),
    [
        ("b ~ x", {"family": "binomial"}, "b", DATA.b),
        ("f ~ x", {"family": "binomial", "link": "cloglog"}, "P(f = yes)", DATA.b),
        ("cbind(s, n - s) ~ x", {"family": "binomial"}, "Proportion of s", DATA.s / DATA.n),
        ("s ~ x", {"family": "quasipoisson"}, "s", DATA.s),
        ("y ~ x", {"family": "Gamma"}, "y", DATA.y),
    ],
)
def test_the_curve_and_its_band_are_on_the_scale_of_the_response(formula, options, name, y):
    fit = glm(formula, DATA.assign(f=DATA.b.map({0: "no", 1: "yes"})), **options)
    ax = plot_fit(fit, interval="confidence", truth=fit.coefficients)
    wanted = predict(fit, {"x": ax.lines[0].get_xdata()}, type="response", interval="confidence")
    assert_close([line.get_ydata() for line in ax.lines], wanted[["fit", "lwr", "upr", "fit"]].T)
    assert_close(cloud(ax), [DATA.x, y])
    assert ax.get_ylabel() == name


def test_a_curve_is_the_marginal_mean_of_the_response():
    fit = glm("s ~ factor(w) + x + b + offset(log(n))", DATA, family="poisson")
    means = fit.emmeans("~ w", type="response").table
    lines = plot_fit(fit, "w", interval="confidence").lines
    assert_close([line.get_ydata()[::3] for line in lines], means.iloc[:, [-5, -2, -1]].T)


def test_partial_residuals_keep_to_the_range_of_the_family():
    rates = plot_fit(glm("s ~ x + offset(log(n))", DATA, family="poisson"))
    assert_close(cloud(rates)[1], DATA.s / DATA.n * DATA.n.mean())
    assert_close(cloud(plot_fit(glm("b ~ x + z", DATA, family="binomial")))[1], DATA.b)
    fit = glm("cbind(s, n - s) ~ x + z", DATA, family="binomial")
    moved = DATA.s * np.exp(fit.coefficients["z"] * (DATA.z.mean() - DATA.z))
    assert_close(cloud(plot_fit(fit))[1], moved / (moved + DATA.n - DATA.s))


@pytest.mark.parametrize("formula", ["b ~ factor(w)", "b ~ u"])
def test_binary_points_that_would_coincide_are_spread(formula):
    x, y = cloud(plot_fit(glm(formula, DATA.assign(u=DATA.w - 1), family="binomial")))
    assert_close([x.round(), y], [DATA.w - 1, DATA.b])
    assert len(set(x)) == 40


PLOTS = [plot, plot_fit, av_plots, termplot, cr_plots, residual_plots]


def first_cloud(drawn):
    return cloud(drawn.figure.axes[0])


@pytest.mark.parametrize("draw", PLOTS)
def test_rows_with_no_trials_or_missing_values_are_not_drawn(draw):
    data = DATA.copy()
    data.loc[0, ["s", "n"]], data.loc[1, "x"] = 0, np.nan
    fit = glm("cbind(s, n - s) ~ x", data, family="binomial", na_action="exclude")
    assert first_cloud(draw(fit)).shape == (2, 38)


@pytest.mark.parametrize("draw", PLOTS)
def test_a_separated_fit_can_be_looked_at(draw):
    with pytest.warns(LinmodWarning, match="Separation"):
        fit = glm("x > 0 ~ x", DATA, family="binomial")
    assert first_cloud(draw(fit)).shape == (2, 40)


@pytest.mark.parametrize("verb", ["qq_plot", "hat_matrix", "sse", "plot_sse", "shapiro_test"])
def test_verbs_of_least_squares_refuse_by_name(verb):
    fit = glm("b ~ x", DATA, family="binomial")
    with pytest.raises(LinmodError, match=f"{verb} .* generalized linear model"):
        getattr(linmod, verb)(fit, *[[0, 1]] * (verb == "sse"))


def test_a_saturated_fit_has_only_the_first_panel():
    fit = glm("y ~ g", {"y": [3, 7, 11], "g": list("abc")}, family="poisson")
    with pytest.raises(LinmodError, match="passes through every point"):
        plot(fit)
    assert cloud(plot(fit, which=1)).shape == (2, 3)


def test_there_is_no_prediction_band():
    with pytest.raises(LinmodError, match="no prediction band"):
        plot_fit(glm("b ~ x", DATA, family="binomial"), interval="prediction")
