"""Newey and West's covariance, for errors that are correlated over time.

Its meat is Σ (1 − |s − t|/(lag + 1))·uₛuₜᵀ over the pairs of scores within `lag` of each other.
That is the sum of squares of the scores' moving totals, so the time does not grow with the lag.
"""

import math
from functools import partial, reduce
from numbers import Real
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.inference.covariance import Covariance
from linmod.models import FittedRows, Model


class _Stretch(NamedTuple):
    """Consecutive rows: their meat, and the scores at either end, which reach other rows."""

    meat: Floats
    head: Floats
    tail: Floats


def newey_west(model: Model, lag: int | None) -> Covariance:
    size = model.estimation.tally.observations
    if lag is None:
        lag = min(_chosen_lag(model), size - 1)
    elif isinstance(lag, bool) or not (isinstance(lag, Real) and 0 <= lag < size and lag % 1 == 0):
        raise LinmodError(f"lag must be a whole number from 0 to {size - 1}, not {lag!r}.")
    description = f"Newey-West (HAC) with lag {int(lag)}"
    return Covariance(model.estimation.unscaled_root(), _meat(model, int(lag)), description)


def _meat(model: Model, lag: int) -> Floats:
    return reduce(partial(_joined, lag), model.collect(partial(_of_partition, lag))).meat


def _of_partition(lag: int, rows: FittedRows) -> _Stretch:
    scores = rows.scores

    def of_block(span: slice, q: Floats) -> _Stretch:
        q *= scores[span]
        weights = rows.weights_in(span)
        q = q if weights is None else q[:, weights > 0]
        return _Stretch(_bartlett(q, lag), q[:, :lag].copy(), _last(q, lag).copy())

    return reduce(partial(_joined, lag), rows.q_blocks(of_block))


def _joined(lag: int, first: _Stretch, second: _Stretch) -> _Stretch:
    seam = _bartlett(np.hstack([first.tail, second.head]), lag)
    across = seam - _bartlett(first.tail, lag) - _bartlett(second.head, lag)
    head, tail = np.hstack([first.head, second.head]), np.hstack([first.tail, second.tail])
    return _Stretch(first.meat + second.meat + across, head[:, :lag], _last(tail, lag))


def _last(scores: Floats, count: int) -> Floats:
    return scores[:, max(scores.shape[1] - count, 0) :]


def _bartlett(scores: Floats, lag: int) -> Floats:
    """The meat of these rows alone."""
    size = scores.shape[1]
    reach = min(lag, size)
    totals = np.zeros((len(scores), size + reach))
    totals[:, :size] = scores
    totals[:, reach + 1 :] -= scores[:, : size - 1]
    np.cumsum(totals, axis=1, out=totals)
    whole = scores.sum(axis=1)  # Each further window holds all the rows.
    return np.asarray((totals @ totals.T + (lag - reach) * np.outer(whole, whole)) / (lag + 1))


def _chosen_lag(model: Model) -> int:
    """The rule of Newey and West (1994), on the sum of the scores of all but the intercept."""
    estimation = model.estimation
    size, summed = estimation.tally.observations, np.ones(estimation.rank)
    summed[: model.terms.intercept and estimation.rank > 1] = 0
    direction = np.linalg.solve(estimation.unscaled_root()[estimation.kept], summed)
    pilot = math.floor(4 * (size / 100) ** (2 / 9))
    # Each is Σ (lag + 1 − |j|)·γⱼ over the autocovariances, so two give Σ γⱼ and Σ |j|·γⱼ.
    short, long = ((x + 1) * (direction @ _meat(model, x) @ direction) for x in (pilot - 1, pilot))
    if not abs(long - short) > 0:
        return 0
    ratio = pilot + 1 - long / (long - short)
    return int(1.1447 * (ratio**2 * size) ** (1 / 3))
