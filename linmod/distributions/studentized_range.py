"""The studentized range Q = W / S, behind Tukey's comparisons.

W is the range of `means` standard normals, and df·S² is an independent χ² on `df` degrees of
freedom. So P(Q > q) is the mean of P(W > qS) over S: an integral of an integral. Both integrands
are smooth and die away at each end, so the trapezoid rule converges geometrically. Both are
positive, so small tails keep their relative accuracy.

scipy.stats.studentized_range integrates each value afresh, which takes seconds for one table.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np
import scipy
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.errors import check_level

# Two pairs rarely both differ by more than this, so Bonferroni's bound is exact to rounding.
_WIDE_RANGE = 22.0
# From here on, S is 1 for all that a float can tell.
_INFINITE_DF = 1e16
# Arithmetic on a q beyond this risks overflow.
_HUGE_RANGE = 1e100
# The most values of an integrand to hold at once.
_BLOCK = 2**16
NODES_PER_PANEL = 14


@dataclass(frozen=True)
class Interpolant:
    """Stands in for a slow, smooth function: a Chebyshev polynomial for each panel from zero up."""

    width: float
    coefficients: Floats  # A row for each degree, a column for each panel.

    @classmethod
    def of(cls, function: Callable[[Floats], Floats], width: float, panels: int) -> Self:
        """Match a function at the Chebyshev points of each panel."""
        nodes = chebyshev.chebpts1(NODES_PER_PANEL)
        points = width * np.add.outer((nodes + 1) / 2, np.arange(panels))
        values = function(points.ravel()).reshape(points.shape)
        basis = chebyshev.chebvander(nodes, NODES_PER_PANEL - 1)
        return cls(width, np.linalg.solve(basis, values).astype(np.float64))

    def __call__(self, x: Floats) -> Floats:
        """Evaluate at points within the panels."""
        position = x / self.width
        panel = np.minimum(position.astype(np.intp), self.coefficients.shape[1] - 1)
        twice_local = 4 * (position - panel) - 2
        # Clenshaw's recurrence. numpy's chebval would hold every point's coefficients at once.
        current = previous = np.zeros(x.shape)
        for row in self.coefficients[:0:-1]:
            current, previous = row[panel] + twice_local * current - previous, current
        return np.asarray(self.coefficients[0][panel] + twice_local * current / 2 - previous)


def range_upper_tail(q: ArrayLike, means: float, df: float) -> Floats:
    """P(Q > q), like R's ``ptukey(q, means, df, lower.tail = FALSE)``.

    `df` may be infinite. NaN where `q` is, and throughout unless ``means >= 2`` and ``df >= 1``.

    >>> range_upper_tail([2.0, 3.5, np.nan], 3, 21).round(4)
    array([0.3519, 0.0549,    nan])
    """
    ranges = np.asarray(q, dtype=np.float64)
    tail = np.full(ranges.shape, np.nan)
    if not (means >= 2 and df >= 1):
        return tail
    tail[ranges <= 0] = 1
    tail[ranges == np.inf] = 0
    inside = (ranges > 0) & (ranges < np.inf)
    if inside.any():
        tail[inside] = np.minimum(np.exp(_log_tail_of_many(ranges[inside], means, df)), 1)
    return tail


def range_quantile(level: float, means: float, df: float) -> float:
    """The q with P(Q ≤ q) = level, like R's ``qtukey(level, means, df)``.

    NaN unless ``means >= 2`` and ``df >= 1``.

    >>> round(range_quantile(0.95, 3, 21), 4)
    3.5646
    """
    check_level(level)
    if not (means >= 2 and df >= 1):
        return math.nan
    target = math.log1p(-level)
    # For any df, one pair has P(Q ≤ q) < q and P(Q > q) < 1/q. That brackets the root.
    bracket = np.log([level, means * (means - 1) / 2 / (1 - level)])
    # A grid costs little more than one value, so each round cuts the bracket in 32.
    for _ in range(5):
        log_q = np.linspace(bracket[0], bracket[1], 33)
        log_tail = _log_tail(np.exp(log_q), means, df)
        below = np.count_nonzero(log_tail[1:-1] > target)
        bracket, ends = log_q[below : below + 2], log_tail[below : below + 2]
    return math.exp(np.interp(-target, -ends, bracket))


def _log_tail_of_many(q: Floats, means: float, df: float) -> Floats:
    """log P(Q > q), interpolated in log(1 + q) if that needs fewer integrals."""
    width = _log_scale(means) / 2
    panels = math.ceil(math.log1p(q.max()) / width)
    if q.size <= 2 * panels * NODES_PER_PANEL or q.max() > _HUGE_RANGE:
        return _log_tail(q, means, df)
    return Interpolant.of(lambda x: _log_tail(np.expm1(x), means, df), width, panels)(np.log1p(q))


def _log_tail(q: Floats, means: float, df: float) -> Floats:
    """log P(Q > q), for finite positive q."""
    if df >= _INFINITE_DF:
        return _log_range_tail(np.minimum(q, _HUGE_RANGE), means)
    # The step must resolve both the density of log S and the fall of P(W > w).
    step = 1 / math.hypot(2 * math.sqrt(df), 5 / _log_scale(means))
    offsets = _window(means, df, step)
    blocks = np.array_split(q, min(q.size, math.ceil(q.size * offsets.size / _BLOCK)))
    sums = np.concatenate([_log_sum(block, means, df, step, offsets) for block in blocks])
    return sums - math.log(np.exp(_log_density(step * offsets, df)).sum())


def _log_sum(q: Floats, means: float, df: float, step: float, offsets: Floats) -> Floats:
    """The log of the trapezoid sum over log S, for each q."""
    # P(W > w) falls about as exp(-w²/4), which puts the integrand's peak at this w = qS.
    peak = q / np.hypot(1, q / math.sqrt(2 * df))
    # With every node on one lattice in log w, neighbouring q share their values of P(W > w).
    centre = np.rint(np.log(peak) / step)
    log_s = (step * centre - np.log(q))[:, None] + step * offsets
    terms = _log_density(log_s, df) + _on_lattice(centre[:, None] + offsets, step, means)
    largest = terms.max(axis=1)
    return np.asarray(largest + np.log(np.exp(terms - largest[:, None]).sum(axis=1)))


def _on_lattice(nodes: Floats, step: float, means: float) -> Floats:
    """log P(W > w) where log w is step times the whole numbers in `nodes`."""
    first, last = nodes.min(), nodes.max()
    if last - first >= nodes.size:
        return _log_range_tail(np.exp(step * nodes), means)
    shared = _log_range_tail(np.exp(step * np.arange(first, last + 1)), means)
    return np.asarray(shared[(nodes - first).astype(np.intp)])


def _window(means: float, df: float, step: float) -> Floats:
    """Steps in log S from the integrand's peak, out to where it is negligible."""
    # Bounds on the roots of _log_density = -fall. More pairs can lift a flank by their number.
    fall = 30 + 2 * math.log(means)
    reach = fall / df + math.sqrt(fall / df)
    left, right = math.ceil(reach / step), math.ceil(math.log1p(2 * reach) / 2 / step)
    return np.arange(-left, right + 1, dtype=np.float64)


def _log_density(log_s: Floats, df: float) -> Floats:
    """The log density of log S, less its value at the mode."""
    return df * (log_s - np.expm1(2 * log_s) / 2)


def _log_scale(means: float) -> float:
    """The distance in log w over which P(W > w) changes. More means sharpen its fall."""
    return 1 / (1 + 0.7 * math.log(means))


def _log_range_tail(w: Floats, means: float) -> Floats:
    """log P(W > w), as a multiple of the same probability for one pair."""
    return _log_pair_tail(w) + _log_multiple(means)(np.minimum(w, _WIDE_RANGE))


def _log_pair_tail(w: Floats) -> Floats:
    return np.asarray(math.log(2) + scipy.special.log_ndtr(-w / math.sqrt(2)))


@lru_cache(maxsize=64)
def _log_multiple(means: float) -> Interpolant:
    """The log of that multiple, which rises smoothly from 1 to the number of pairs."""
    panels = math.ceil(_WIDE_RANGE / (2.5 * _log_scale(means)))
    return Interpolant.of(
        partial(_integrate_log_multiple, means=means), _WIDE_RANGE / panels, panels
    )


def _integrate_log_multiple(w: Floats, means: float) -> Floats:
    """Integrate over z, the largest of the normals, the chance that another is below z - w."""
    step = 0.25 * math.sqrt(_log_scale(means))
    z = np.arange(-6.5, _WIDE_RANGE / 2 + 6.5, step)
    density = (
        means * np.exp((means - 1) * scipy.special.log_ndtr(z) - z**2 / 2) / math.sqrt(2 * math.pi)
    )
    one_below = scipy.special.ndtr(z - w[:, None]) / scipy.special.ndtr(z)
    with np.errstate(divide="ignore"):  # A chance of 1 passes through as log 0.
        any_below = -np.expm1((means - 1) * np.log1p(-np.minimum(one_below, 1)))
    return np.asarray(np.log(step * (any_below * density).sum(axis=1)) - _log_pair_tail(w))


def scale_nodes(means: float, df: float) -> tuple[Floats, Floats]:
    """Values of S and their weights, to average over it the tail of a largest normal."""
    if df >= _INFINITE_DF:
        return np.ones(1), np.ones(1)
    step = 1 / math.hypot(2 * math.sqrt(df), 5 / _log_scale(means))
    log_s = step * _window(means, df, step)
    weights = np.exp(_log_density(log_s, df))
    return np.exp(log_s), weights / weights.sum()
