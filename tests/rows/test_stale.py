"""What has changed since a fit is read as it now stands, or refused. A pickle leaks nothing."""

import gc
import pickle
import sys
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import linmod
from linmod import DataError, LinmodError, anova, coef, lm


def same(got, want):
    np.testing.assert_allclose(coef(got), coef(want))


@pytest.mark.parametrize(
    ("variable", "function"),
    [
        ("x", lambda x: np.minimum(x, np.quantile(x, 0.95))),
        ("x", lambda x: np.maximum(x, np.quantile(x, 0.05))),
        ("x", lambda x: x * (np.abs(x - x.mean()) < 1.5 * x.std())),
        ("i > 5", lambda x: x * 1.0 - np.median(x)),
        ("g", lambda g: np.where(pd.Series(g).map(pd.Series(g).value_counts()) > 3, g, "other")),
    ],
)
def test_a_function_of_a_whole_column_is_not_applied_to_new_rows(d, variable, function):
    fit = lm(f"y ~ f({variable})", d, env={"f": function})
    with pytest.raises(DataError, match="depends on the other rows"):
        fit.predict(d.iloc[[5]])


def test_a_clip_that_only_new_rows_reach_is_found():
    scope = {"f": lambda x: np.minimum(x, np.quantile(x, 0.9))}
    fit = lm("y ~ f(x)", {"y": np.arange(9), "x": [1, 2, 3] * 3}, env=scope)
    with pytest.raises(DataError, match="depends on the other rows"):
        fit.predict({"x": [50]})
    fit = fit.update("~ pmin(x, quantile(x, 0.9))")
    assert fit.predict({"x": [50]})[0] == pytest.approx(fit.fitted_values[2])


@pytest.mark.parametrize("container", [pd.DataFrame.copy, dict, lambda d: dd.from_pandas(d, 3)])
def test_an_unused_column_is_read_as_it_now_stands(d, container):
    data = container(d.drop(columns="day"))
    fit = lm("y ~ x", data)
    fit.update("~ . + z"), fit.vcov(cluster="i")
    data["z"], data["i"] = np.log(data["w"]), data["i"] % 3
    want = lm("y ~ x + z", d.assign(z=np.log(d.w), i=d.i % 3))
    same(fit.update("~ . + z"), want)
    assert fit.add1(["z"]).table["RSS"]["z"] == pytest.approx(want.deviance())
    np.testing.assert_allclose(fit.vcov(cluster="i"), want.update("~ x").vcov(cluster="i"))


def test_the_name_of_the_data_may_pass_to_a_changed_frame(d):
    data = pl.from_pandas(d[["y", "x", "z", "w"]])
    fit = lm("y ~ x", data)
    data = data.with_columns(z=pl.col("w"))
    same(fit.update("~ . + z"), lm("y ~ x + w", d))
    data = data.reverse()
    same(fit.update("~ . + z"), lm("y ~ x + z", d))


def test_a_frame_that_was_edited_in_place(d):
    data = d.copy()
    fit = lm("y ~ x", data)
    data.sort_values("x", inplace=True)
    data["z"] = data["w"]
    same(fit.update("~ . + z"), lm("y ~ x + w", d))
    data.drop(index=3, inplace=True)
    same(fit.update("~ . + i"), lm("y ~ x + i", d))
    with pytest.raises(DataError, match=r"changed since the fit.*data="):
        fit.update("~ . + z")
    assert fit.update("~ . + z", data=data).nobs() == 47


def test_arrays_that_were_shuffled_in_place(d):
    data = {name: d[name].to_numpy(copy=True) for name in "yxz"}
    fit = lm("y ~ x", data)
    for column in data.values():
        column[:] = column[::-1].copy()
    with pytest.raises(DataError, match="changed since the fit"):
        fit.update("~ . + z")


ROW_VERBS = {
    "residuals": lambda fit: fit.residuals,
    "fitted": lambda fit: fit.fitted_values,
    "summary": lambda fit: fit.summary().to_markdown(),
    "hatvalues": lambda fit: fit.hatvalues(),
    "robust": lambda fit: fit.vcov(type="HC1"),
    "matrix": lambda fit: fit.model_matrix(),
    "update": lambda fit: fit.update("~ . + z").coefficients,
    "drop": lambda fit: fit.update("~ 1").coefficients,
}


IN_MEMORY_VERBS = {
    name: getattr(linmod, name)
    for name in ["influence_measures", "plot", "simulate", "bootstrap", "dwtest", "boxcox"]
}


@pytest.mark.parametrize("verb", ROW_VERBS | IN_MEMORY_VERBS)
@pytest.mark.parametrize("edit", [lambda x: x.__setitem__(7, 99), lambda x: x[:900].sort()])
def test_changed_memory_is_noticed(verb, edit):
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    fit = lm("y ~ x", pd.DataFrame(values, columns=list("yxz"), copy=False))
    edit(values[:, 1])
    with pytest.raises(DataError, match="'x' has changed"):
        (ROW_VERBS | IN_MEMORY_VERBS)[verb](fit)


@pytest.mark.parametrize("verb", ROW_VERBS)
def test_changed_files_are_noticed(d, tmp_path, verb):
    def run():
        result = ROW_VERBS[verb](fit)
        return result.compute() if hasattr(result, "compute") else result

    d = d[["y", "x", "z", "w", "i", "g", "m"]]
    for at in range(6):
        d.iloc[at::6].to_parquet(tmp_path / f"{at}.parquet")
    fit = lm("y ~ x", dd.read_parquet(tmp_path))
    run()
    d.iloc[::6].assign(x=lambda part: part.x.to_numpy()[::-1]).to_parquet(tmp_path / "0.parquet")
    with pytest.raises(DataError, match="changed since the fit"):
        run()


def test_fits_of_a_frame_whose_rows_come_in_any_order(d):
    random = np.random.default_rng(0)

    def read(at):  # As a merge does, it gives the same rows in a new order, with new labels.
        part = d[["y", "x", "z", "m"]].iloc[at::3].assign(y=lambda d: d.y.round())
        return part.iloc[random.permutation(len(part))].reset_index(drop=True)

    data = dd.from_map(read, range(3))
    got = anova(lm("y ~ x", data), lm("y ~ x + z", data))
    assert got.table["RSS"][2] == pytest.approx(lm("round(y) ~ x + z", d).deviance())
    assert len(lm("y ~ x", data).residuals.compute()) == 48


def test_dask_needs_no_standard_error_stream(d, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert lm("y ~ x", dd.from_pandas(d[["y", "x"]], 2)).rank == 2


PICKLED = {
    "fit": lambda data: lm("y ~ x + g", data),
    "removed": lambda data: lm("y ~ x + patient - patient", data),
    "summary": lambda data: lm("y ~ x + g", data).summary(),
    "updated": lambda data: lm("y ~ x + patient", data).update("~ . - patient"),
    "searched": lambda data: lm("y ~ x", data).step("~ x + patient", k=99, trace=False),
    "clustered": lambda data: (fit := lm("y ~ x", data), fit.vcov(cluster="patient"))[0],
    "means": lambda data: lm("y ~ x + g", data).emmeans("pairwise ~ g"),
}


@pytest.mark.parametrize("name", PICKLED)
@pytest.mark.parametrize("container", [lambda d: d, dict, lambda d: dd.from_pandas(d, 2)])
def test_a_pickle_holds_only_what_the_model_uses(d, container, name):
    data = container(d[["y", "x", "g"]].assign(patient=["Confidential", "Secret"] * 24))
    result = PICKLED[name](data)
    stored = pickle.dumps(result)
    # On each pass, a Dask fit reads a removed variable again, for its missing values.
    assert (b"Confidential" in stored) == (name == "removed" and isinstance(data, dd.DataFrame))
    assert name == "removed" or b"patient" not in stored
    assert repr(pickle.loads(stored)) == repr(result)


def test_an_unpickled_fit_needs_its_data_for_other_columns(d):
    data = d.copy()
    fit, z = pickle.loads(pickle.dumps(lm("y ~ x", data))), d.w  # noqa: F841
    del data
    with pytest.raises(LinmodError, match="pass data="):
        fit.update("~ . + z")
    same(fit.update("~ . + z", data=d), lm("y ~ x + z", d))


def test_caches_do_not_outlive_wide_fits():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=1500), "id": np.arange(1500)})
    lm("y ~ factor(id %% 5)", data).summary()
    tracemalloc.start()
    for levels in range(400, 404):
        lm(f"y ~ factor(id %% {levels})", data).summary()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 500_000
