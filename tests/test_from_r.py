"""Every call in the linmod column of the page for R users runs, and every name there exists."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linmod

PAGE = Path(__file__).parents[1] / "docs" / "from-r.md"


def snippets():
    for line in PAGE.read_text("utf-8").partition("## Not in linmod")[0].splitlines():
        if line.startswith("| "):
            *_, r, own = line.strip("| ").split(" | ")
            cell = r if own == "the same" else own
            for quoted, tagged in re.findall(r"`([^`]+)`|<code>(.+?)</code>", cell):
                yield quoted or html.unescape(tagged)


@pytest.fixture(scope="module")
def names():
    random = np.random.default_rng(3)
    d = pd.DataFrame(random.normal(size=(48, 2)), columns=["x", "z"])
    d = d.assign(y=random.integers(0, 2, 48), g=[*"pqr"] * 16, firm=np.arange(48) // 6)
    d = d.assign(a=[*"uuvv"] * 12, b=[*"st"] * 24, block=(d.index // 4).astype(str))
    small, fit = linmod.lm("y ~ x", d), linmod.lm("y ~ x + g", d)
    return {name: getattr(linmod, name) for name in linmod.__all__} | {
        "d": d,
        "new": d[:3],
        "x": d["x"],
        "f": linmod.coef,
        "pd": pd,
        "fit": fit,
        "small": small,
        "a": small,
        "big": fit,
        "b": fit,
        "means": linmod.emmeans(fit, "~ g"),
    }


# The snippets that are about another kind of fit, by a word in them.
OTHER_FITS = {
    "exponentiate|null_deviance|linear_pred|prior_w": 'glm("y ~ x", d, family="binomial")',
    '"Within"': 'aov("y ~ a * b + Error(block/a)", d)',
    "within_r": 'feols("y ~ x | firm", d)',
    "CR2": "small",
    "tukey": 'aov("y ~ g", d)',
    "plot_fit|lower": "small",
    "delta_method": 'lm("y ~ a + b", d.assign(a=d.x, b=d.z))',
}


@pytest.mark.parametrize("snippet", list(dict.fromkeys(snippets())))
def test_the_linmod_column_runs(snippet, names, tmp_path):
    if "plot" in snippet or snippet.startswith("scatter"):
        pytest.importorskip("matplotlib")
    scope = names | {"path": tmp_path / "fit.json"}
    for words, fit in OTHER_FITS.items():
        if re.search(words, snippet):
            scope["fit"] = eval(fit, scope)
    if snippet.startswith("load_model"):
        linmod.save_model(scope["fit"], scope["path"])
    if "regsubsets" in snippet or snippet.startswith("cor("):
        scope["d"] = scope["d"][["y", "x", "z", "firm"]]
    if "bootstrap(" in snippet:
        scope["f"] = lambda fit: fit.coefficients["x"]
    found = eval(snippet.replace("...", '"y ~ x", d'), scope)
    assert scope["path"].exists() if snippet.startswith("save_model") else found is not None
