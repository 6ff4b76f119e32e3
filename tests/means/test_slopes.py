"""Average marginal effects."""

import awkward
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from recorded import records, replay

from linmod import LinmodError, avg_slopes, confint, glm, lm, predict, tidy
from linmod.linalg import threads

FRAMES = {"d": awkward.frame()}


@pytest.mark.parametrize("case", records.load("robust", "slopes"), ids=replay.label)
def test_gives_the_numbers_of_marginaleffects(case):
    # Its slopes are differences over a ten-thousandth of the range.
    records.assert_table(replay.run(case, FRAMES), case["answer"], rtol=1e-4, atol=1e-7)


def estimates(fit, **options):
    return avg_slopes(fit, **options).table["estimate"].to_numpy()


@pytest.mark.parametrize("rest", ["log(v)", "I(1/v)", "sqrt(v) + poly(v, 3)", "I((v - 1)^3)"])
def test_a_slope_is_accurate_over_many_magnitudes(d, rest):
    v = np.append(np.logspace(-7, 3, len(d) - 1), 1)
    fit = lm(f"y ~ {rest}", d.assign(v=v))
    if "poly" in rest:
        same = lm("y ~ sqrt(v) + v + I(v^2) + I(v^3)", d.assign(v=v))
        slopes = same.coefficients.to_numpy()[1:] @ [0.5 / np.sqrt(v), v**0, 2 * v, 3 * v * v]
    else:
        exact = {"log(v)": 1 / v, "I(1/v)": -1 / v**2, "I((v - 1)^3)": 3 * (v - 1) ** 2}
        slopes = fit.coefficients.iloc[1] * exact[rest]
    assert_allclose(estimates(fit), slopes.mean(), rtol=1e-7)


@pytest.mark.parametrize(
    "formula",
    [
        "i ~ bs(x, 4) * h + x:z + offset(log(x))",
        "i ~ scale(x) + pmax(x - 5, 0):l + ifelse(h == 'p', x, z)",
        "i ~ x:log(x):h + I(x > 5.5) + ifelse(is.na(m), 0, m)",
    ],
)
@pytest.mark.filterwarnings("ignore:.*boundary")
def test_effects_are_changes_in_the_predictions(d, formula):
    fit = glm(formula, d, family="poisson", offset="x/10 + (h == 'q')/3", subset="z > -1")
    rows = d.query("z > -1")

    def mean(**changed):
        return predict(fit, rows.assign(**changed), type="response").mean()

    slope = (mean(x=rows["x"] + 1e-6) - mean(x=rows["x"] - 1e-6)) / 2e-6
    found = avg_slopes(fit).table.set_index("term")["estimate"]
    assert_allclose(found[["h", "x"]], [mean(h="q") - mean(h="p"), slope], rtol=1e-6)


def test_each_kind_of_variable_in_an_additive_model_gets_its_coefficient(d):
    data = d.assign(b=(d["z"] > 0) * 1, k=d["i"] % 3, **{"a b": d["w"].astype("float32")})
    fit = lm("y ~ `a b` + b + cut(x, c(-9, 5, 99)) + day + h + factor(k) + l", data)
    table = avg_slopes(fit).table
    assert table["term"].tolist() == ["a b", "b", "cut(x, c(-9, 5, 99))", "day", *"hkkl"]
    assert table["contrast"].tolist()[1::3] == ["1 - 0", "q - p", "TRUE - FALSE"]
    columns = ["estimate", "std.error"]
    assert_allclose(table[columns], tidy(fit)[columns][1:])


@pytest.mark.parametrize("container", [pl.from_pandas, lambda d: dd.from_pandas(d, 9)])
def test_containers_and_blocks_change_nothing(d, container, monkeypatch):
    def table(data):
        fit = glm("l ~ log(x) * h + m", data, family="quasibinomial", weights="w0")
        return avg_slopes(fit, by=["o", "l"], wts=True, cluster="i").table

    data = d.drop(columns="day").assign(o=d["o"].astype(str))
    wanted = table(data)
    monkeypatch.setattr(threads, "BLOCK_CELLS", 1)
    monkeypatch.setattr(threads.spans, "__defaults__", (5,))
    found = table(container(data))
    assert found.iloc[:, :4].to_numpy().tolist() == wanted.iloc[:, :4].to_numpy().tolist()
    assert_allclose(found.iloc[:, 4:], wanted.iloc[:, 4:], rtol=1e-6)


def test_groups_keep_their_order_and_weights_are_asked_for(d):
    fit = lm("y ~ x * z", d, weights="w0")
    slopes = fit.coefficients["x"] + fit.coefficients["x:z"] * d["z"]
    table = avg_slopes(fit, variables="x", by="o").table
    assert table["o"].tolist() == ["S", "M", "L"]
    assert_allclose(table["estimate"], slopes[d["w0"] > 0].groupby(d["o"], observed=True).mean())
    assert_allclose(estimates(fit, variables="x", wts=True), np.average(slopes, weights=d["w0"]))


def test_an_effect_that_the_data_cannot_determine_is_nan(d):
    fit = lm("y ~ x + twice + z + I(3 * z)", d.assign(twice=2 * d["x"]))
    assert_allclose(estimates(fit), [np.nan, np.nan, fit.coefficients["z"]])


def test_the_scale_of_the_link_and_the_report(d):
    fit = glm("i ~ x + h", d, family="poisson")
    report = avg_slopes(fit, type="link", conf_level=0.9)
    limits = confint(fit, ["hq", "x"], level=0.9, vcov="const")
    assert_allclose(report.table[["conf.low", "conf.high"]], limits)
    pd.testing.assert_frame_equal(tidy(report), report.table)
    assert_allclose(confint(avg_slopes(fit, type="link"), level=0.9)["conf.low"], limits["5 %"])
    assert repr(report).split()[:3] == ["Term", "Contrast", "Estimate"]
    assert "dY/dX" in report.to_markdown()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ log(x)", {"variables": "log(x)"}, "not a variable"),
        ("y ~ cut(x, 3)", {"variables": "x"}, r"Ask for 'cut\(x, 3\)'"),
        ("y ~ x + floor(i/2)", {}, "no slope where i is"),
        ("y ~ x + sqrt(w0)", {}, "no slope where w0 is 0"),
        ("y ~ 1", {}, "a predictor"),
        ("y ~ x", {"by": "m"}, "group is missing"),
        ("y ~ x", {"by": "nothing"}, "not a column"),
        ("y ~ x", {"by": 3}, "by must name"),
        ("y ~ x", {"wts": "w"}, "wts must be"),
    ],
)
def test_refusals(d, formula, options, message):
    with pytest.raises(LinmodError, match=message):
        avg_slopes(lm(formula, d), **options)


def test_the_ways_out(d):
    fit = lm("y ~ both + w", d, env={"both": d[["x", "z"]].to_numpy()})
    with pytest.raises(LinmodError, match="several columns"):
        avg_slopes(fit)
    assert_allclose(estimates(fit, variables="w"), fit.coefficients["w"])
    assert len(estimates(lm("y ~ cut(x, 3)", d), variables="cut(x, 3)")) == 2
    assert len(estimates(lm("y ~ x + floor(i/2)", d), variables="x")) == 1
