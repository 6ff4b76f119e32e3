import pytest

from linmod.inference.estimates import upper_f


# R: pf(statistic, 56, 42520, lower.tail = FALSE)
@pytest.mark.parametrize(
    ("statistic", "expected"), [(25.9, 1.3440085463911128e-261), (27, 4.710228057632716e-274)]
)
def test_a_tiny_p_value_does_not_underflow_early(statistic, expected):
    assert upper_f(statistic, 56, 42520) == pytest.approx(expected, rel=1e-10, abs=0)
