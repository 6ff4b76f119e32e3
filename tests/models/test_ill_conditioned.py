"""Designs whose columns differ greatly in size, or nearly depend on one another."""

import numpy as np
import pandas as pd
import pytest

from linmod import LinmodWarning, lm


def test_a_huge_column_does_not_hide_an_indicator_that_the_fit_never_saw():
    data = pd.DataFrame({"y": [1, 3, 2, 5], "x": np.arange(4) * 1e20, "b": False})
    with pytest.warns(LinmodWarning, match="cannot determine 1 row"):
        predicted = lm("y ~ b + x", data).predict({"x": [1e20, 1e20], "b": [False, True]})
    assert predicted.isna().tolist() == [False, True]


def test_a_high_leverage_keeps_its_digits():
    """Each column is far enough from those before it, but together they are nearly singular."""
    basis = np.random.default_rng(0).normal(size=(30, 4))
    basis[0] = 6
    chain = np.eye(4) + 4e4 * np.eye(4, k=1)
    hat = lm("y ~ 0 + x", {"y": np.arange(30), "x": basis @ chain}).hatvalues()
    exact = np.square(np.linalg.qr(basis)[0]).sum(axis=1)
    np.testing.assert_allclose(hat[0], exact[0], atol=5e-3)
