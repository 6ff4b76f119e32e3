import numpy as np
import pytest

from linmod.linalg import quartiles_of


@pytest.mark.parametrize("size", [1, 2, 7, 5000, 5001, 5002, 5003])
@pytest.mark.parametrize("decimals", [0, 12])
def test_quartiles_are_of_type_7(size, decimals):
    values = np.random.default_rng(size).normal(size=size).round(decimals)
    want = np.quantile(values, np.arange(5) / 4)
    np.testing.assert_allclose(quartiles_of(values.copy()), want, rtol=1e-14)
