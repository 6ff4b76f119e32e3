"""Each plot shows once in a real notebook, and each plottable report has a method."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from describe.course import DATA, assert_close

import linmod
from linmod import LinmodError, lm, plot

SETUP = """
from linmod import *
fit = lm("breaks ~ wool + tension", datasets.load("warpbreaks"))
line = lm("dist ~ speed", datasets.load("cars"))
"""
CALLS = [
    "plot(line)",
    "plot(line, which=1)",
    "plot(line, which=1).figure",
    "av_plots(fit)",
    "termplot(fit)",
    "cr_plots(fit)",
    "residual_plots(line)",
    "qq_plot(line)",
    "influence_plot(line)",
    "plot_fit(fit, by='tension')",
    "plot_sse(line, surface=True)",
    "scatter('dist ~ speed', datasets.load('cars'))",
    "bootstrap(line, nsim=99).plot()",
    "tukey_hsd(fit).plot()",
    "boxcox(line).plot()",
]


def test_a_notebook_shows_each_plot_once(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")  # The kernel then chooses its own, as it does for a user.
    monkeypatch.setenv("PYTHONPATH", str(Path(linmod.__file__).parents[1]))
    wanted = {SETUP: 0} | dict.fromkeys(CALLS, 1)
    wanted |= {
        "plot(line);": 1,
        "figure = termplot(fit)\nprint('done')": 1,
        "figure": 1,
        "termplot(fit)\ncr_plots(fit)": 2,
        "display(termplot(fit))": 1,
        "import matplotlib.pyplot as plt\ntermplot(fit)\nplt.show()": 1,
        "from linmod.progress import is_watched\nassert is_watched()": 0,
        "assert not plt.get_fignums()": 0,
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, wanted)))
    nbclient.execute(notebook, kernel_name="python3", timeout=120)
    found = {
        cell.source: sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in notebook.cells
    }
    assert found == wanted


def test_outside_a_notebook_a_figure_stays_open_and_pickles(plt):
    figure = plot(lm("y ~ x", DATA), which=[1, 2])
    figure._repr_mimebundle_()
    assert plt.get_fignums() == [figure.number]
    assert len(pickle.loads(pickle.dumps(figure)).axes) == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda fit: fit.boxcox(),
        lambda fit: fit.bootstrap(nsim=99, seed=1),
        lambda fit: linmod.sampling_distribution(fit, nsim=99, seed=1),
        lambda fit: fit.emmeans("g"),
        lambda fit: fit.emmeans("g").pairs(),
        lambda fit: fit.tukey_hsd(),
    ],
)
def test_the_method_draws_what_the_function_does(make):
    report = make(lm("y ~ g + h", DATA))
    for first, second in zip(report.plot().figure.axes, plot(report).figure.axes, strict=True):
        assert_close(first.lines[0].get_xydata(), second.lines[0].get_xydata())


def test_comparisons_are_drawn_with_their_intervals():
    fit = lm("log(y) ~ g + h", DATA)
    tukey, ratios = fit.tukey_hsd(), fit.emmeans("g", type="response").pairs()
    for ax, limits, null in [
        (tukey.plot(which="g"), tukey["g"][["lwr", "upr"]], 0),
        (ratios.plot(), linmod.confint(ratios).table[["lower.CL", "upper.CL"]], 1),
    ]:
        assert_close(np.array(ax.collections[0].get_segments())[:, :, 0], limits)
        assert ax.lines[1].get_xdata()[0] == null
    with pytest.raises(LinmodError, match="276 intervals"):
        lm(
            "y ~ k", {"y": np.arange(48.0) ** 2, "k": list("abcdefghijklmnopqrstuvwx") * 2}
        ).tukey_hsd().plot()
