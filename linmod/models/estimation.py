"""What a fit found, in the form that every estimate, test and interval is worked out from."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linmod.arrays import Flags, Floats, Integers
from linmod.linalg import Solution, in_parallel, norms, spans
from linmod.models.links import IDENTITY, Link
from linmod.rows import Partition, Tally

# How far, relative to its terms, L·n may be from zero for a null vector n of the design.
_ESTIMABLE = 1e-6


class Likelihood(NamedTuple):
    """The greatest log-likelihood, and how many parameters it has."""

    value: float
    parameters: int

    def criterion(self, k: float) -> float:
        return -2 * self.value + k * self.parameters


@dataclass(frozen=True, eq=False)
class Estimation:
    """Coefficients with covariance `dispersion`·(XᵀWX)⁻¹. It knows of no rows and no formula.

    Each kind of model says what its dispersion and likelihood are. Nothing here derives them.
    """

    solution: Solution
    tally: Tally
    dispersion: float
    df_residual: int
    # Of the t distribution that a Wald statistic is referred to. Infinity makes it the normal.
    reference_df: float
    deviance: float
    likelihood: Likelihood
    link: Link = IDENTITY
    # Under separation, a column for each direction in which the likelihood rises for ever.
    divergent: Floats | None = None

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def aliased(self) -> Flags:
        return self.solution.aliased

    @property
    def kept(self) -> Integers:
        """The positions of the coefficients that are not aliased."""
        return self.solution.kept

    def coefficients(self, aliased: float = np.nan) -> Floats:
        return self.solution.with_aliased(self.solution.estimates, aliased)

    def standard_errors(self) -> Floats:
        solution = self.solution
        errors = solution.with_aliased(solution.unscaled_errors * self.dispersion**0.5, np.nan)
        return errors if self.divergent is None else np.where(self.has_error, errors, np.nan)

    @property
    def has_error(self) -> Flags:
        """Whether each coefficient has a standard error: it is neither aliased nor diverging."""
        return ~(self.aliased if self.divergent is None else self.aliased | self.divergent.any(1))

    def diverges(self, combinations: Floats) -> Flags:
        """Whether each L·β has no finite estimate."""
        if self.divergent is None:
            return np.zeros(len(combinations), dtype=bool)
        # A direction's entries are known only next to the largest for the same coefficient.
        slack = 1e-9 * np.abs(combinations) @ np.abs(self.divergent).max(axis=1, keepdims=True)
        return ~_is_orthogonal(combinations, self.divergent, slack)

    def unscaled_root(self) -> Floats:
        """A root of (XᵀWX)⁻¹, with a row for every coefficient: zeros if it is aliased."""
        return self.solution.with_aliased(self.solution.inverse)

    def estimable(self, combinations: Floats, slack: Floats | float = 0.0) -> Flags:
        """Whether each row of L is a combination of the rows of X: the data then determine L·β."""
        if self.rank == self.solution.width:
            return np.ones(len(combinations), dtype=bool)
        return _is_orthogonal(combinations, self.solution.null_space, slack)

    def determines(self, rows: Partition, noise: Floats | None = None) -> Flags:
        """Whether the mean of each new row is estimable, if its columns are off by `noise`."""
        solution, tally = self.solution, self.tally
        # An aliased column is only nearly a combination of the others, even in the fit's own rows.
        slack = norms(solution.triangle.about(0.0)[:, :-1] @ solution.null_space)
        slack *= 1.001 / (tally.least_weight or tally.greatest_weight) ** 0.5
        slack += 0 if noise is None else noise @ np.abs(solution.null_space)
        blocks = spans(rows.size, solution.width)
        return np.concatenate(in_parallel(lambda x: self.estimable(rows.block(x).T, slack), blocks))

    def linear_predictor(self, rows: Partition) -> Floats:
        """X·β̂ and the offset. Centred columns keep the digits that a large mean would cancel."""
        solution = self.solution
        return self._uncentred(rows.times(solution.centred_estimates, solution.centre), rows)

    def linear_predictor_and_errors(self, rows: Partition) -> tuple[Floats, Floats]:
        """The same with its standard errors, in one pass."""
        solution, scale = self.solution, self.dispersion**0.5
        matrix = np.column_stack([solution.centred_estimates, solution.centred_inverse * scale])
        values, variances = rows.per_row(
            matrix, solution.centre, lambda x: (x[0], np.einsum("ij,ij->j", x[1:], x[1:])), 2
        )
        if self.divergent is not None:
            for span in spans(rows.size, solution.width):
                variances[span][self.diverges(rows.block(span).T)] = np.nan
        return self._uncentred(values, rows), np.sqrt(variances)

    def _uncentred(self, values: Floats, rows: Partition) -> Floats:
        centre = self.solution.centre[-1]
        values += centre if rows.offset is None else centre + rows.offset
        return values


def _is_orthogonal(combinations: Floats, null: Floats, slack: Floats | float) -> Flags:
    sizes = np.abs(combinations)
    allowed = _ESTIMABLE * (sizes @ np.abs(null)) + slack
    # For a column of zeros, allow what is left of a difference between equal numbers.
    of_zeros = np.abs(null).sum(axis=0) == 1
    # The cap is for a row with a huge entry elsewhere, which must not hide an indicator's 1.
    allowed += np.outer(np.minimum(1e-13 * sizes.max(axis=1, initial=0), 1e-9), of_zeros)
    return np.asarray(~(np.abs(combinations @ null) > allowed).any(axis=1))


def normal_log_likelihood(rss: float, tally: Tally) -> float:
    size = tally.observations
    misfit = size * (math.log(2 * math.pi * rss / size) + 1) if rss else -math.inf
    return (tally.log_weights - misfit) / 2
