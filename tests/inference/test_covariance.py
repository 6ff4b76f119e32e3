import numpy as np
import pandas as pd
import pytest

from linmod import LinmodWarning, lm, vcov

PANEL = pd.DataFrame(
    {
        "y": [3, -2, 4, -3, 1, -4, 2, -1, 5],
        "x": [1, 2, 4, 3, 7, 5, 6, 9, 8],
        "i": [1, 2, 3] * 3,
        "t": [1, 1, 1, 2, 2, 2, 3, 3, 3],
    }
)
# From R: sandwich::vcovCL(lm(y ~ x, panel), cluster = ~ i + t, fix = TRUE)
FIXED = np.reshape([1.56756442408, 0.0734314642121, 0.0734314642121, 0.00343984582293], (2, 2))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + I(2 * x)"])
def test_negative_eigenvalues_are_clipped_as_in_r(formula):
    fit = lm(formula, PANEL)
    with pytest.warns(LinmodWarning, match="not positive semi-definite"):
        found = vcov(fit, cluster="i + t").to_numpy()
    np.testing.assert_allclose(found[:2, :2], FIXED)
    assert np.isnan(found[2:]).all()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_of_a_column_do_not_hide_a_negative_eigenvalue(unit):
    with pytest.warns(LinmodWarning, match="not positive semi-definite"):
        found = vcov(lm("y ~ x", PANEL.assign(x=PANEL.x * unit)), cluster="i + t")
    assert (np.diag(found) >= 0).all()


@pytest.mark.filterwarnings("error", "ignore:A clustered variance is zero")
@pytest.mark.parametrize("formula", ["y ~ x + I(x^2) + I(x^3)", "y ~ factor(i)"])
def test_a_matrix_that_is_only_singular_is_left_alone(formula):
    fit = lm(formula, PANEL.assign(row=range(9)))
    one, two = (vcov(fit, cluster=ways) for ways in ("i", "i + row"))
    assert one.isna().all(axis=None) == ("factor" in formula)
    np.testing.assert_allclose(two, one, atol=1e-10)
