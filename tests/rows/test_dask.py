"""A Dask frame gives the fit that its rows give in memory."""

import math
import os
import time

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from dask.distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import LinmodError, lm
from linmod.rows.partitioned.quartiles import exact_quartiles


@pytest.fixture(scope="module")
def data():
    """Sorted, so that levels are local to partitions. One partition is empty, and one lacks m."""
    random, size = np.random.default_rng(0), 1200
    frame = pd.DataFrame(random.uniform(1, 9, (size, 5)), columns=list("yxzwm"))
    frame["g"] = np.sort(random.choice(list("Abcd"), size))[::-1]
    frame["i"] = np.sort(random.integers(8, 12, size))[::-1]
    frame["y"] += frame["x"]
    frame.loc[(frame.index < 150) | (frame["g"] == "A"), "m"] = np.nan
    lazy = dd.from_pandas(frame, 10).map_partitions(lambda part: part[part.index // 120 != 4])
    lazy["unknown"] = lazy["g"].astype("category")
    lazy["known"] = lazy["g"].astype(pd.CategoricalDtype(list("dAzbc")))
    local = lazy.compute()
    return lazy, local.assign(unknown=local["g"].astype("category"))


def assert_close(got, want):
    got = got.compute() if dask.is_dask_collection(got) else got
    pd.testing.assert_frame_equal(pd.DataFrame(got), pd.DataFrame(want), rtol=1e-10, atol=1e-12)


class Passes(Callback):
    count = 0

    def _start(self, graph):
        self.count += 1


@pytest.mark.parametrize(
    ("formula", "options", "passes"),
    [
        ("y ~ x * log(z)", {"weights": "w", "subset": "x > 2", "offset": "z"}, 1),
        ("cbind(y, z) ~ x", {}, 1),
        ("y ~ x * g + factor(i)", {}, 2),
        ("y ~ unknown + x", {}, 2),
        ("y ~ known", {}, 2),
        ("y ~ poly(x, 3) + scale(m) + I((w - mean(w))/sd(w)) + bs(z, knots = 5)", {}, 2),
        ("y ~ g + m", {}, 3),
        ("y ~ interaction(g, z > 5) + cut(x, 3) + as.numeric(factor(i))", {}, 4),
    ],
)
def test_the_same_fit_in_few_passes(data, formula, options, passes):
    with Passes() as counted:
        got = lm(formula, data[0], **options)
    want = lm(formula, data[1], **options)
    assert counted.count == passes
    assert_close(got.coefficients, want.coefficients)
    with Passes() as counted:
        assert repr(got.summary()) == repr(want.summary())
    assert counted.count == 1 + formula.startswith("cbind")
    assert_close(got.predict(data[1].tail(400).dropna()), want.predict(data[1].tail(400).dropna()))


VERBS = {
    "anova": lambda fit: fit.anova().table,
    "compare": lambda fit: linmod.anova(fit.update("~ . - z"), fit).table,
    "drop1": lambda fit: fit.drop1().table,
    "step": lambda fit: fit.step("~ .^2 + w", trace=False).coefficients,
    "glance": linmod.glance,
    "robust": lambda fit: fit.vcov(type="HC3"),
    "clustered": lambda fit: fit.vcov(cluster="i"),
    "vif": lambda fit: linmod.vif(fit),
    "emmeans": lambda fit: linmod.emmeans(fit, "~ g").table,
}
PER_ROW = [
    "residuals",
    "fitted",
    "predict",
    "hatvalues",
    "cooks_distance",
    "dfbetas",
    "model_matrix",
    "augment",
]


@pytest.fixture(scope="module")
def fits(data):
    return [lm("y ~ x + z + g", each, weights="w") for each in data]


@pytest.mark.parametrize("verb", VERBS)
def test_verbs(fits, verb):
    assert_close(*map(VERBS[verb], fits))


@pytest.mark.parametrize("verb", PER_ROW)
def test_per_row_results_are_lazy(fits, verb):
    with Passes() as counted:
        got, want = map(getattr(linmod, verb), fits)
    assert dask.is_dask_collection(got)
    assert not counted.count
    assert_close(got, want)


def test_predicting_a_dask_frame_is_lazy(data, fits):
    got = fits[1].predict(data[0], interval="confidence")
    assert dask.is_dask_collection(got)
    assert_close(got, fits[1].predict(data[1], interval="confidence"))


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ ns(x, 3)", {}, "Give the knots"),
        ("y ~ I(x - median(x))", {}, "cannot be learnt exactly"),
        ("y ~ cumsum(x)", {}, "cannot be learnt exactly"),
        ("y ~ I(i %in% z)", {}, "set of values"),
        ("y ~ centre(x)", {"env": {"centre": lambda x: x - x.mean()}}, "depends on the other rows"),
        ("y ~ v", {"env": {"v": np.arange(120)}}, "one of its columns"),
        ("y ~ x", {"weights": np.ones(120)}, "must be an expression"),
        ("y ~ x", {"subset": "1:5"}, "must be a condition"),
    ],
)
@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_what_partitions_cannot_give_is_refused(data, formula, options, words):
    with pytest.raises(LinmodError, match=words):
        lm(formula, data[0], **options)


def test_a_verb_that_needs_all_rows_says_so(fits):
    with pytest.raises(LinmodError, match="in memory"):
        fits[0].influence_measures()


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ I(1/(x - max(x)))", {}),
        ("y ~ xx", {}),
        ("g ~ x", {}),
        ("y ~ g", {"subset": "g == 'b'"}),
        ("y ~ m", {"subset": "is.na(m)"}),
        ("y ~ ifelse(x > 4, '0,5', '1,5')", {}),
        ("y ~ x", {"weights": "ifelse(x == min(x), -1, 1)"}),
    ],
)
def test_bad_values_raise_what_they_raise_in_memory(data, formula, options):
    messages = []
    for each in data:
        with pytest.raises(LinmodError) as error:
            lm(formula, each, **options)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_later_edits_do_not_reach_a_fit(data):
    lazy = data[0].copy()
    fit = lm("y ~ x", lazy)
    lazy["y"] = 100 * lazy["y"]
    assert_close(fit.residuals, lm("y ~ x", data[1]).residuals)


def test_the_callers_functions_need_not_expect_an_empty_partition(data):
    scope = {"side": lambda x: np.where(x > 8.99, "a", "b"), "slow": np.vectorize(math.log)}
    assert_close(*(lm("y ~ side(x) + slow(z)", each, env=scope).coefficients for each in data))


def test_nothing_else_is_learnt_from_one_partition(data, fits):
    with pytest.raises(LinmodError, match="must name its columns"):
        fits[0].vcov(cluster="cut(z, 3)")
    with pytest.raises(LinmodError, match="arithmetic on its columns"):
        fits[1].predict(data[0], interval="prediction", weights="w/mean(w)")


def test_only_the_columns_used_are_read(data):
    asked = set()

    def read(rows, columns=None):
        asked.update(columns or data[1].columns)
        return data[1].iloc[rows : rows + 600][columns or list(data[1].columns)]

    lm("y ~ x + g", dd.from_map(read, [0, 600], meta=data[1].head(0)))
    assert asked == {"y", "x", "g"}


@given(st.integers(0, 10**6), st.lists(st.sampled_from([0, 1, 7, 5000]), max_size=4), st.booleans())
def test_quartiles_are_exact(seed, sizes, ties):
    random = np.random.default_rng(seed)
    parts = [
        random.normal(at, 1, size).round(0 if ties else 9) for at, size in enumerate([2, *sizes])
    ]
    sample = np.concatenate(parts)[::9]
    got = exact_quartiles(lambda function: [function(part) for part in parts], sample)
    np.testing.assert_allclose(
        got, np.quantile(np.concatenate(parts), np.arange(5) / 4), atol=1e-14
    )


def test_a_cluster_survives_the_loss_of_a_worker(data, tmp_path):
    formula, marker = "y ~ poly(x, 2) + g + z", tmp_path / "stopped"
    want = lm(formula, data[1])

    def stop_once(part):
        time.sleep(0.05)
        if len(part) and part.index[0] == 840 and not marker.exists():
            marker.touch()
            os._exit(1)
        return part

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
    ):
        assert_close(lm(formula, data[0]).tidy(), want.tidy())
        fragile = data[0].map_partitions(stop_once, meta=data[0]._meta)
        assert_close(lm("y ~ x + z", fragile).tidy(), lm("y ~ x + z", data[1]).tidy())
    assert marker.exists()
