import re

import awkward
import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, assert_close
from plots.drawn import cloud, fit_for, labelled_rows, recorded

from linmod import LinmodError, LinmodWarning, cr_plots, lm, residual_plots, termplot


def shown_test(ax):
    return [float(x) for x in re.findall(r"[=<] ([-+.\de]+)", ax.get_title())]


def assert_test(ax, case):
    """The t of the added square. With weights or no intercept, car's statistic differs."""
    assert_close(shown_test(ax)[0], case["added"], 5e-4)
    if case["fit"] not in ("weighted", "zero_weights", "no_intercept"):
        assert_close(shown_test(ax), case["car"], 5e-3)


def x_labels(drawn):
    return [ax.get_xlabel() for ax in drawn.figure.axes]


@pytest.mark.parametrize(**recorded("term"))
def test_termplot_as_recorded(case):
    ax = termplot(fit_for(case), terms=case["term"], se=True, smooth=True)
    assert_close(cloud(ax)[1], case["partial"])
    if case["is_factor"]:
        x, rows = np.round(ax.lines[0].get_xdata()[::3]) + 1, slice(None, None, 3)
    else:
        x, rows = ax.lines[0].get_xdata(), slice(None)
    # R's curve also passes through the rows of weight zero.
    kept = np.isin(case["x"], x)
    assert kept.sum() >= len(kept) - 2 * (case["fit"] == "zero_weights")
    y, margin = np.array(case["y"])[kept], 2 * np.array(case["se"])[kept]
    assert_close([line.get_ydata()[rows] for line in ax.lines[:3]], [y, y - margin, y + margin])
    if smooth := case["smooth"]:
        assert_close(np.interp(smooth["x"], *ax.lines[3].get_data()), smooth["y"], 1e-5)


@pytest.mark.parametrize(**recorded("component"))
def test_cr_plots_as_recorded(case):
    fit = fit_for(case)
    ax = cr_plots(fit, terms=case["term"])
    assert_close(cloud(ax), case["points"])
    x, y = ax.lines[0].get_data()
    assert_close(y - y[0], fit.coefficients[case["term"]] * (x - x[0]))


@pytest.mark.parametrize(**recorded("residual"))
def test_residual_plots_as_recorded(case):
    ax = residual_plots(fit_for(case), terms=case["term"], fitted=False)
    assert_close(cloud(ax), [case["points"]["x"], case["points"]["y"]])
    parabola = case["parabola"]
    assert_close(ax.lines[0].get_xydata()[[0, 99, 199]].T, [parabola["x"], parabola["y"]])
    assert_test(ax, case)


@pytest.mark.parametrize(**recorded("tukey"))
def test_tukeys_test_is_that_of_adding_the_squared_fit(case):
    assert_test(residual_plots(fit_for(case), terms="~ 1"), case)


def test_curvature_keeps_its_digits_far_from_zero_and_needs_a_new_column():
    near, far = (residual_plots(lm("y ~ x + z", DATA.assign(x=DATA.x + by))) for by in (0, 1e6))
    assert [ax.get_title() for ax in near.axes] == [ax.get_title() for ax in far.axes]
    figure = residual_plots(lm("y ~ x + I(x^2) + as.numeric(z > 0) + g", DATA))
    assert [bool(ax.get_title()) for ax in figure.axes] == [False, True, False, False, True]
    for formula in ("y ~ g", "y ~ 1", "I(3 * x) ~ x"):
        assert not any(ax.get_title() for ax in residual_plots(lm(formula, DATA)).figure.axes)


def test_a_variable_that_is_only_in_an_interaction_has_its_test():
    ax = residual_plots(lm("y ~ x:z", DATA), terms="x", fitted=False)
    wanted = lm("y ~ x:z + I(x^2)", DATA).summary().coefficients.loc["I(x^2)"]
    assert_close(shown_test(ax), wanted.iloc[2:], 5e-3)


def test_boxes_are_of_each_levels_residuals():
    fit = lm("y ~ x + g", DATA)
    partial = fit.residuals + fit.predict(type="terms")["g"]
    for ax, y in [
        (cr_plots(fit, terms="g"), partial),
        (residual_plots(fit).axes[1], fit.residuals),
    ]:
        medians = [line.get_ydata()[0] for line in ax.lines if line.get_linewidth() == 2]
        assert_close(medians, y.groupby(DATA.g).median())


def test_what_runs_along_x():
    fit = lm("y ~ log(x) + ns(z, 2) + I(x * w) + poly(w, x, degree = 1) + I(w > 1)", DATA)
    others = ["I(x * w)", "poly(w, x, degree = 1)", "I(w > 1)"]
    assert x_labels(termplot(fit)) == ["x", "z", *others]
    assert x_labels(cr_plots(fit)) == x_labels(termplot(fit, transform_x=True))
    assert x_labels(cr_plots(fit)) == ["log(x)", "z", *others]
    assert x_labels(residual_plots(fit))[3] == "Partial for poly(w, x, degree = 1)"


def test_choosing_terms():
    fit = lm("y ~ poly(x, 2) + z + `my w`", DATA.rename(columns={"w": "my w"}))
    assert x_labels(termplot(fit, terms=["my w", "poly(x,2)"])) == ["my w", "x"]
    assert x_labels(cr_plots(fit, terms="~ . - z")) == ["x", "my w"]
    assert x_labels(residual_plots(lm("y ~ x * z", DATA), terms="~ . - z")) == [
        "x",
        "Fitted values",
    ]
    assert x_labels(termplot(lm("y ~ x + I(2 * x) + z", DATA))) == ["x", "z"]


def test_interactions_are_left_to_plot_fit():
    fit = lm("y ~ x * g + z", DATA)
    with pytest.warns(LinmodWarning, match="'x', 'g', 'x:g'. plot_fit"):
        assert x_labels(termplot(fit)) == ["z"]
    assert "partial residuals" in fit.plot_fit().get_ylabel()


def test_excluded_rows_and_a_repeated_index_keep_their_places():
    data = DATA.set_axis([7] * len(DATA))
    excluded = termplot(lm("y ~ x + gap", data, weights="w0", na_action="exclude"), terms="gap")
    omitted = termplot(lm("y ~ x + gap", DATA, weights="w0"), terms="gap")
    assert_close(cloud(excluded), cloud(omitted))


def test_labels_and_shared_axes():
    fit = lm("y ~ x + z", DATA)
    worst = fit.residuals.abs().idxmax() + 1
    assert labelled_rows(residual_plots(fit, id_n=1).axes[0]) == [worst]
    assert worst in labelled_rows(cr_plots(fit, id_n=1).axes[0])
    assert len({ax.get_ylim() for ax in termplot(fit).axes}) == 1
    assert len({ax.get_ylim() for ax in termplot(fit, ylim="free").axes}) == 2


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize("name", awkward.FITS)
def test_awkward_fits_draw_their_own_residuals(name):
    fit = awkward.fit(name)
    weights = 1 if fit.weights is None else fit.weights.where(fit.weights > 0)
    wanted = (fit.residuals * weights**0.5).dropna()
    assert_close(cloud(residual_plots(fit).figure.axes[-1])[1], wanted)


@pytest.mark.parametrize("verb", ["termplot", "cr_plots", "residual_plots", "plot_fit"])
def test_names_stay_text_and_dates_stay_dates(verb):
    names = {"x": r"$\x$", "y": "$y^$", "g": "_$g_$"}
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA.index**2, "D")
    data = DATA.assign(g=DATA.g + r" $\no$", day=days).rename(columns=names)
    data.index = [rf"$\row{at}$" for at in DATA.index]
    fit = lm("`$y^$` ~ .", data[[*names.values(), "day"]])
    figure = getattr(fit, verb)(**({} if verb == "plot_fit" else {"id_n": 1})).figure
    figure.canvas.draw()  # Bad mathematical text fails only here.
    assert figure.axes[0].get_xlabel() == r"\$\x\$"
    if verb != "plot_fit":
        assert "2021" in [tick.get_text() for tick in figure.axes[2].get_xticklabels()]


WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 41))).add_prefix("v")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: termplot(lm("y ~ x * g", DATA)), "interaction"),
        (lambda: cr_plots(lm("y ~ x * g + z", DATA), terms="x"), "interaction"),
        (lambda: termplot(lm("y ~ 1", DATA)), "no terms"),
        (lambda: termplot(lm("y ~ log(x)", DATA), terms="logx"), "Did you mean 'log"),
        (lambda: termplot(lm("y ~ x", DATA), ylim="same"), "ylim"),
        (lambda: cr_plots(lm("v0 ~ .", WIDE)), "40 panels.*terms="),
        (lambda: residual_plots(lm("v0 ~ .", WIDE)), "41 panels.*terms="),
        (lambda: residual_plots(lm("y ~ x", DATA), terms="z"), "no predictor 'z'"),
        (lambda: residual_plots(lm("y ~ x", DATA), ax=object()), "fitted=False"),
        (lambda: residual_plots(lm("y ~ 1", DATA), fitted=False), "nothing to plot"),
        (lambda: termplot(lm("cbind(y, z) ~ x", DATA)), "one response"),
    ],
)
def test_refusals(draw, message, plt):
    with pytest.raises(LinmodError, match=message):
        draw()
    assert not plt.get_fignums()
