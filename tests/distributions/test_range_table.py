import numpy as np
from numpy.testing import assert_allclose

from linmod.distributions.studentized_range import Interpolant


def test_matches_a_smooth_function_up_to_both_ends():
    x = np.linspace(0, 6, 1201)
    assert_allclose(Interpolant.of(np.cos, 0.5, 12)(x), np.cos(x), rtol=0, atol=1e-14)
