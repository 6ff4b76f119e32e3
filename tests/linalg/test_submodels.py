"""Sums of squares of dropped terms, against exact fits of the smaller model."""

import numpy as np
import pandas as pd
import pytest

from linmod import Anova, drop1, lm, model_matrix
from tests.linalg.exact import exact_fit


def exact_rss(x, y):
    return exact_fit(x.to_numpy(), y.to_numpy()).sigma ** 2 * (len(x) - x.shape[1])


@pytest.mark.parametrize("formula", ["y ~ 0 + g + x", "y ~ g + x"])
def test_a_small_effect_keeps_its_digits_beside_a_huge_one(formula):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.normal(1000, 3, 12), "g": list("abc") * 4})
    data["y"] = data.x / 10 + 1e-9 * random.normal(size=12)
    fit = lm(formula, data)
    x = model_matrix(fit)
    expected = exact_rss(x.filter(regex="^[^g]"), data.y) - exact_rss(x, data.y)
    assert drop1(fit)["Sum of Sq"]["g"] == pytest.approx(expected, rel=1e-9, abs=0)
    assert Anova(fit)["Sum Sq"]["g"] == pytest.approx(expected, rel=1e-9, abs=0)
