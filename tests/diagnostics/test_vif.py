import pytest
from means import answers

from linmod import LinmodError, LinmodWarning, lm, summary, vif


@answers.recorded("vif")
def test_as_in_r(case):
    answers.assert_as_in_r(case)


def test_one_column_inflates_by_what_the_others_explain(d):
    explained = summary(lm("x ~ z + g", d)).r_squared
    fit = lm("y ~ x + z + g", answers.in_partitions(d.assign(x=d.x + 1e5)))
    assert vif(fit).loc["x", "GVIF"] == pytest.approx(1 / (1 - explained))


def test_models_without_sensible_factors(d):
    with pytest.raises(LinmodError, match=r"aliased coefficients \('I\(2 \* x\)'\)"):
        vif(lm("y ~ x + I(2 * x)", d))
    with pytest.raises(LinmodError, match="two terms"):
        vif(lm("y ~ g", d))
    with pytest.warns(LinmodWarning, match="no intercept"):
        vif(lm("y ~ 0 + x + z", d))


@pytest.mark.filterwarnings("error")
def test_interactions_bring_a_warning(d):
    with pytest.warns(LinmodWarning, match="without them"):
        vif(lm("y ~ x * z", d))
    vif(lm("y ~ x + z", d))
