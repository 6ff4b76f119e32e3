"""A saved model answers as the fit did, holds no rows, and survives what happens to files."""

import json
import pickle
import re
from contextlib import suppress
from pathlib import Path
from unittest import mock

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from storage import saved

import linmod
from linmod import LinmodError, glm, lm, load_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def everything(fit, new):
    """What needs no rows, with every digit."""
    results = [repr(fit), repr(fit.summary()), fit.tidy(), fit.predict(new, type="response")]
    if fit.coefficients.ndim == 1:
        name = fit.coefficients.dropna().index[-1]
        results += [fit.glance(), fit.vcov(), fit.confint(vcov="const"), fit.coeftest().table]
        if type(fit) is linmod.FixedEffectsModel:
            results += fit.fixef().values()
        else:
            results += [fit.predict(new, interval="confidence", se_fit=True)]
        with suppress(LinmodError):  # It may not be estimable.
            results += [fit.linear_hypothesis(f"{name} = 1").table]
    if type(fit) is linmod.LinearModel and fit.coefficients.ndim == 1:
        results += [fit.predict(new, interval="prediction", weights=2), fit.anova().table]
    return [x if isinstance(x, str) else x.to_csv(float_format=float.hex) for x in results]


def check_round_trip(fit, new, path):
    save_model(fit, path)
    loaded = load_model(path, env=saved.ENV)
    assert type(loaded) is type(fit)
    assert everything(loaded, new) == everything(fit, new)
    first = path.read_text()
    save_model(loaded, path)
    assert path.read_text() == first


@pytest.mark.parametrize("name", saved.FITS)
def test_the_same_to_the_last_digit(name, path):
    check_round_trip(saved.fit(name), saved.frame().head(12), path)


def test_awkward_fits(awkward_fit, d, path):
    check_round_trip(awkward_fit, d[d["g"] != "low"], path)


@pytest.mark.parametrize("container", [pd.DataFrame, lambda data: dd.from_pandas(data, 3)])
@pytest.mark.parametrize("formula", ["y ~ x + log(z + 9)", "y ~ factor(g) + I(x - mean(x))"])
def test_the_size_does_not_grow_with_the_rows(container, formula, path):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 3)), columns=list("xzy"))
    data["g"] = np.arange(len(data)) % 5
    check_round_trip(lm(formula, container(data)), data.head(), path)
    assert path.stat().st_size < 4000


def test_it_holds_no_rows_and_no_other_columns(d, path):
    data, outside = d.assign(patient=["Confidential", "Secret"] * 24), d["z"].to_numpy()
    formula = "y ~ halved(x) + I(w - mean(outside)) + patient - patient"
    save_model(lm(formula, data, weights=d["w"], env=saved.ENV | {"outside": outside}), path)
    numbers = set(map(float, re.findall(r"-?\d+\.\d+", path.read_text())))
    assert not numbers & {*d["x"], *d["y"], *d["z"]}
    assert "Confidential" not in path.read_text()


@pytest.mark.parametrize("name", saved.FITS)
def test_files_of_version_1_still_open(name):
    want = json.loads((saved.FOLDER / f"{name}.answers").read_text())
    found = saved.answers(load_model(saved.FOLDER / f"{name}.json", env=saved.ENV))
    assert found["summary"] == want["summary"]
    np.testing.assert_allclose(found["predictions"], want["predictions"], rtol=1e-11)


def test_those_files_hold_every_statistic_that_a_transform_remembers():
    """A statistic is stored under its function's name, so renaming one would break files."""
    source = "".join(x.read_text("utf-8") for x in Path(linmod.__file__).parent.rglob("*.py"))
    stored = "".join(x.read_text() for x in saved.FOLDER.glob("*.json"))
    # These are asked for only within a summary, whose own value is stored.
    within = {"any_missing", "quantiles", "trimmed_mean", "median_deviation", "distinct_values"}
    for name in set(re.findall(r"\brecall\((\w+)", source)) - {"node", "other_rows", *within}:
        assert f'"{name}"' in stored
    for name in ("lm", "lm-transforms", "glm"):
        model = json.loads((saved.FOLDER / f"{name}.json").read_text())["model"]
        keys = {tuple(x[:3]) for x in model["specification"]["transforms"]["learnt"]}
        assert keys <= saved.fit(name)._model.spec.state.learnt.keys()


@pytest.mark.parametrize(
    "verb", ["residuals", "predict", "hatvalues", "augment", "update", "step", "plot"]
)
@pytest.mark.parametrize("fitter", [lm, glm])
def test_what_needs_rows_says_so(d, path, fitter, verb):
    save_model(fitter("y ~ x + g", d), path)
    with pytest.raises(LinmodError, match="needs the rows"):
        getattr(linmod, verb)(load_model(path))


def test_a_function_is_given_again(d, path):
    save_model(saved.fit("lm-transforms"), path)
    with pytest.raises(LinmodError, match=r'env=\{"halved": halved\}'):
        load_model(path)
    with pytest.raises(LinmodError, match="depends on the other rows"):
        save_model(lm("y ~ centred(x)", d, env={"centred": lambda x: x - x.mean()}), path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace(b'"df_residual": 46', b'"df_residual": 47'), "checksum"),
        (lambda text: text.replace(b'"model"', b'"other"'), "damaged"),
        (lambda text: text.replace(b'"version": 1', b'"version": 2'), "Upgrade linmod"),
        (lambda text: text.replace(b'"version": 1', b'"version": "1"'), "damaged"),
        (lambda _: b"", "not a model"),
        (lambda _: b"[1, 2]", "not a model"),
        (lambda _: b'{"a":' * 100_000, "not a model"),
        (lambda _: b"{\xff\xfe", "not a model"),
        (lambda _: pickle.dumps(1), "not a model"),
    ],
)
def test_a_bad_file_is_named(d, path, change, message):
    save_model(lm("y ~ x", d), path)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(LinmodError, match=rf"model\.json.*{message}"):
        load_model(path)


def test_a_file_may_be_reformatted(d, path):
    save_model(fit := lm("y ~ x", d, subset="x > 2", weights="w"), path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True), "utf-8-sig")
    assert repr(load_model(path).summary()) == repr(fit.summary())


def test_a_failure_leaves_the_old_file_whole(d, path):
    save_model(lm("y ~ x", d), path)
    with mock.patch("os.fsync", side_effect=OSError(28, "No space")), pytest.raises(OSError):
        save_model(lm("y ~ z", d), path)
    assert load_model(path).formula == "y ~ x"
    assert list(path.parent.iterdir()) == [path]
