"""A fit is a value: it never changes, and it travels."""

import dataclasses
import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

import linmod
from linmod import LinmodError, LinmodWarning, datasets, hatvalues, lm, summary


@pytest.mark.parametrize("size", [30, 5000, 30_000])
@pytest.mark.parametrize("container", [pd.DataFrame, dict, pl.DataFrame])
def test_later_edits_do_not_reach_a_fit(size, container):
    y, x, w = np.random.default_rng(0).uniform(1, 2, (3, size))
    data = container({"y": y, "x": x})
    fit, want = lm("y ~ x", data, weights=w), lm("y ~ x", data, weights=w).augment()
    y[0] = x[0] = w[0] = 99
    if container is pd.DataFrame:
        data.loc[1] = 99.0
        data["x"] *= 2
        del data["y"]
    pd.testing.assert_frame_equal(fit.augment(), want)
    pd.testing.assert_frame_equal(fit.update().augment(), want)


def test_editing_a_result_does_not_reach_the_fit(d):
    fit = lm("y ~ x", d, weights="w")
    verbs = [
        linmod.coef,
        linmod.residuals,
        linmod.fitted,
        linmod.model_frame,
        linmod.vcov,
        lambda f: f.weights,
    ]
    for verb in verbs:
        result, want = verb(fit), verb(fit).copy()
        result.iloc[0] = -1.0
        result.index.name = "edited"
        assert verb(fit).equals(want)
        assert verb(fit).index.name is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit._model = None


def test_what_fits_share_cannot_be_edited(d):
    design = lm("y ~ x + g", d)._model.design
    assert design is lm("y ~ x + g", d)._model.design
    for shared in (design.names, design.blocks, design.terms.labels, design.terms.variables):
        assert isinstance(shared, tuple)
    with pytest.raises(dataclasses.FrozenInstanceError):
        design.terms.intercept = False


def test_a_fit_shows_only_documented_names(d, pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "reference.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\w+", reference)) | {"to_html", "to_latex", "to_markdown"}
    assert {name for name in dir(lm("y ~ x", d)) if not name.startswith("_")} <= documented


def test_a_fit_pickles_to_another_process(d):
    fit = lm(
        "y ~ poly(x, 2) * g + ns(z, 2) + I(m - mean(x))",
        d,
        weights="w",
        contrasts={"g": "contr.sum"},
    )
    code = "import pickle, sys; f, d = pickle.load(sys.stdin.buffer)\n"
    code += "print(f.summary(), f.predict(d).sum(), f.drop1())"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((fit, d)))
    assert printed.decode() == f"{fit.summary()} {fit.predict(d).sum()} {fit.drop1()}\n"


def test_fits_from_several_threads(d):
    large = pd.concat([d] * 4000, ignore_index=True)
    formulas = ["y ~ x + g", "y ~ x * z", "y ~ poly(x, 2) + o"] * 4

    def work(formula):
        return hatvalues(lm(formula, large)).to_numpy()

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, formulas)), list(map(work, formulas)))


@threadpool_limits.wrap(2)  # Each thread holds a few blocks.
def test_the_model_matrix_is_never_built():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(200_000, 10))).add_prefix("x")
    lm("x0 ~ .", data.head(50)).summary()
    tracemalloc.start()
    fit = lm("x0 ~ .^2", data)
    repr(fit.summary()), fit.cooks_distance(), fit.vcov(type="HC3")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 * 46 * 8 * 0.6


def test_the_call_names_things_as_the_caller_does(d):
    spread = d["w"].to_numpy()
    assert lm("y~x", d, weights=spread).call == "lm(formula = y ~ x, data = d, weights = spread)"
    assert lm("dist ~ speed", datasets.load("cars")).call.endswith("data = cars)")
    assert lm("y ~ x", d.head(9)).call.endswith("data = data)")


def test_a_perfect_fit_is_noted():
    fit = lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]})
    with pytest.warns(LinmodWarning, match="essentially perfect fit") as caught:
        summary(fit)
    assert caught[0].filename == __file__


def test_one_of_several_responses_is_an_ordinary_fit(d):
    both = lm("cbind(y, size = log(x)) ~ z + g", d, weights="w")
    alone = lm("log(x) ~ z + g", d, weights="w")
    pd.testing.assert_frame_equal(both["size"].glance(), alone.glance())
    pd.testing.assert_frame_equal(
        both["size"].update("~ . + i").tidy(), alone.update("~ . + i").tidy()
    )
    np.testing.assert_allclose(both.predict(d)["size"], alone.fitted_values)
    np.testing.assert_allclose(summary(both).coefficients.loc["size"], summary(alone).coefficients)
    assert list(both.tidy()["response"].unique()) == ["y", "size"]
    with pytest.raises(LinmodError, match="fit\\['y'\\]"):
        both.drop1()


@pytest.mark.parametrize("export", ["to_markdown", "to_latex", "to_html"])
def test_every_report_exports(awkward_fit, export):
    fit = awkward_fit
    for report in (
        fit,
        fit.summary(correlation=True),
        fit.anova(),
        fit.drop1(),
        fit.influence_measures(),
    ):
        assert "---" in (text := getattr(report, export)()) or "tab" in text
        assert len(linmod.tidy(report))


def test_importing_loads_nothing_heavy():
    code = "import sys, linmod; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"scipy.stats", "scipy.linalg", "matplotlib", "dask", "formulaic", "tqdm"}


def test_every_function_has_an_example_and_a_place_in_the_reference(pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in linmod.__all__:
        thing = getattr(linmod, name)
        assert f"::: linmod.{name}\n" in reference
        if callable(thing) and not isinstance(thing, type):
            assert ">>>" in thing.__doc__


def test_an_offset_alone_is_the_fitted_value_beside_any_response():
    data = {"y": [1e13, 2e13, 3e13], "k": [-7e-7, -3.2e-6, 2e-6]}
    for fit in (lm("y ~ 0", data, offset="k"), lm("y ~ 0 + offset(k)", data)):
        assert fit.fitted_values.tolist() == data["k"]
