"""The largest of several correlated t statistics, behind Dunnett's and the "mvt" adjustment.

Each statistic is a normal over one shared S, so the tail of the largest normal is tabulated once,
and averaged over S for any degrees of freedom. That tail is found in one of two ways.

If the correlations have one of the patterns in `patterns.py`, it is found by quadrature.

Otherwise they are R·Au, for a root A of the correlations, a direction u and a χ radius R. The
radius is integrated exactly, and the direction over rotations of a fixed set of Sobol points.
The rotations are independent, so their spread says when to stop. Their seed is fixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import scipy
from numpy.typing import NDArray

from linmod.arrays import Floats
from linmod.distributions.patterns import neighbours, one_factor
from linmod.distributions.student import t_critical, t_upper_tail
from linmod.distributions.studentized_range import Interpolant, scale_nodes

# Under a third of the 1e-4 that is promised.
_STANDARD_ERROR = 3e-5
# Past this, a normal's tail is below 1e-18.
_REACH = 9
# The largest coordinate of a direction is rounded to one of this many steps on each side of 0.
_STEPS = 1024
_ROTATIONS = 16
_MAX_SAMPLED = 300
# The most multiplications to spend on one family, which take some seconds.
_BUDGET = 6e10


@dataclass(frozen=True)
class LargestT:
    """The distribution of max T, or of max |T| if there are two `sides`.

    `multiple` is the largest normal's tail over that of one. Below `resolution` it is too rough
    to use, and Bonferroni's bound stands in.
    """

    size: int
    sides: int
    multiple: Interpolant
    resolution: float

    def upper_tail(self, t: Floats, df: float) -> Floats:
        """The chance that the largest statistic exceeds each t."""
        scales, weights = scale_nodes(self.size, df)
        known = np.nan_to_num(t, posinf=1e100, neginf=-1e100)
        tail = self._normal_tail(np.multiply.outer(known, scales)) @ weights
        single = self.sides * t_upper_tail(t, df)
        bound = np.minimum(self.size * single, 1)
        tail = np.maximum(tail, np.minimum(bound, self.resolution))
        return np.asarray(np.clip(tail, single, bound))

    def quantile(self, level: float, df: float) -> float:
        """The t that the largest statistic stays below with this chance."""
        tails = (1 - level) / self.sides / np.array([1, self.size])
        bracket = t_critical(tails, df)
        for _ in range(7):
            t = np.linspace(bracket[0], bracket[1], 17)
            below = np.count_nonzero(self.upper_tail(t, df)[1:-1] > 1 - level)
            bracket = t[below : below + 2]
        return float(bracket.mean())

    def _normal_tail(self, w: Floats) -> Floats:
        start = _start(self.sides)
        return _single(w, self.sides) * self.multiple(np.clip(w, start, _REACH) - start)


def largest_t(correlation: Floats, sides: int = 2) -> LargestT | None:
    """The distribution to within 1e-4, or None if that would take too long.

    >>> dunnett = largest_t(np.array([[1, 0.5], [0.5, 1]]))
    >>> round(dunnett.quantile(0.95, 27), 4)
    2.3334
    """
    return _largest_t((correlation.round(11) + 0.0).tobytes(), len(correlation), sides)


@lru_cache(maxsize=8)
def _largest_t(entries: bytes, size: int, sides: int) -> LargestT | None:
    correlation, start = np.frombuffer(entries).reshape(size, size), _start(sides)
    patterns = [each for each in (one_factor(correlation), neighbours(correlation)) if each]
    nearest, tail = min(patterns, key=lambda each: np.abs(correlation - each.correlation).max())
    misfit = np.abs(correlation - nearest).max()
    parts = [partial(tail, sides)]
    if misfit > 1e-8:
        if size > _MAX_SAMPLED:
            return None
        root = _root(correlation)
        # Near a pattern, only the small difference from it needs sampling.
        is_near = misfit < 0.1 and root.shape[1] == size == _root(nearest).shape[1]
        shares = _sample([root, _root(nearest)] if is_near else [root], sides)
        if shares is None:
            return None
        sampled = partial(_radial_tail, shares, root.shape[1])
        parts = [*parts, sampled] if is_near else [sampled]

    def multiple(x: Floats) -> Floats:
        ratio = sum(part(x + start) for part in parts) / _single(x + start, sides)
        return np.asarray(np.clip(ratio, 0, 2 * size))

    table = Interpolant.of(multiple, 1.0, _REACH - start)
    return LargestT(size, sides, table, 2 * _STANDARD_ERROR if misfit > 1e-8 else 0.0)


def _start(sides: int) -> int:
    return 0 if sides == 2 else -_REACH


def _single(w: Floats, sides: int) -> Floats:
    return np.asarray(sides * scipy.special.ndtr(-w))


def _root(correlation: Floats) -> Floats:
    """A root with a column for each dimension. Of full rank it is the symmetric one."""
    values, vectors = np.linalg.eigh(correlation)
    kept = values > 1e-9
    root = vectors[:, kept] * np.sqrt(values[kept])
    return np.asarray(root @ vectors.T if kept.all() else root)


def _radial_tail(shares: Floats, rank: int, w: Floats) -> Floats:
    """P(R·m > w), where the last axis of `shares` gives the chance of each step m."""
    used = np.flatnonzero(np.atleast_2d(shares).any(axis=0))
    m = (used[:, None] - _STEPS) / _STEPS
    with np.errstate(divide="ignore"):
        beyond = scipy.special.chdtrc(rank, (w / m) ** 2)
    return np.asarray(shares[..., used] @ np.where(m * w > 0, abs((w < 0) - beyond), w < 0))


def _sample(roots: list[Floats], sides: int) -> Floats | None:
    """The distribution of the largest coordinate of Au, less that for any second root."""
    size, rank = roots[0].shape
    cost = len(roots) * size * (rank + 30)
    random, probes = np.random.default_rng(0), np.arange(_start(sides) / 3 + 0.125, 5, 0.25)
    found: list[Floats] = []
    for points in _point_sets(rank):
        if cost * _ROTATIONS * points.shape[1] > _BUDGET:
            return None
        found = [_shares(roots, points, sides, random) for _ in range(_ROTATIONS)]
        if (needed := _rotations_needed(found, rank, probes)) <= _ROTATIONS:
            break
    # A spread found from few rotations is rough, so it is found again as they grow.
    while needed > len(found):
        if cost * needed * points.shape[1] > _BUDGET:
            return None
        found += [_shares(roots, points, sides, random) for _ in range(len(found) // 2)]
        needed = _rotations_needed(found, rank, probes)
    return np.asarray(np.mean(found, axis=0))


def _rotations_needed(found: list[Floats], rank: int, probes: Floats) -> float:
    variances = _radial_tail(np.array(found), rank, probes).var(axis=0, ddof=1)
    return float(variances.max()) / _STANDARD_ERROR**2


def _point_sets(rank: int) -> Iterator[NDArray[np.float32]]:
    """Ever more directions, a column each. In few dimensions, more points beat more rotations."""
    for power in (13, 16, 18) if rank <= 8 else (13, 16) if rank <= 32 else (12,):
        uniform = scipy.stats.qmc.Sobol(rank, scramble=False).random_base2(power)
        normal = scipy.special.ndtri(uniform.T + 0.5 / 2**power)
        yield np.ascontiguousarray(normal / np.linalg.norm(normal, axis=0), dtype=np.float32)


def _shares(
    roots: list[Floats], points: NDArray[np.float32], sides: int, random: np.random.Generator
) -> Floats:
    """What `_sample` estimates, from one rotation of the points."""
    orthogonal, triangle = np.linalg.qr(random.standard_normal((len(points), len(points))))
    rotation = orthogonal * np.sign(triangle.diagonal())
    shares = np.zeros(2 * _STEPS + 1)
    for sign, root in zip((1, -1), roots, strict=False):
        turned, largest = (root @ rotation * _STEPS).astype(np.float32), []
        for start in range(0, points.shape[1], 4096):
            block = turned @ points[:, start : start + 4096]
            largest.append((np.abs(block, out=block) if sides == 2 else block).max(axis=0))
        steps = (np.concatenate(largest) + (_STEPS + 0.5)).astype(np.intp)
        shares += sign * np.bincount(steps, minlength=len(shares)) / len(steps)
    return shares
