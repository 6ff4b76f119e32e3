"""Student's t, which on infinite degrees of freedom is the normal."""

import math

import numpy as np
import scipy

from linmod.arrays import Floats


def t_upper_tail(t: Floats, df: float | Floats) -> Floats:
    """P(T > t)."""
    if isinstance(df, np.ndarray):
        return np.where(np.isinf(df), scipy.special.ndtr(-t), scipy.special.stdtr(df, -t))
    if df == math.inf:
        return np.asarray(scipy.special.ndtr(-t))
    return np.asarray(scipy.special.stdtr(float(df), -t))


def t_critical(tail: float | Floats, df: float | Floats) -> Floats:
    """The t that is exceeded with this chance."""
    return -np.where(np.isinf(df), scipy.special.ndtri(tail), scipy.special.stdtrit(df, tail))
