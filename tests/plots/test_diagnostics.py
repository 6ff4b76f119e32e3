import numpy as np
import pytest
from describe.course import DATA, FITS, RECORDED, assert_close, fit_of
from plots.drawn import labelled_rows

from linmod import LinmodError, LinmodWarning, av_plots, bootstrap, lm, plot, sampling_distribution
from linmod.plots.smooth import lowess


def assert_panel(ax, number, wanted):
    drawn = ax.lines[0].get_xydata()[1::3] if number == 4 else ax.collections[0].get_offsets()
    places = np.array([wanted["points"]["x"], wanted["points"]["y"]], dtype=float)
    # R lists the rows that it excluded, as NA. They leave a gap only among the strokes.
    assert_close(drawn.T, places if number == 4 else places[:, ~np.isnan(places[1])])
    assert labelled_rows(ax) == sorted(wanted["labels"])
    x, y = ax.lines[0].get_data()
    if number == 2:
        assert_close(y, wanted["line"][0] + wanted["line"][1] * x)
    elif number != 4:
        assert_close(np.interp(wanted["smooth"]["x"], x, y), wanted["smooth"]["y"], 1e-5)


@pytest.mark.parametrize("name", FITS)
def test_panels_as_recorded(name):
    figure = plot(fit_of(name), which=range(1, 7))
    for number, wanted in enumerate(RECORDED["fits"][name]["panels"], 1):
        assert_panel(figure.axes[number - 1], number, wanted)


def test_constant_leverage_as_recorded():
    ax = plot(lm("y ~ g + h", DATA), which=5)
    assert "Constant Leverage" in ax.get_title()
    assert_panel(ax, 5, RECORDED["balanced"])


def test_contours_are_at_cooks_distances():
    fit = fit_of("plain")
    for line, level in zip(plot(fit, which=5).lines[-4:], [0.5, 0.5, 1, 1], strict=True):
        hat, residual = line.get_data()
        assert_close(residual**2 * hat / (1 - hat) / fit.rank, np.full(len(hat), level))


def test_a_row_of_leverage_one_is_left_out():
    with pytest.warns(LinmodWarning, match="leverage 1 are not plotted: '0'"):
        figure = plot(lm("y ~ x + first", DATA.assign(first=DATA.index == 0)), which=range(1, 7))
    assert [len(figure.axes[at].collections[0].get_offsets()) for at in (0, 1, 5)] == [24, 23, 23]


def test_many_rows_keep_their_outlier_and_their_trend():
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, 60_000)
    y = x + x**2 + rng.normal(0, 0.1, len(x))
    y[12345] = 9
    ax = plot(lm("y ~ x"), which=1, id_n=1)
    drawn = ax.collections[0].get_offsets()
    assert len(drawn) < 5000
    assert drawn[:, 1].max() > 8
    assert labelled_rows(ax) == [12346]
    assert np.abs(np.interp(x, *lowess(x, y - x**2)) - x).max() < 0.02


@pytest.mark.parametrize("name", FITS)
def test_added_variables_as_recorded(name):
    fit, wanted = fit_of(name), RECORDED["fits"][name]["added"]
    for ax, column in zip(av_plots(fit).figure.axes, wanted, strict=True):
        assert ax.get_xlabel() == f"{column} | others"
        assert_close(ax.collections[0].get_offsets().T, [wanted[column]["x"], wanted[column]["y"]])
        x, y = ax.lines[0].get_data()
        assert_close(y, fit.coefficients[column] * x)


def test_added_variable_is_that_of_car(plt):
    ax = plt.figure().add_subplot()
    assert av_plots(fit_of("weighted"), which="x", ax=ax) is ax
    assert_close(ax.collections[0].get_offsets(), RECORDED["car_added"])


def test_histograms():
    runs = sampling_distribution(fit_of("aliased"), seed=1)
    figure = plot(runs)
    assert len(figure.axes) == 3
    x, density = figure.axes[1].lines[-1].get_data()
    assert_close(x[density.argmax()], runs.truth["x"])
    assert_close(density.max(), 1 / (runs.theoretical_sd["x"] * np.sqrt(2 * np.pi)))
    resamples = bootstrap(fit_of("weighted"), seed=1)
    marks = [line.get_xdata()[0] for line in plot(resamples, which="z").lines]
    assert_close(marks, resamples.table.loc["z", ["original", "2.5 %", "97.5 %"]])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: plot(fit, which=7), "which"),
        (lambda fit: plot(fit, which=[]), "which"),
        (lambda fit: plot(fit, id_n=-1), "id_n"),
        (lambda fit: plot(fit, ax=object()), "one panel"),
        (lambda fit: plot(fit, which=1, ax=object()), "Axes"),
        (lambda fit: plot(DATA), "scatter"),
        (lambda fit: plot(lm("y ~ x", DATA[:2])), "every point"),
        (lambda fit: plot(lm("cbind(y, z) ~ x", DATA)), "one response"),
        (lambda fit: av_plots(fit, which="g"), "Did you mean"),
        (lambda fit: av_plots(lm("y ~ 1", DATA)), "no coefficients"),
    ],
)
def test_refusals(draw, message, plt):
    with pytest.raises(LinmodError, match=message):
        draw(fit_of("plain"))
    assert not plt.get_fignums()
