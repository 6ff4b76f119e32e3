"""R's rounding, which can differ from Python's on a written 5."""

import math
from functools import cache
from itertools import accumulate, repeat

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Floats


@np.errstate(all="ignore")
def round_decimals(values: ArrayLike, digits: int) -> Floats:
    """R's `round()`: the nearer multiple, as measured in floating point, or on a tie the even one.

    >>> round_decimals([0.15, 0.45, 2.5], 1).tolist(), round(0.45, 1)
    ([0.1, 0.4, 2.5], 0.5)
    """
    x = np.asarray(values, dtype=float)
    if abs(digits) > 308:  # The scale itself would overflow.
        return np.reshape([round(value, digits) for value in x.ravel().tolist()], x.shape)
    size, scale = np.abs(x), _power_of_ten(digits)
    steps = np.floor(size * scale)
    down, up = steps / scale, (steps + 1) / scale
    excess = (size - down) - (up - size)
    nearest = np.where((excess > 0) | ((excess == 0) & (steps % 2 == 1)), up, down)
    return np.where(steps < 1e15, np.copysign(nearest, x), x)


@np.errstate(all="ignore")
def signif(values: ArrayLike, digits: int) -> Floats:
    """R's `signif()`. It scales and then rounds, so a written 5 is a tie that goes to even."""
    x, digits = np.asarray(values, dtype=float), min(max(digits, 1), 22)
    places = digits - 1 - np.floor(np.log10(np.abs(x)))
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    result = np.where(np.isfinite(places), np.rint(x * up / down) * down / up, x)
    if (extreme := np.isfinite(places) & (np.abs(places) > 300)).any():  # The scale may overflow.
        result[extreme] = [float(f"{value:.{digits - 1}e}") for value in x[extreme].tolist()]
    return result


def zapsmall(values: ArrayLike, digits: int) -> list[float]:
    """R's `zapsmall()`: round so that what is negligible beside the largest value becomes 0.

    >>> zapsmall([123.456789, 1.23456789, 1e-9], 5)
    [123.457, 1.235, 0.0]
    """
    largest = float(np.fmax.reduce(np.abs(np.asarray(values)), initial=0))
    decimals = max(0.0, digits - math.log10(largest)) if largest else digits
    return list(round_decimals(values, math.floor(decimals + 0.5)).tolist())


@cache
def _power_of_ten(exponent: int) -> float:
    """10^exponent by repeated squaring. Past 10²² it is inexact, and R's ties follow this one."""
    squares = accumulate(repeat(10.0), lambda x, _: x * x)
    bits = reversed(f"{abs(exponent):b}")
    power = math.prod((x for bit, x in zip(bits, squares, strict=False) if bit == "1"), start=1.0)
    return power if exponent >= 0 else 1 / power
