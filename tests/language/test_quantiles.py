"""`quantile` in a formula."""

import numpy as np
import pytest

from linmod import DataError, lm
from linmod.language.state import quantiles


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_the_quantiles_are_of_type_7(size):
    x, shares = np.random.default_rng(size).normal(size=size), np.linspace(0, 1, 14)
    np.testing.assert_allclose(quantiles(np.append(x, np.nan), shares), np.quantile(x, shares))


def test_an_infinite_value_spoils_no_other_quantile():
    with np.errstate(all="ignore"):
        found = quantiles(np.array([1, 2, np.inf]), np.array([0.25, 0.5, 0.75, 1]))
    assert found.tolist() == [1.5, 2, np.inf, np.inf]


@pytest.mark.parametrize("share", ["-0.1", "50", "NaN"])
def test_a_probability_out_of_range_is_refused(share):
    with pytest.raises(DataError, match="between 0 and 1"):
        lm(f"y ~ I(x > quantile(x, {share}))", {"y": [1, 2, 4], "x": [3, 1, 2]})
