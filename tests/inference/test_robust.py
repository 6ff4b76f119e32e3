"""Robust and clustered covariances, in every verb that uses one."""

import copy
import pickle

import awkward
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose
from recorded import records, replay

import linmod
from linmod import Anova, LinmodError, anova, coeftest, confint, glm, lm, predict, summary, vcov
from linmod.inference import bias_reduction
from linmod.linalg import threads

FRAMES = {"d": awkward.frame()}
OPTIONS = [
    {"vcov": "HC4"},
    {"vcov": "HAC", "lag": 9},
    {"vcov": "HAC"},
    {"cluster": "g:o"},
    {"vcov": "CR2", "cluster": "i"},
    {"vcov": "CR2", "cluster": "g:o"},
]
VERBS = {
    "summary": lambda fit, **how: summary(fit, **how).coefficients,
    "F": lambda fit, **how: list(summary(fit, **how).fstatistic),
    "coeftest": lambda fit, **how: coeftest(fit, **how).table,
    "confint": confint,
    "tidy": lambda fit, **how: fit.tidy(conf_int=True, **how).iloc[:, 1:],
    "glance": linmod.glance,
    "Anova": lambda fit, **how: Anova(fit, **how).table,
    "anova": lambda fit, **how: anova(fit.update("~ . - x"), fit, **how).table,
    "predict": lambda fit, **how: predict(fit, FRAMES["d"][:5], interval="confidence", **how),
    "hypothesis": lambda fit, **how: fit.linear_hypothesis("x = z", **how).table,
    "delta": lambda fit, **how: fit.delta_method("x/z", **how).table,
    "means": lambda fit, **how: fit.emmeans("~ h", **how).table.iloc[:, 1:],
    "pairs": lambda fit, **how: fit.emmeans("~ h", **how).pairs().table.iloc[:, 1:],
    "trends": lambda fit, **how: fit.emtrends("~ h", "x", **how).table.iloc[:, 1:],
    "slopes": lambda fit, **how: fit.avg_slopes(**how).table.iloc[:, 2:],
}


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize("case", records.load("robust", "numbers"), ids=replay.label)
def test_gives_the_numbers_of_r(case):
    records.assert_table(replay.run(case, FRAMES), case["answer"], rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("case", records.load("robust", "text"), ids=replay.label)
def test_prints_what_r_prints(case):
    assert lines(repr(replay.run(case, FRAMES))) == lines(case["answer"])


def test_nested_fits_print_as_waldtest_and_name_the_covariance(d):
    [case] = records.load("robust", "nested")
    fits = [lm(formula, d) for formula in ("y ~ x", "y ~ x + z", "y ~ x + z + g")]
    *table, note = lines(repr(anova(*fits, vcov="HC3")))
    assert table == lines(case["answer"])
    assert note == "Covariance: heteroskedasticity-consistent (HC3)"


@pytest.mark.parametrize("how", OPTIONS, ids=str)
@pytest.mark.parametrize("verb", VERBS)
def test_a_matrix_that_is_passed_on_serves_as_its_options_do(d, verb, how):
    fit = lm("y ~ x + z + h", d, weights="w")
    matrix = vcov(fit, **{"type" if name == "vcov" else name: x for name, x in how.items()})
    matrix = pickle.loads(pickle.dumps(copy.deepcopy(matrix)))
    assert_allclose(VERBS[verb](fit, vcov=matrix), VERBS[verb](fit, **how), rtol=1e-7)


@pytest.mark.parametrize("how", OPTIONS, ids=str)
@pytest.mark.parametrize("weights", [None, "w0"])
def test_partitions_blocks_and_aliases_change_nothing(d, how, weights, monkeypatch):
    wanted = coeftest(lm("y ~ x + m", d, weights=weights), **how).table
    parts = dd.from_pandas(d, 7)
    assert_allclose(coeftest(lm("y ~ x + m", parts, weights=weights), **how).table, wanted)
    monkeypatch.setattr(threads, "BLOCK_CELLS", 1)
    monkeypatch.setattr(threads.spans, "__defaults__", (5,))
    assert_allclose(coeftest(lm("y ~ x + I(2*x) + m", d, weights=weights), **how).table, wanted)


@pytest.mark.parametrize("kind", [2, 3])
@pytest.mark.parametrize("formula", ["y ~ x * g + h", "y ~ g * h * o", "y ~ x + I(2*x) + g * z"])
def test_wald_tests_under_the_classical_covariance_are_the_usual_ones(d, formula, kind):
    fit = lm(formula, d, weights="w")
    usual = Anova(fit, type=kind).table.iloc[:, 1:]
    assert_allclose(Anova(fit, type=kind, vcov="const").table, usual, rtol=1e-7)


@pytest.mark.parametrize("fit", [lm, glm])
def test_clusters_give_one_less_than_their_number_unless_df_is_given(d, fit):
    fit, count = fit("y ~ x + z", d), d["i"].nunique()
    for df, how in [(count - 1, {}), (3, {"df": 3}), (np.inf, {"df": np.inf})]:
        for table in (
            coeftest(fit, cluster="i", **how).table,
            summary(fit, cluster="i", **how).coefficients,
            fit.linear_hypothesis("x = 0", cluster="i", **how).estimates,
        ):
            assert_allclose(table.iloc[:, 3], 2 * scipy.stats.t.sf(abs(table.iloc[:, 2]), df))
        assert_allclose(
            Anova(fit, cluster="i", **how).table.loc["x", "Pr(>F)"], table.iloc[0, 3], rtol=1e-6
        )
    assert vcov(fit, cluster="i + g:o").attrs["df"] == min(count, d.groupby(["g", "o"]).ngroups) - 1


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_cr2_of_single_rows_is_hc2(d, family):
    fit = glm("i ~ x + g", d, family=family, weights="w")
    assert_allclose(vcov(fit, type="CR2", cluster=np.arange(len(d))), vcov(fit, type="HC2"))


def test_cr2_gives_the_same_slope_with_a_level_for_each_cluster_or_without_their_means(d):
    within = d[["y", "x"]] - d.groupby("i")[["y", "x"]].transform("mean")
    dummies = coeftest(lm("y ~ x + factor(i)", d), vcov="CR2", cluster="i").table
    demeaned = coeftest(lm("y ~ 0 + x", within), vcov="CR2", cluster=d["i"]).table
    assert_allclose(dummies.loc["x"], demeaned.loc["x"])


def test_cr2_needs_no_matrix_of_a_cluster_s_size():
    random = np.random.default_rng(1)
    data = {"x": random.normal(size=300_000), "y": random.normal(size=300_000)}
    fit, groups = lm("y ~ x", data), np.arange(300_000) % 3
    # With equal leverage in every cluster, the adjustment is the usual G/(G − 1).
    assert_allclose(
        np.diag(vcov(fit, type="CR2", cluster=groups)), np.diag(vcov(fit, cluster=groups)), 0.02
    )


def test_too_many_degrees_of_freedom_are_refused_at_once(d, monkeypatch):
    monkeypatch.setattr(bias_reduction, "_MOST_WORK", 100)
    fit, how = lm("y ~ x", d), {"vcov": "CR2", "cluster": "i", "interval": "confidence"}
    with pytest.raises(LinmodError, match="Pass df="):
        predict(fit, **how)
    assert predict(fit, df=5, **how).notna().all(axis=None)


@pytest.mark.parametrize("how", [{"vcov": "HC1"}, {"vcov": "CR2", "cluster": "i"}])
def test_predictions_are_hypotheses(d, how):
    fit, x = lm("y ~ x + z", d), d.loc[0, "x"]
    row = confint(fit.linear_hypothesis([1, x, d.loc[0, "z"]], **how))
    assert_allclose(predict(fit, interval="confidence", **how).iloc[:1, 1:], row)
    assert_allclose(fit.augment(interval="confidence", **how).loc[:0, [".lower", ".upper"]], row)
    terms = predict(fit, type="terms", interval="confidence", **how)
    term = confint(fit.linear_hypothesis([0, x - d["x"].mean(), 0], **how))
    assert_allclose(terms.loc[:0, [("lwr", "x"), ("upr", "x")]], term)


@pytest.mark.parametrize("how", [{"cluster": "i"}, {"vcov": "CR2", "cluster": "i"}])
@pytest.mark.parametrize("fit", [lm, glm])
def test_contrasts_of_means_are_tests_of_coefficients(d, fit, how):
    fit = fit("y ~ x + g", d)
    means = fit.emmeans("~ g", **how)
    found = means.contrast("revpairwise", adjust="none").table.iloc[:2]
    assert_allclose(found[["SE", "p.value"]], coeftest(fit, **how).table.iloc[2:, [1, 3]])
    assert "clustered by i" in repr(means.pairs())
    for adjust in ("tukey", "scheffe", "mvt"):
        adjusted = means.contrast("revpairwise", adjust=adjust, infer=True).table.iloc[:2]
        assert (adjusted["p.value"] >= found["p.value"]).all()
        assert ((adjusted["p.value"] < 0.05) == (adjusted["lower.CL"] > 0)).all()


def test_a_hypothesis_gives_its_estimates_and_their_intervals(d):
    test = lm("y ~ x + z", d).linear_hypothesis(["x - z = 1", "z = 0"])
    same = lm("y ~ x + I(x + z)", d)  # Its coefficient of x is the first's x − z.
    wanted = coeftest(same).table.iloc[1:]
    assert list(test.estimates.index) == ["x - z", "z"]
    assert_allclose(test.estimates.iloc[:, :2], wanted.iloc[:, :2])
    assert_allclose(test.estimates["t value"], (wanted["Estimate"] - [1, 0]) / wanted["Std. Error"])
    assert_allclose(confint(test, level=0.9), confint(same, level=0.9)[1:])
    limits = linmod.tidy(test, conf_int=True)[["conf.low", "conf.high"]]
    assert_allclose(limits, confint(same).to_numpy()[1:] - [[1], [0]])


def test_the_output_says_which_covariance_it_used(d):
    fit, count = lm("y ~ x + z", d), d["i"].nunique()
    name = f"HC1, clustered by i ({count} clusters)"
    reports = [summary, Anova, linmod.avg_slopes, linmod.resettest]
    for report in [*(x(fit, cluster="i") for x in reports), fit.delta_method("x", cluster="i")]:
        assert f"Covariance: {name}, on {count - 1} degrees of freedom" in repr(report)
    assert name in repr(summary(fit, vcov=vcov(fit, cluster="i")))
    assert f"on 2 and {count - 1} DF" in repr(summary(fit, cluster="i"))
    for verb in ("confint", "tidy", "glance", "predict"):
        assert VERBS[verb](fit, cluster="i").attrs["covariance"] == name
    assert "Covariance" not in repr(summary(fit))


def test_too_few_clusters_leave_no_joint_test(d):
    fit = lm("y ~ x + z + w + g", d)
    assert np.isnan(summary(fit, cluster="h").fstatistic.value)
    assert Anova(fit, cluster="h").table["F"].isna().tolist() == [False] * 3 + [True] * 2


def test_each_response_gets_its_own_covariance(d):
    both = summary(lm("cbind(y, z) ~ x", d), cluster="i")
    pd.testing.assert_frame_equal(
        both["z"].coefficients, summary(lm("z ~ x", d), cluster="i").coefficients
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: coeftest(f, vcov="CR2"), "CR2 needs cluster="),
        (lambda f: coeftest(f, vcov="CR2", cluster="i + g"), "one way"),
        (lambda f: coeftest(f, vcov="HC3", cluster="i"), "With clusters"),
        (lambda f: coeftest(f, vcov=vcov(f), cluster="i"), "either"),
        (lambda f: coeftest(f, lag=2), "goes with"),
        (lambda f: coeftest(f, vcov="HAC", lag=1.5), "whole number"),
        (lambda f: coeftest(f, vcov="HAC", lag=10**9), "whole number"),
        (lambda f: coeftest(f, df=0), "positive"),
        (lambda f: coeftest(f, df=np.nan), "positive"),
        (lambda f: anova(f, vcov="HC3"), "type=2"),
        (lambda f: Anova(f, test_statistic="LR", vcov="HC3"), "Wald"),
        (lambda f: anova(f.update("~ w"), f, vcov="HC3"), "linear_hypothesis"),
        (lambda f: anova(f.update("~ x + offset(z)"), f, vcov="HC3"), "same link and offset"),
        (lambda f: anova(f.update("~ 1"), f.update("~ x"), f, vcov=vcov(f)), "three or more"),
        (lambda f: f.delta_method("x / w"), "not a coefficient"),
        (lambda f: f.delta_method("x /"), "malformed"),
        (lambda f: f.delta_method("x = 1"), "malformed"),
        (lambda f: f.delta_method("2"), "no coefficient"),
        (lambda f: f.delta_method("log(-x^2)"), "no finite value"),
        (lambda f: f.update("~ . + I(2*x)").delta_method("z / I(2 * x)"), "aliased"),
    ],
)
def test_refusals(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x + z", d))


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("exp(exp) + log(x)", lambda a, b, c: np.exp(b) + c),
        ("abs(-exp)^1.5 / sqrt(log(x)^2)", lambda a, b, c: abs(b) ** 1.5 / abs(c)),
        ("pnorm(exp) * plogis(Intercept/20)", lambda a, b, c: scipy.special.ndtr(b) * plogis(a)),
        ("log1p(exp^2) - 2 `log(x)`", lambda a, b, c: np.log1p(b * b) - 2 * c),
    ],
)
def test_the_delta_method_reads_any_name_and_differentiates(d, text, function):
    fit = lm("y ~ exp + log(x)", d.assign(exp=d["z"]))
    estimates = fit.coefficients.to_numpy()
    steps = 1e-6 * np.eye(3)
    gradient = np.array([function(*estimates + x) - function(*estimates - x) for x in steps]) / 2e-6
    wanted = [function(*estimates), np.sqrt(gradient @ vcov(fit).to_numpy() @ gradient)]
    assert_allclose(fit.delta_method(text).table.iloc[0, :2], wanted, rtol=1e-6)


def plogis(intercept):
    return scipy.special.expit(intercept / 20)
