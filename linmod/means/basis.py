"""What a model supplies for its means, and the rows of L that are estimated from it.

Here a row of L ends with one more entry, a constant to add, such as an offset.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats, Integers
from linmod.errors import LinmodError
from linmod.inference import Covariance, Estimates, estimate, independent_rows
from linmod.linalg import spans
from linmod.models import Estimation

MAX_ENTRIES = 100_000_000


class Combinations(NamedTuple):
    """Rows of L: those of `matrix` at `left`, less any at `right`. Pairs are never written out."""

    matrix: Floats
    left: Integers
    right: Integers | None = None

    @classmethod
    def of(cls, matrix: Floats) -> Combinations:
        return cls(matrix, np.arange(len(matrix)))

    def take(self, rows: slice | Integers) -> Combinations:
        right = None if self.right is None else self.right[rows]
        return Combinations(self.matrix, self.left[rows], right)

    def written(self) -> Floats:
        check_entries(len(self.left), self.matrix.shape[1])
        own = self.matrix[self.left]
        return own if self.right is None else _less(own, self.matrix[self.right])

    def rank(self) -> int:
        """Pairs span no more than the differences from one mean in each linked set."""
        spanning = self
        if self.right is not None:
            links = (np.ones(len(self.left)), (self.left, self.right))
            graph = scipy.sparse.coo_array(links, shape=(len(self.matrix),) * 2)
            sets = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
            used = np.union1d(self.left, self.right)
            firsts = np.unique(sets, return_index=True)[1]
            spanning = Combinations(self.matrix, used, firsts[sets[used]])
        return len(independent_rows(np.nan_to_num(spanning.written()[:, :-1])))


class Basis(NamedTuple):
    """The coefficients, their covariance, and the degrees of freedom of what they estimate."""

    estimation: Estimation
    covariance: Covariance
    df: float
    df_method: str = ""

    def estimate(self, combinations: Combinations) -> Estimates:
        """Every mean and contrast gets its value, standard error and df here."""
        matrix, left, right = combinations
        if right is None:
            found = self._written_out(combinations.written())
        else:
            runs = [_within(matrix, left[run], right[run]) for run in _runs(left, right)]
            found = np.hstack([self._differences(*run) for run in runs])
        if rule := self.covariance.satterthwaite:
            return Estimates(found[0], found[1], rule(combinations.written()[:, :-1]))
        return Estimates(found[0], found[1], self.df)

    def correlation(self, combinations: Combinations) -> Floats:
        matrix = self.covariance.of(combinations.written()[:, :-1])
        errors = np.sqrt(matrix.diagonal())
        return np.asarray(matrix / np.outer(errors, errors))

    def _written_out(self, matrix: Floats) -> Floats:
        without_df = self.covariance._replace(satterthwaite=None)
        return np.array(estimate_with_offset(self.estimation, matrix, without_df)[:2])

    def _differences(self, matrix: Floats, left: Integers, right: Integers) -> Floats:
        """Values and standard errors, from the covariance of the means."""
        # Subtract one mean from all: their common part may be large, or not estimable.
        known = self.estimation.estimable(matrix[:, :-1]) & ~np.isnan(matrix[:, -1])
        centred = _less(matrix, np.nan_to_num(matrix[[known.argmax()]]))
        means, errors = self._written_out(centred)
        total = errors[left] ** 2 + errors[right] ** 2
        variance = total - 2 * self.covariance.of(centred[:, :-1])[left, right]
        found = np.array([means[left] - means[right], np.sqrt(np.maximum(variance, 0))])
        # A pair needs its own row of L if its variance cancels, or neither mean has one.
        unknown = np.isnan(errors)
        # Under clusters, one mean's variance may vanish while the pair's does not.
        lacking = np.logical_and if self.covariance.rounding is None else np.logical_or
        doubtful = np.flatnonzero(
            (variance < 1e-4 * total) | lacking(unknown[left], unknown[right])
        )
        for span in spans(len(doubtful), matrix.shape[1]):
            rows = doubtful[span]
            found[:, rows] = self._written_out(_less(matrix[left[rows]], matrix[right[rows]]))
        return found


def _runs(left: Integers, right: Integers) -> list[slice]:
    """Runs of pairs that share no mean with other runs, each among a few hundred means or more."""
    reached = np.maximum.accumulate(np.maximum(left, right))
    ahead = np.minimum.accumulate(np.minimum(left, right)[::-1])[::-1]
    breaks = np.flatnonzero(reached[:-1] < ahead[1:]) + 1
    firsts = np.unique(ahead[breaks] // 256, return_index=True)
    edges = [0, *breaks[firsts[1][firsts[0] > 0]].tolist(), len(left)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _within(matrix: Floats, left: Integers, right: Integers) -> tuple[Floats, Integers, Integers]:
    first, last = min(left.min(), right.min()), max(left.max(), right.max())
    return matrix[first : last + 1], left - first, right - first


def _less(left: Floats, right: Floats) -> Floats:
    return without_noise(left - right, np.abs(left))


def without_noise(sums: Floats, sizes: Floats) -> Floats:
    """Zero the sums that are mere rounding error beside `sizes`, lest they seem not estimable."""
    return np.where(np.abs(sums) < 1e-14 * sizes, 0.0, sums)


def weighted_sums(weights: Floats, matrix: Floats) -> Floats:
    """Sums of rows of L. A mean with no data has a row of NaN, which spoils only its own sums."""
    known = np.nan_to_num(matrix)
    sums = without_noise(weights @ known, np.abs(weights) @ np.abs(known))
    sums[weights[:, np.isnan(matrix[:, -1])].any(axis=1)] = np.nan
    return sums


def check_entries(rows: int, width: int) -> None:
    if rows * width > MAX_ENTRIES:
        raise LinmodError(
            f"{rows:,} combinations of {width - 1:,} coefficients are too many to work with. "
            "Pick fewer levels with at=."
        )


def estimate_with_offset(
    estimation: Estimation, combinations: Floats, covariance: Covariance
) -> Estimates:
    found = estimate(estimation, combinations[:, :-1], covariance)
    return found._replace(value=found.value + combinations[:, -1])
