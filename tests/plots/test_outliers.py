import numpy as np
import pytest
from describe.course import DATA, assert_close
from plots.drawn import cloud, fit_for, labelled_rows, recorded
from recorded import records

from linmod import LinmodError, LinmodWarning, influence_plot, lm, qq_plot


@pytest.mark.parametrize(**recorded("qq"))
def test_qq_plot_as_recorded(case):
    ax = qq_plot(fit_for(case), envelope=False)
    assert_close(np.sort(cloud(ax)), [case["points"]["x"], case["points"]["y"]])
    ((x, y),) = [line.get_data() for line in ax.lines]
    assert_close(y, case["line"][0] + case["line"][1] * x, 1e-3)
    assert labelled_rows(ax) == sorted(case["noted"])


def test_envelope_is_that_of_car_within_simulation_error():
    _, low, high = qq_plot(fit_for({"fit": "plain"}), nsim=20_000).lines
    outline = np.array(records.load("plots", "envelope")[0]["outline"])
    wanted = np.sort([outline[:24], outline[24:][::-1]], axis=0)
    records.assert_close([low.get_ydata(), high.get_ydata()], wanted, rtol=0.02, atol=0.02)


def test_envelope_holds_its_share_of_weighted_samples():
    fit = lm("y ~ x + g", DATA, weights="w0")
    low, high = (line.get_ydata() for line in qq_plot(fit, envelope=0.8, nsim=5000).lines[1:])
    samples = fit.simulate(nsim=300, seed=2).fillna(0)
    refits = [lm("y ~ x + g", DATA.assign(y=y), weights="w0") for _, y in samples.items()]
    ordered = np.sort([each.rstudent() for each in refits])
    assert abs(((low < ordered) & (ordered < high)).mean() - 0.8) < 0.03


@pytest.mark.parametrize(**recorded("influence"))
def test_influence_plot_as_recorded(case):
    ax = influence_plot(fit_for(case))
    order = np.argsort(case["cook"])[::-1]
    assert_close(cloud(ax), np.array([case["hat"], case["y"]])[:, order])
    areas = ax.collections[0].get_sizes()
    assert_close(areas / areas[0], np.array(case["cook"])[order] / max(case["cook"]))
    assert labelled_rows(ax) == sorted(case["noted"])
    for times, line in enumerate(ax.lines[3:], 2):
        assert_close(line.get_xdata()[0], times * np.mean(case["hat"]))


@pytest.mark.parametrize("draw", [qq_plot, influence_plot])
def test_rows_of_weight_zero_or_leverage_one_are_left_out(draw):
    fit = lm("y ~ x + first", DATA.assign(first=DATA.index == 0), weights="w0")
    with pytest.warns(LinmodWarning, match="leverage 1"):
        ax = draw(fit)
    assert_close(np.sort(cloud(ax)[1]), np.sort(fit.rstudent().dropna()))


@pytest.mark.parametrize("draw", [lambda fit: qq_plot(fit, nsim=20), influence_plot])
def test_many_rows_keep_their_outlier(draw):
    x, y = np.random.default_rng(1).normal(size=(2, 30_000))
    y[123] = 9
    ax = draw(lm("y ~ x", {"x": x, "y": y}))
    assert 124 in labelled_rows(ax)
    assert len(cloud(ax)[0]) < 5000


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: qq_plot(lm("y ~ x", DATA), envelope=95), "envelope"),
        (lambda: qq_plot(lm("y ~ x", DATA), nsim=0), "nsim"),
        (lambda: qq_plot(lm("y ~ x", DATA[:3])), "two residual degrees"),
        (lambda: qq_plot(lm("y ~ 1", {"y": [0, 0, 0, 4]})), "row '3' the fit is exact"),
        (lambda: influence_plot(lm("y ~ 0", DATA)), "no coefficients"),
    ],
)
def test_refusals(draw, message, plt):
    with pytest.raises(LinmodError, match=message):
        draw()
    assert not plt.get_fignums()
