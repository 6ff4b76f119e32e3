"""RESET, and the Breusch-Pagan test with a formula of its own."""

import awkward
import dask.dataframe as dd
import pytest
from numpy.testing import assert_allclose
from recorded import records, replay

from linmod import LinmodError, anova, bptest, glm, lm, resettest, summary, tidy

FRAMES = {"d": awkward.frame()}
CONTAINERS = [lambda d: d, lambda d: dd.from_pandas(d, 5)]


@pytest.mark.parametrize("case", records.load("robust", "tests"), ids=replay.label)
def test_gives_the_numbers_of_r(case):
    test = replay.run(case, FRAMES)
    assert_allclose([test.statistic, test.p_value], case["answer"], rtol=1e-7)


def test_reset_prints_as_in_r(d):
    fit, [case] = lm("y ~ x + z + g", d), records.load("robust", "reset")
    assert repr(resettest(fit)).strip() == case["answer"].strip()
    assert list(tidy(resettest(fit))) == ["df1", "df2", "statistic", "p.value", "method"]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("formula", ["y ~ x + m + I(2*x) + g", "y ~ 0 + x + m"])
@pytest.mark.parametrize("how", [{}, {"cluster": "i"}])
def test_reset_is_the_test_of_the_larger_fit(d, container, formula, how):
    fit = lm(formula, d, weights="w0", offset="z")
    wider = d.assign(f=fit.fitted() - d["z"])
    larger = lm(f"{formula} + I(f^2) + I(f^3)", wider, weights="w0", offset="z")
    found = resettest(lm(formula, container(d), weights="w0", offset="z"), **how)
    assert_allclose(found.p_value, anova(fit, larger, **how).table["Pr(>F)"][2], rtol=1e-6)


def test_reset_does_not_depend_on_the_response_s_origin_or_unit(d):
    moved = resettest(lm("I(1e60 * (y + 1e6)) ~ x + z", d))
    assert_allclose(moved.statistic, resettest(lm("y ~ x + z", d)).statistic, rtol=1e-6)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_variance_formula_uses_the_fit_s_rows(d, container):
    fit = lm("y ~ m + x:g + offset(z)", d, weights="w0")
    squares = d.assign(s=fit.residuals**2 * d["w0"]).query("w0 > 0").dropna(subset="s")
    wanted = summary(lm("s ~ h * w + g", squares)).r_squared * len(squares)
    fit = lm("y ~ m + x:g + offset(z)", container(d), weights="w0")
    assert_allclose(bptest(fit, "~ 0 + h * w + g").statistic, wanted)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: resettest(lm("y ~ g", d)), "numeric predictor"),
        (lambda d: resettest(lm("y ~ 1", d)), "numeric predictor"),
        (lambda d: resettest(lm("y ~ g", d), type="regressor"), "numeric predictor"),
        (lambda d: resettest(lm("y ~ x", d[:4])), "fewer"),
        (lambda d: resettest(lm("y ~ x", d), power=1), "from 2 to 10"),
        (lambda d: resettest(lm("y ~ x", d), vcov=lm("y ~ x", d).vcov()), "larger model"),
        (lambda d: resettest(glm("y ~ x", d)), "no meaning"),
        (lambda d: bptest(lm("y ~ x", d), "~ m"), "missing values"),
        (lambda d: bptest(lm("y ~ x", d), "~ y + x"), "response"),
        (lambda d: bptest(lm("y ~ x", d), "~ 1"), "predictor"),
    ],
)
def test_refusals(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(d)
