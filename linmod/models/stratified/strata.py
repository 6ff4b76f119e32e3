"""Least squares in each stratum, by sweeping out the means of each kind of unit in turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import Solution, norms, reveal_rank, upper
from linmod.models.stratified.units import Unit
from linmod.rows import Partition

# What is left of a column in a stratum is rounding error if it is under this share of the whole.
NOISE = 1e-11


@dataclass(frozen=True, eq=False)
class Stratum:
    """The fit of the treatments within one stratum. Without `Error()` there is one, unnamed."""

    name: str
    # The triangle of the stratum's share of `[X y]`, and the columns that are not aliased in it.
    r: Floats
    kept: Integers
    effects: Floats
    rss: float
    df_residual: int

    @classmethod
    def of(cls, solution: Solution, df_residual: int) -> Stratum:
        """The one stratum of a linear model."""
        r = solution.triangle.about(0.0)
        return cls("", r, solution.kept, solution.effects, solution.rss, df_residual)

    @property
    def mean_square(self) -> float:
        return self.rss / self.df_residual if self.df_residual else math.nan


def fit_strata(rows: Partition, units: Sequence[Unit], tol: float) -> tuple[Floats, list[Stratum]]:
    """The means of the columns of `[X y]`, and each stratum's fit. No unit gets a column."""
    block = rows.block(slice(0, rows.size), y=True)
    centre = block.mean(axis=1)
    block -= centre[:, None]
    block -= block.mean(axis=1, keepdims=True)  # The first mean's rounding error.
    triangles = []
    for unit in units[:-1]:
        means = unit.groups.means(block)
        block -= means.take(unit.groups.codes, axis=1)
        triangles.append(upper(means * np.sqrt(unit.groups.sizes)))
    triangles.append(upper(block))
    lengths = np.array([norms(r) for r in triangles])
    # A large mean leaves its own rounding error in a column, however little the column varies.
    least = NOISE * norms(lengths) + 4e-16 * np.abs(centre) * rows.size**0.5
    strata = []
    for unit, r, length in zip(units, triangles, lengths, strict=True):
        r[:, length <= least] = 0
        present = np.flatnonzero(length[:-1] > least[:-1])
        kept, _, effects, rss = reveal_rank(upper(r.T[[*present, -1]]), tol, unit.df)
        strata.append(Stratum(unit.name, r, present[kept], effects, rss, unit.df - len(kept)))
    return centre, strata
