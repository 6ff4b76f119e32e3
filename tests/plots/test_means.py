import numpy as np
import pandas as pd
import pytest
from means import answers

from linmod import LinmodError, aov, confint, datasets, emmeans, emtrends, lm, plot


def texts(items):
    return [item.get_text() for item in items]


def test_one_factor_has_points_and_intervals(d, plt):
    means = emmeans(lm("log(y) ~ g + x", d), "~ g", type="response", level=0.9)
    given = plt.subplots()[1]
    ax = plot(means, ax=given)
    assert ax is given and ax.get_legend() is None
    assert texts(ax.get_xticklabels()) == ["high", "low", "Mid"]
    assert "90%" in ax.get_ylabel()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), means.table["response"])
    limits = np.array(ax.collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(limits, means.table[["lower.CL", "upper.CL"]])


@pytest.mark.parametrize("spec", ["~ g * h", "pairwise ~ g | h"])
def test_two_factors_have_a_line_for_each_level_of_the_second(spec):
    means = emmeans(lm("y ~ g * h", answers.gap()), spec)
    ax = plot(means)
    assert texts(ax.get_legend().get_texts()) == ["p", "q"]
    drawn = np.concatenate([line.get_ydata() for line in ax.lines])
    np.testing.assert_allclose(drawn, means.table["emmean"])


def test_a_covariate_runs_along_the_axis_in_order(d):
    ax = plot(emmeans(lm("y ~ g * x", d), "~ g | x", at={"x": [8, 2, 3]}))
    assert (ax.get_xlabel(), len(ax.lines)) == ("x", 3)
    np.testing.assert_allclose(ax.lines[1].get_xdata(), [2, 3, 8])


def test_slopes_are_named(d):
    fit = lm("y ~ g * x", d)
    assert plot(emtrends(fit, "~ 1", "x")).get_ylabel().startswith("Slope of x")


def test_dates_keep_their_distances(d):
    d = d.assign(t=pd.date_range("2020-01-01", periods=len(d)))
    means = emmeans(lm("y ~ g + t", d), "~ g | t", at={"t": d.t.iloc[[0, 1, 11]]})
    np.testing.assert_allclose(np.diff(plot(means).lines[0].get_xdata()), [1, 10])


def test_an_odd_name_has_no_backticks_and_which_is_refused(d):
    means = emmeans(lm("`my y` ~ g", d.rename(columns={"y": "my y"})), "g")
    assert plot(means).get_ylabel().startswith("Mean my y,")
    with pytest.raises(LinmodError, match="one panel"):
        plot(means, which=2)


def test_a_third_factor_makes_panels_unless_an_axes_is_given(plt):
    fit = aov("uptake ~ Type * Treatment * factor(conc) + Error(Plant)", datasets.load("co2"))
    means = emmeans(fit, "~ Treatment * Type | conc", at={"conc": [95, 500]})
    figure = plot(means)
    assert [ax.get_title() for ax in figure.axes] == ["conc = 95", "conc = 500"]
    assert figure.axes[0].get_ylim() == figure.axes[1].get_ylim()
    assert texts(figure.legends[0].get_texts()) == ["Quebec", "Mississippi"]
    for axes in (figure.axes, [plot(means, ax=plt.subplots()[1])]):
        drawn = np.concatenate([line.get_ydata() for ax in axes for line in ax.lines])
        np.testing.assert_allclose(drawn, means.table["emmean"])


@pytest.mark.parametrize("spec", ["~ N", "~ N | V", "~ N * V"])
def test_each_mean_has_its_own_letters_above_it(spec):
    display = emmeans(aov("Y ~ N * V + Error(B/V)", datasets.load("oats")), spec).cld(reverse=True)
    ax, table = display.plot(), display.table.sort_values("upper.CL")
    assert texts(ax.get_xticklabels()) == ["0.0cwt", "0.2cwt", "0.4cwt", "0.6cwt"]
    marks = sorted(ax.texts, key=lambda text: text.xy[1])
    assert texts(marks) == table[".group"].tolist()
    np.testing.assert_allclose([text.xy[1] for text in marks], table["upper.CL"])
    assert [round(text.xy[0]) for text in marks] == table["N"].cat.codes.tolist()


def test_pairwise_intervals_have_each_stratum_s_error():
    compared = emmeans(aov("Y ~ N * V + Error(B/V)", datasets.load("oats")), "~ N * V").pairs()
    limits = np.array(plot(compared).collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(limits, confint(compared).table[["lower.CL", "upper.CL"]])
    assert len(set(np.diff(limits).round(6).ravel())) == 2
