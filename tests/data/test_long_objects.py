"""Long columns of Python objects, which may repeat one object or only its value."""

import numpy as np
import pandas as pd
import pytest

from linmod import lm

LABELS = ["north", "".join(["nor", "th"]), "south", None, np.nan, "east"]


@pytest.mark.parametrize("dtype", [object, "string[python]"])
@pytest.mark.parametrize("step", [1, -2])
def test_equal_labels_are_one_level_whatever_their_addresses(dtype, step):
    random = np.random.default_rng(0)
    g = np.array(LABELS, object)[random.integers(len(LABELS), size=12_000)]
    g[7], g[-1] = "rare", "rare"
    g, y = g[::step], random.normal(size=len(g))[::step]
    want = lm("y ~ g", {"y": y, "g": pd.Categorical(g)}).coefficients
    found = lm("y ~ g", {"y": y, "g": pd.Series(g, dtype=dtype, copy=False)}).coefficients
    pd.testing.assert_series_equal(found, want)
