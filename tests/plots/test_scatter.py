import subprocess
import sys

import numpy as np
import pytest
from describe.course import DATA, assert_close

from linmod import LinmodError, LinmodWarning, av_plots, lm, plot, plot_fit, scatter


def test_groups_lines_and_means():
    ax = scatter("y ~ gap | k", DATA, line=True, means=True)
    used = DATA.dropna(subset=["gap", "k"])
    for at, (_, part) in enumerate(used.groupby("k")):
        assert_close(ax.collections[at].get_offsets(), part[["gap", "y"]])
        x, y = ax.lines[at].get_data()
        assert_close(y, lm("y ~ gap", part).predict({"gap": x}))
    assert_close(
        [ax.lines[2].get_ydata()[0], ax.lines[3].get_xdata()[0]], used[["y", "gap"]].mean()
    )
    handles = ax.get_legend().legend_handles
    assert len({each.get_marker() for each in handles}) == 2


def test_rug():
    ax = scatter("y ~ x", DATA, rug=True)
    assert_close([ax.lines[0].get_ydata(), ax.lines[1].get_xdata()], [DATA.y, DATA.x])
    assert ax.get_ylim()[0] > 5


def test_boxes_span_the_quartiles():
    ax = scatter("y ~ g | h", DATA)
    spans = [np.unique(box.get_path().vertices[:5, 1]) for box in ax.patches]
    assert_close(spans, DATA.groupby(["h", "g"]).y.quantile([0.25, 0.75]).unstack())


def test_infinite_values_are_reported():
    with pytest.warns(LinmodWarning, match="infinite in 2 row"):
        assert len(scatter("y ~ log(w0)", DATA).collections[0].get_offsets()) == 22


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~ x", "Two"),
        ("y ~ x + z", "one x"),
        ("g ~ x", "Cannot use g"),
        ("y ~ I(x * NA)", "nothing"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(LinmodError, match=message):
        scatter(formula, DATA)


def test_text_stays_literal():
    # As mathematics, "$^$" would not parse.
    data = DATA.assign(g=DATA.g.map({"a": "_a", "b": "$^$", "c": "c"}))
    data = data.rename(columns={"x": "$^$"}, index=lambda at: f"$^{at}^$")
    fit = lm("y ~ `$^$` + g", data)
    for drawn in (plot(fit, which=[1, 4]), av_plots(fit), plot_fit(fit), scatter("y ~ g", data)):
        drawn.figure.draw_without_rendering()
    names = [text.get_text() for text in scatter("y ~ z | g", data).get_legend().get_texts()]
    assert sorted(names) == [r"\$^\$", "_a", "c"]


def test_without_matplotlib():
    code = (
        "import sys\n"
        "from linmod import scatter\n"
        "assert not {'matplotlib', 'tqdm', 'scipy.stats'} & set(sys.modules)\n"
        "sys.modules['matplotlib'] = None\n"
        "scatter('y ~ x', {'x': [1, 2], 'y': [1, 2]})"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[plot]"' in result.stderr.splitlines()[-1]
