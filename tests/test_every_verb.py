"""Every verb on every kind of fit gives what it gives on plain data, or a LinmodError."""

import functools
import inspect

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import linmod
from linmod import LinearModel, LinmodError, aov, feols, glm, lm

pytestmark = pytest.mark.filterwarnings("ignore::linmod.LinmodWarning", "error::RuntimeWarning")

SIZE, MISSING = 48, [2, 9]


def plain_rows():
    random = np.random.default_rng(1)
    d = pd.DataFrame(random.normal(size=(SIZE, 3)), columns=["x", "z", "u"])
    d = d.assign(g=[*"abc"] * 16, b=np.repeat([*"pqrstuvw"], 6), y=np.exp(d.x / 3 + d.u / 3))
    d = d.assign(w=random.integers(0, 4, SIZE), s=random.integers(0, 5, SIZE), twice=2 * d.x)
    d = d.assign(f=np.where(d.x + 2 * d.u > 0, "yes", "no"), x=d.x.drop(MISSING))
    return d.assign(split=(d.g == "c") | (d.f == "yes"))


ROWS = plain_rows()
KINDS = {
    "lm": functools.partial(lm, "y ~ x + g"),
    "zero weights": functools.partial(lm, "y ~ x + g", weights="w"),
    "aliased": functools.partial(lm, "y ~ x + twice + g"),
    "responses": functools.partial(lm, "cbind(y, u) ~ x + g"),
    "factor": functools.partial(glm, "f ~ x + g", family="binomial"),
    "cbind": functools.partial(glm, "cbind(s, w) ~ x + g", family="binomial"),
    "separated": functools.partial(glm, "split ~ x + g", family="binomial"),
    "aov": functools.partial(aov, "y ~ x + g"),
    "strata": functools.partial(aov, "y ~ g + Error(b)"),
    "feols": functools.partial(feols, "y ~ x + g | b"),
}
ARGUMENTS = {
    "add1": ["~ . + z"],
    "delta_method": ["x / gb"],
    "emmeans": ["~ g"],
    "linear_hypothesis": ["x = 0"],
    "sse": [[1, 0, 0, 0]],
    "tukey_hsd": ["g"],
    "update": ["~ . + z"],
}
OPTIONS = {
    "bootstrap": {"nsim": 5, "seed": 1},
    "emtrends": {"specs": "~ g", "var": "x"},
    "simulate": {"seed": 1},
    "step": {"trace": False},
}
METHODS = [
    name
    for name, _ in inspect.getmembers(LinearModel, inspect.isfunction)
    if name in linmod.__all__ and "plot" not in name
]
VERBS = {
    **{
        name: lambda fit, x=name: getattr(fit, x)(*ARGUMENTS.get(x, ()), **OPTIONS.get(x, {}))
        for name in METHODS
    },
    "effects": lambda fit: fit.effects,
    "regsubsets": lambda fit: linmod.regsubsets(fit).best(),
    "modelsummary": linmod.modelsummary,
    "new rows": lambda fit: fit.predict(ROWS[:4].assign(g=["a", "?", "b", None]), unseen="nan"),
    "clustered": lambda fit: fit.coeftest(cluster="b"),
    "folds": lambda fit: fit.cross_validate(folds="b"),
}
FORMS = {
    "polars": lambda kind: kind(pl.DataFrame(ROWS.to_dict("list")).fill_nan(None)),
    "multiindex": lambda kind: kind(ROWS.set_index([ROWS.b.rename("B"), ROWS.g.rename("G")])),
    "repeated": lambda kind: kind(ROWS.set_axis([1, 2] * 24), na_action="exclude"),
    "dask": lambda kind: kind(dd.from_pandas(ROWS, npartitions=2)),
}


def numbers(verb, fit):
    """A result's numbers, or the message of its refusal."""
    try:
        found = VERBS[verb](fit)
        found = found.compute() if hasattr(found, "compute") else found
    except LinmodError as error:
        return str(error)
    assert repr(found)
    if isinstance(found, linmod.StratifiedModel):
        found = found.tidy()
    found = getattr(found, "table", getattr(found, "coefficients", found))
    if isinstance(found, pd.DataFrame):
        found = found.select_dtypes("number")
    values = np.asarray(found) if isinstance(found, pd.DataFrame | pd.Series | float | int) else []
    return np.atleast_1d(values) if np.asarray(values).dtype.kind in "fi" else np.empty(0)


@functools.cache
def plain(name):
    fit = KINDS[name](ROWS)
    return {verb: numbers(verb, fit) for verb in VERBS}


def check(name, fit, refusal=None):
    for verb, expected in plain(name).items():
        found = numbers(verb, fit)
        if isinstance(expected, str):
            assert isinstance(found, str), verb
        elif isinstance(found, str):
            assert refusal and refusal in found, (verb, found)
        else:
            if len(found) == len(expected) + len(MISSING) == SIZE:
                found = np.delete(found, MISSING, axis=0)
            elif len(found) == len(expected) + len(MISSING):  # Rows of weight zero are gone too.
                found = found[ROWS.query("w > 0 or x != x")["x"].notna()]
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=verb)


# Each pass on Dask costs a graph, and the verbs of a glm make hundreds.
ON_DASK = ("zero weights", "aliased", "responses", "feols")


@pytest.mark.parametrize(
    ("name", "form"), [(x, form) for x in KINDS for form in FORMS if form != "dask" or x in ON_DASK]
)
def test_the_form_of_the_data_changes_no_number(name, form):
    check(name, FORMS[form](KINDS[name]), "in memory" if form == "dask" else None)


@pytest.mark.parametrize("name", [name for name in KINDS if name != "strata"])
def test_a_loaded_model_gives_the_same_or_says_that_it_has_no_rows(name, tmp_path):
    linmod.save_model(KINDS[name](ROWS), tmp_path / "fit.json")
    check(name, linmod.load_model(tmp_path / "fit.json"), "load_model")
