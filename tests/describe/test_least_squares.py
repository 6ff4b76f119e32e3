import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, FITS, RECORDED, assert_close, fit_of

from linmod import LinmodError, hat_matrix, lm, sse


@pytest.mark.parametrize("name", FITS)
def test_as_recorded(name):
    fit, recorded = fit_of(name), RECORDED["fits"][name]
    hat = hat_matrix(fit)
    assert_close(hat.iloc[[0, 1, 6]], recorded["hat"])
    assert hat.index.equals(fit.model_frame().index)
    assert_close(sse(fit, np.arange(len(fit.coefficients)) + 1), recorded["sse"])
    assert_close(sse(fit, fit.coefficients), fit.deviance())


def test_a_large_hat_matrix_is_refused():
    with pytest.raises(LinmodError, match="hatvalues"):
        hat_matrix(lm("y ~ 1", {"y": np.arange(5001)}))


def test_grids_and_names():
    fit = lm("y ~ x", DATA)
    a, b = np.meshgrid([8, 9, 10], [1, 2])
    wanted = ((DATA.y.to_numpy() - a[..., None] - b[..., None] * DATA.x.to_numpy()) ** 2).sum(-1)
    assert_close(sse(fit, np.stack([a, b], axis=-1)), wanted)
    assert_close(sse(fit, {"x": b, "(Intercept)": a}), wanted)
    assert_close(sse(fit, pd.Series({"x": 1, "(Intercept)": 8})), wanted[0, 0])
    frame = pd.DataFrame({"x": b[0], "(Intercept)": a[0]}, list("pqr"))
    pd.testing.assert_series_equal(sse(fit, frame), pd.Series(wanted[0], list("pqr")))
    assert np.isnan(sse(fit, [np.nan, 1]))


def test_sse_needs_no_rows():
    dd = pytest.importorskip("dask.dataframe")
    fit = lm("y ~ x", dd.from_pandas(DATA[["y", "x"]], npartitions=2))
    assert_close(sse(fit, [1, 2]), sse(lm("y ~ x", DATA), [1, 2]))


@pytest.mark.parametrize("given", [[1], [1, 2, 3], "ab", None, {"a": 1, "x": 2}, [[1, 2], [3]]])
def test_bad_coefficients(given):
    with pytest.raises(LinmodError, match="coefficient"):
        sse(lm("y ~ x", DATA), given)


def test_series_with_different_labels_are_not_paired_by_position():
    given = {"(Intercept)": pd.Series([1, 2]), "x": pd.Series([1, 2], [1, 0])}
    with pytest.raises(LinmodError, match="different indexes"):
        sse(lm("y ~ x", DATA), given)
