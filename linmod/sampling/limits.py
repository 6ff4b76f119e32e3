"""Percentile and BCa limits, after Davison and Hinkley (1997), chapter 5."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats
from linmod.errors import some, warn


class Correction(NamedTuple):
    """Efron's (1987) bias correction z₀ and acceleration a, for each quantity."""

    bias: Floats
    acceleration: Floats

    @classmethod
    def of(cls, estimates: Floats, original: Floats, influence: Floats) -> Correction:
        """`influence` is the original less its value without each row, a row each."""
        with np.errstate(all="ignore"):
            below = (estimates < original).sum(axis=0) / (~np.isnan(estimates)).sum(axis=0)
            influence = np.where(np.isnan(influence), 0, influence)
            influence = influence / np.abs(influence).max(axis=0)
            skewness = (influence**3).sum(axis=0) / (influence**2).sum(axis=0) ** 1.5
        return cls(scipy.special.ndtri(below), skewness / 6)

    def shares(self, nominal: Floats) -> Floats:
        """The shares of the resamples that lie below the limits. NaN if there are none."""
        z = self.bias + scipy.special.ndtri(nominal)
        with np.errstate(all="ignore"):
            stretch = 1 - self.acceleration * z
            return np.where(stretch > 0, scipy.special.ndtr(self.bias + z / stretch), np.nan)


def percentiles(
    estimates: pd.DataFrame, level: float, correction: Correction | None = None
) -> Floats:
    """The lower and the upper limit of each column, as order statistics (n + 1)·α."""
    shares = np.outer([(1 - level) / 2, (1 + level) / 2], np.ones(estimates.shape[1]))
    if correction is not None:
        shares = correction.shares(shares)
        _warn_of_extremes(estimates, shares)
    limits = np.empty_like(shares)
    for at, column in enumerate(estimates.to_numpy().T):
        ordered = np.sort(column[~np.isnan(column)])
        limits[:, at] = [_order_statistic(ordered, share) for share in shares[:, at]]
    return limits


def _order_statistic(ordered: Floats, share: float) -> float:
    """Between two ranks, it is interpolated on the scale of normal quantiles."""
    size = len(ordered)
    if not size or np.isnan(share):
        return np.nan
    rank = min(max(round(share * (size + 1), 9), 1), size)
    below = int(rank)
    if rank == below:
        return float(ordered[below - 1])
    low, high = ordered[below - 1 : below + 1].tolist()
    if np.isinf([low, high]).any():
        return float(low if np.isinf(low) else high)
    start, here, end = scipy.special.ndtri(np.array([below, rank, below + 1]) / (size + 1))
    return float(low + (here - start) / (end - start) * (high - low))


def _warn_of_extremes(estimates: pd.DataFrame, shares: Floats) -> None:
    counts = estimates.count().to_numpy()
    extreme = np.fmin(*np.minimum(shares, 1 - shares)) * (counts + 1) < 1
    if extreme.any():
        warn(
            f"A BCa limit of {some(estimates.columns[extreme])} lies beyond every resample, so "
            "the interval is too short. Raise nsim."
        )
    if (unknown := np.isnan(shares).any(axis=0) & (counts > 0)).any():
        warn(
            f"There is no BCa interval for {some(estimates.columns[unknown])}: the resamples all "
            "lie to one side, or leaving out a row changes nothing or separates the rest. "
            'Use interval="percentile".'
        )


def with_percentiles(table: pd.DataFrame, estimates: pd.DataFrame, level: float) -> pd.DataFrame:
    low, high = percentiles(estimates, level)
    return table.assign(**{"conf.low": low, "conf.high": high})
