import numpy as np
import pandas as pd
import pytest
import scipy.stats
from means import answers

from linmod import LinmodError, bptest, datasets, dwtest, lm, shapiro_test, summary


@answers.recorded("assumptions")
def test_as_in_r(case):
    answers.assert_as_in_r(case, 1e-6)


@pytest.mark.parametrize("test", [bptest, dwtest, shapiro_test])
def test_the_same_residuals_give_the_same_test(d, test):
    wanted = test(lm("y - w ~ x + z", d[d.w0 > 0]))
    answers.assert_same(test(lm("y ~ x + I(2 * x) + z + offset(w)", d, subset="w0 > 0")), wanted)
    answers.assert_same(test(lm("y ~ x + z", d, offset="w", weights="7 * (w0 > 0)")), wanted)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z"])
def test_bptest_regresses_the_squared_weighted_residuals(d, formula):
    fit = lm(formula, d, weights="w")
    explained = summary(lm("u ~ x + z", d.assign(u=d.w * fit.residuals**2))).r_squared
    assert (bptest(fit).statistic, bptest(fit).df) == (pytest.approx(len(d) * explained), 2)


def test_bptest_of_a_dask_fit(d):
    answers.assert_same(*(bptest(lm("y ~ g + m", data)) for data in (d, answers.in_partitions(d))))


@pytest.mark.parametrize("exact", [True, False])
def test_dwtest_of_a_weighted_fit_is_that_of_the_rescaled_model(d, exact):
    rescaled = lm("I(r * y) ~ 0 + r + I(r * x)", d.assign(r=np.sqrt(d.w)))
    answers.assert_same(
        dwtest(lm("y ~ x", d, weights="w"), exact=exact), dwtest(rescaled, exact=exact)
    )


def test_dwtest_joins_its_blocks_of_rows():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.normal(size=(9000, 41))).add_prefix("x")
    fit = lm("x0 ~ .", data)
    found, size, df = dwtest(fit), len(data), fit.df_residual
    q = np.linalg.qr(fit.model_matrix())[0]
    aq = -np.diff(np.diff(q, axis=0), axis=0, prepend=0, append=0)
    mean = (2 * size - 2 - np.sum(q * aq)) / df
    square = (6 * size - 8 - 2 * np.sum(aq**2) + np.sum((q.T @ aq) ** 2)) / df
    spread = np.sqrt(2 * (square - mean**2) / (df + 2))
    assert found.p_value == pytest.approx(scipy.stats.norm.cdf(found.statistic, mean, spread), 1e-9)
    with pytest.raises(LinmodError, match="limited to 5,000"):
        dwtest(fit, exact=True)


@pytest.mark.parametrize("size", [7, 100, 5000])
def test_shapiro_agrees_with_scipy(size):
    values = np.random.default_rng(size).standard_t(20, size)
    found = shapiro_test(1e6 + values)
    assert (found.statistic, found.p_value) == pytest.approx(scipy.stats.shapiro(values), 1e-4)


def test_prints_as_r_does():
    f = lm("mpg ~ wt + factor(cyl)", datasets.load("mtcars"))
    assert repr(bptest(f)) == (
        "\n\tstudentized Breusch-Pagan test\n\ndata:  f\nBP = 6.6551, df = 3, p-value = 0.08374\n"
    )
    assert repr(dwtest(f)).endswith(
        "DW = 1.8064, p-value = 0.2188\n"
        "alternative hypothesis: true autocorrelation is greater than 0\n"
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, np.nan], "from 3 to 5,000"),
        (range(5001), "from 3 to 5,000"),
        ([2, 2, 2], "identical"),
        ([1, 2, np.inf], "finite"),
        (["a", "b", "c"], "numbers"),
    ],
)
def test_shapiro_refusals(values, message):
    with pytest.raises(LinmodError, match=message):
        shapiro_test(values)


def test_fits_that_cannot_be_tested(d):
    with pytest.raises(LinmodError, match="needs a model with a predictor"):
        bptest(lm("y ~ 1", d))
    with pytest.raises(LinmodError, match="every point"):
        bptest(lm("y ~ x", d.head(2)))
    with pytest.raises(LinmodError, match="two residual"):
        dwtest(lm("y ~ x", d.head(3)))


def test_rounding_errors_are_not_tested(d):
    with pytest.raises(LinmodError, match="essentially perfect"):
        bptest(lm("I(x / 3 + z / 7) ~ x + z", d))
