"""Polynomial contrasts against exact ones, from Gram-Schmidt in fractions."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from linmod import coef, lm, model_matrix


def exact_contrasts(size):
    x = [2 * at - size + 1 for at in range(size)]
    columns = [[Fraction(1)] * size, list(map(Fraction, x))]
    squares = [size, sum(each**2 for each in x)]
    while len(columns) < size:
        share = Fraction(squares[-1]) / squares[-2]
        columns.append([a * b - share * c for a, b, c in zip(x, *columns[:-3:-1], strict=True)])
        squares.append(sum(each**2 for each in columns[-1]))
    return np.transpose(
        [
            [math.sqrt(each**2 / total) * (1 if each > 0 else -1) for each in column]
            for column, total in zip(columns[1:], squares[1:], strict=True)
        ]
    )


def ordered_data(size, repeats):
    g = pd.Categorical(np.tile(np.arange(size), repeats), ordered=True)
    return pd.DataFrame({"y": np.random.default_rng(1).normal(size=len(g)), "g": g})


@pytest.mark.parametrize("size", [2, 3, 7, 9, 24, 61, 95])
def test_every_degree_is_accurate_and_its_zeros_are_exact(size):
    found = model_matrix(lm("y ~ g", ordered_data(size, 2))).to_numpy()[:size, 1:]
    exact = exact_contrasts(size)
    np.testing.assert_allclose(found, exact, rtol=0, atol=2e-15)
    assert not found[exact == 0].any()


@pytest.mark.parametrize("size", [3, 9, 13])
def test_a_contrast_that_is_zero_throughout_a_group_is_aliased(size):
    data = ordered_data(size, 4)
    data = data.assign(middle=data.g == size // 2, x=np.arange(len(data)) % 5)
    assert coef(lm("y ~ middle:(x + g)", data)).abs().max() < 1e3
