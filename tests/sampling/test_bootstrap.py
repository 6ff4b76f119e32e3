import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, FITS, RECORDED, assert_close, fit_of

from linmod import LinmodError, LinmodWarning, bootstrap, confint, lm, tidy
from linmod.sampling.limits import percentiles


def weighted_parts(fit):
    """The estimable columns, the residuals and the leverages, on the rows that count."""
    matrix = fit.model_matrix().loc[:, fit.coefficients.notna()]
    roots = np.ones(len(matrix)) if fit.weights is None else np.sqrt(fit.weights.to_numpy())
    x = (matrix.to_numpy() * roots[:, None])[roots > 0]
    errors = (fit.residuals.dropna().to_numpy() * roots)[roots > 0]
    return x, errors, np.diag(x @ np.linalg.pinv(x))


@pytest.mark.parametrize("method", ["case", "residual"])
@pytest.mark.parametrize("name", FITS)
def test_each_resample_is_a_least_squares_fit(name, method):
    fit = fit_of(name)
    x, errors, hat = weighted_parts(fit)
    pool = errors / np.sqrt(1 - hat)
    shifts = [
        np.linalg.lstsq(x[rows], errors[rows])[0]
        if method == "case"
        else np.linalg.lstsq(x, pool[rows] - pool.mean())[0]
        for rows in np.random.default_rng(1).integers(len(x), size=(10, len(x)))
    ]
    found = bootstrap(fit, method=method, nsim=10, seed=1).estimates
    assert_close(found.dropna(axis=1), fit.coefficients.dropna().to_numpy() + shifts)


@pytest.mark.parametrize("method", ["case", "residual"])
def test_standard_errors_are_those_of_car(method):
    found = bootstrap(fit_of("weighted"), method=method, nsim=20000, seed=1)
    assert_close(found.table["std. error"], RECORDED["bootstrap_errors"][method], 0.025)


def test_percentiles_are_those_of_boot():
    values = pd.DataFrame(np.sqrt(np.arange(1, 1000)))
    assert_close(percentiles(values, 0.95)[:, 0], RECORDED["percentiles"])


def test_a_lost_baseline_does_not_change_what_the_others_mean():
    data = DATA.assign(g=["a"] + ["b", "c"] * 11 + ["b"])
    with pytest.warns(LinmodWarning, match="could not determine"):
        found = bootstrap(lm("y ~ g + x", data), nsim=30, seed=1)
    picks = np.random.default_rng(1).integers(24, size=(30, 24))
    lost = (picks != 0).all(axis=1)
    assert 0 < lost.sum() < 30
    assert found.estimates.isna().to_numpy().tolist() == [[a, a, a, False] for a in lost]
    slopes = [lm("y ~ g + x", data.iloc[rows]).coefficients["x"] for rows in picks]
    assert_close(found.estimates["x"], slopes)
    assert f"{lost.sum()} resample(s)" in repr(found)


def test_resamples_without_an_extreme_row_keep_their_digits():
    data = DATA.assign(x=np.append(DATA.x[:-1], 1e8))
    found = bootstrap(lm("y ~ x", data), nsim=10, seed=1).estimates
    picks = np.random.default_rng(1).integers(24, size=(10, 24))
    assert_close(found, [lm("y ~ x", data.iloc[rows]).coefficients for rows in picks], 1e-7)


def test_report():
    found = bootstrap(fit_of("aliased"), seed=1, level=0.9)
    assert found.table.columns.tolist() == ["original", "bias", "std. error", "5 %", "95 %"]
    table = tidy(found, conf_int=True, conf_level=0.9)
    assert_close(table.iloc[:, 1:], found.table)
    assert_close(confint(found), found.table[["5 %", "95 %"]])
    assert_close(confint(found, level=0.5), tidy(found, conf_int=True, conf_level=0.5).iloc[:, 4:])
    assert "std. error" in found.to_latex()


def test_refusals():
    with pytest.raises(LinmodError, match="method"):
        bootstrap(fit_of("plain"), method="wild")
    with pytest.raises(LinmodError, match="no residual degrees"):
        bootstrap(lm("y ~ x", DATA[:2]))
