"""Back substitution by strips, against LAPACK on the whole triangle."""

import numpy as np
import pytest
import scipy.linalg

from linmod.linalg.substitution import LONG_STRIP, STRIP, back_substitute, low_rank_basis


def triangle(size, directions):
    """R of a factor's columns after some others, with columns of very unequal lengths."""
    random = np.random.default_rng([size, directions])
    others = random.normal(size=(size, directions)) / (size + directions) ** 0.5 / 2
    products = np.eye(size) - others @ others.T
    return scipy.linalg.cholesky(products) * 10 ** random.uniform(-6, 6, size)


@pytest.mark.parametrize(
    ("size", "directions"),
    [(1, 1), (STRIP, 3), (STRIP + 1, 3), (STRIP + 2, 3), (2100, 3), (2100, 40), (2100, 300)],
)
def test_strips_give_the_inverse_and_the_estimates(size, directions):
    r = triangle(size, directions)
    lengths, effects = np.linalg.norm(r, axis=0), np.cos(np.arange(size))
    whole = r.copy()
    whole[0] += 5 * lengths
    estimates, inverse = back_substitute(r, whole[0], effects, lengths)
    want = scipy.linalg.solve_triangular(whole, np.eye(size))
    errors = np.linalg.norm(want, axis=1)
    np.testing.assert_allclose((inverse - want) / errors[:, None], 0, atol=1e-14)
    np.testing.assert_allclose((estimates - want @ effects) / errors, 0, atol=1e-13)


@pytest.mark.parametrize(("directions", "rank"), [(3, 16), (40, 96), (300, None)])
def test_a_strip_is_reduced_only_if_its_rank_is_low(directions, rank):
    r = triangle(STRIP + LONG_STRIP, directions)
    basis = low_rank_basis(r[:STRIP, STRIP:], np.linalg.norm(r, axis=0)[STRIP:])
    assert (None if basis is None else basis.shape[1]) == rank


def test_a_departure_just_above_rounding_is_kept():
    r = triangle(STRIP + LONG_STRIP, 3)
    strip, lengths = r[:STRIP, STRIP:], np.linalg.norm(r, axis=0)[STRIP:]
    noise = np.random.default_rng(1).normal(size=strip.shape) * 1e-14 / STRIP**0.5
    assert low_rank_basis(strip + noise * lengths, lengths) is None
