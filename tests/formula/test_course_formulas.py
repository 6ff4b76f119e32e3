"""The formulas of courses and textbooks, against what tests/recorded/formulas.R took from R."""

import awkward
import pytest
from recorded import records

from linmod import lm

D = awkward.frame()
SCOPE = {
    "d": D,
    "X": D[["x", "z", "w"]].to_numpy(),
    "b": [2, 5, 7],
    "n": 48,
    "first": lm("y ~ x + g", D),
    "other": lm("x ~ z", D, weights="w"),
    "padded": lm("y ~ x + m", D, na_action="exclude"),
}


@pytest.mark.parametrize(
    "case", records.load("formulas", "course"), ids=lambda x: " ".join(x["arguments"].values())
)
def test_the_fit_is_the_one_that_r_makes(case):
    fit = lm(data=D, env=SCOPE, **case["arguments"])
    assert list(fit.coefficients.index) == case["names"]
    assert fit.df_residual == case["df"]
    records.assert_close(fit.coefficients, case["coefficients"], rtol=1e-8, atol=1e-10)
    records.assert_close(fit.deviance(), case["deviance"], rtol=1e-8)
