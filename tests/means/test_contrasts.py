import numpy as np
import pandas as pd
import pytest
from means import answers

from linmod import LinmodError, LinmodWarning, confint, contrast, emmeans, lm, pairs


@pytest.fixture
def means():
    return emmeans(lm("y ~ g + h", answers.frame()), "~ g")


@answers.recorded("contrasts")
def test_as_in_r(case):
    # R finds Tukey's quantiles only to about four digits.
    has_limits = any(call["verb"] == "confint" for call in case["calls"])
    answers.assert_as_in_r(case, 1e-4 if has_limits else 1e-6)


def test_a_difference_can_be_estimable_when_its_means_are_not():
    fit = lm("y ~ g * h + l", answers.gap())
    means = emmeans(fit, "~ l")
    assert means.table["emmean"].isna().all()
    assert pairs(means).table["estimate"][0] == pytest.approx(-fit.coefficients["lTRUE"])
    thirds = contrast(means, {"c": [-1 / 3, 1 / 3]})
    assert thirds.table["estimate"][0] == pytest.approx(fit.coefficients["lTRUE"] / 3)


@pytest.mark.parametrize("adjust", ["tukey", "bonferroni", "sidak", "scheffe", "none"])
def test_an_interval_touches_zero_at_the_level_of_its_p_value(means, adjust):
    compared = pairs(means, adjust=adjust)
    row = compared.table["t.ratio"].abs().idxmax()
    limits = confint(compared, level=float(1 - compared.table["p.value"][row])).table
    assert limits.loc[row, ["lower.CL", "upper.CL"]].abs().min() < 1e-6


def test_coefficients_by_position_or_by_level(means):
    wanted = contrast(means, {"c": [0, -1, 1]})
    by_level = {"Mid": 1, "low": -1}
    for given in ({"c": by_level}, pd.DataFrame({"c": by_level}), {"c": np.array([0, -1, 1])}):
        answers.assert_same(contrast(means, given), wanted)


def test_tukey_is_only_for_pairs(means):
    own = {"a": [1, -1, 0], "b": [1, 1, -2]}
    with pytest.warns(LinmodWarning, match="sidak"):
        found = contrast(means, own, adjust="tukey")
    answers.assert_same(found, contrast(means, own, adjust="sidak"))


def test_the_footer_names_the_adjustment(means):
    holm = pairs(means, adjust="holm")
    assert repr(holm).endswith("P value adjustment: holm method for 3 tests")
    assert repr(confint(holm)).endswith("adjustment: bonferroni method for 3 estimates")
    assert "adjustment" not in repr(pairs(means, adjust="none"))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"c": [1, -1]}, "2 coefficients.*3 means"),
        ({"c": {"top": 1}}, "uses 'top'"),
        ({"c": [0, 0, 0]}, "not all zero"),
        ({"c": [1, np.nan, 0]}, "finite"),
        ([1, -1, 0], "a name and coefficients"),
        ("next", "method must be one of"),
    ],
)
def test_bad_coefficients(means, method, message):
    with pytest.raises(LinmodError, match=message):
        contrast(means, method)


def test_bad_arguments(means):
    with pytest.raises(LinmodError, match="adjust must be"):
        pairs(means, adjust="lsd")
    with pytest.raises(LinmodError, match="result of emmeans"):
        pairs(means.table)
    with pytest.raises(LinmodError, match="pass vcov= to emmeans"):
        confint(means, vcov="HC3")


def test_levels_are_named_by_their_python_values():
    d = answers.frame()
    d = d.assign(k=np.arange(len(d)) % 3, big=d.x > d.x.median())
    fit = lm("y ~ big + factor(k)", d)
    for spec, named, listed in [
        ("big", {True: 1, False: -1}, [-1, 1]),
        ("k", {0.0: 1, 2: -1}, np.array([1, 0, -1], dtype=object)),
        ("big * k", {(True, 0): 1, (False, 1): -1}, [0, 1, -1, 0, 0, 0]),
    ]:
        table = contrast(emmeans(fit, spec), {"named": named, "listed": listed}).table
        assert table["estimate"][0] == pytest.approx(table["estimate"][1])


def test_ragged_coefficients_are_refused(means):
    with pytest.raises(LinmodError, match="finite numbers"):
        contrast(means, {"c": [[1, 2], [1]]})
