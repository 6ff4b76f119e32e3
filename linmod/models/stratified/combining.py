"""One set of coefficients from all the strata, for marginal means.

Each effect is estimated in the lowest stratum that has information on it, so incomplete blocks
give the intra-block estimates. A stratum's orthogonal effects are independent and share its
variance. Just enough of them are taken to determine the coefficients, which makes every estimate
a sum of independent parts, one from each stratum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linmod.arrays import Floats
from linmod.formula import Design, recoding
from linmod.linalg import Solution, Triangle, norms, reveal_rank, solve, upper
from linmod.models.stratified.strata import NOISE, Stratum


@dataclass(frozen=True, eq=False)
class Combined:
    """β̂ is `root` times independent effects. The variance of each is its row of `shares` times
    the strata's mean squares."""

    solution: Solution
    root: Floats
    shares: Floats
    mean_squares: Floats
    dfs: Floats

    def variances_and_df(self, loadings: Floats) -> tuple[Floats, Floats]:
        """Of each row of L·root, by Satterthwaite's rule. NaN if a stratum lacks an error."""
        squares = loadings**2
        squares[squares <= 1e-18 * squares.sum(axis=1, keepdims=True)] = 0
        weights = squares @ self.shares
        with np.errstate(all="ignore"):
            parts = np.where(weights != 0, weights * self.mean_squares, 0)
            variances = parts.sum(axis=1)
            variances[variances < 0] = np.nan
            df = 1 / np.where(parts != 0, (parts / variances[:, None]) ** 2 / self.dfs, 0).sum(1)
        # Rounding lets estimates of one kind share their df, and so one critical value.
        return variances, np.where(variances > 0, df.round(9), np.nan)

    def covariance(self, loadings: Floats) -> Floats:
        """Of rows of L·root that all have a variance."""
        return np.asarray(loadings * (self.shares @ np.nan_to_num(self.mean_squares)) @ loadings.T)


def combine_strata(
    design: Design, strata: Sequence[Stratum], centre: Floats, weights: Floats, tol: float
) -> Combined:
    """`centre` has the means of `[X y]`, and `weights` give the variance of the grand mean."""
    effects, sources = _chosen_effects(design, strata, tol)
    size = 1 + sum(len(each.kept) + each.df_residual for each in strata)
    first = np.zeros(len(centre))
    first[0] = size**0.5
    effects = np.vstack([first, effects])
    triangle = Triangle(upper(effects.T.copy()), np.append(0, centre[1:]))
    solution = solve(triangle, tol, len(effects))
    # The effects' columns times R⁻¹ are the Q of their decomposition.
    root = solution.with_aliased(solution.inverse) @ (effects[:, :-1] @ solution.centred_inverse).T
    return Combined(
        solution,
        root,
        np.vstack([weights, np.eye(len(strata))[sources]]),
        np.array([each.mean_square for each in strata]),
        np.array([each.df_residual for each in strata], float),
    )


def _chosen_effects(
    design: Design, strata: Sequence[Stratum], tol: float
) -> tuple[Floats, list[int]]:
    """Rows of Qᵀ`[X y]` that each tell something new, and the stratum of each."""
    width = len(design.names)
    # Under sum-to-zero coding an interaction's columns have no share in its margins' strata.
    change = recoding(design, design.sum_coded())
    change = np.eye(width) if change is None else change
    triangles = [each.r for each in strata]
    lengths = norms(np.vstack(triangles)[:, :-1]) @ np.abs(change)
    change = change / np.where(lengths > 0, lengths, 1)
    known = np.zeros((width, 0))  # An orthonormal basis for the functions estimated so far.
    effects, sources = [np.zeros((0, width + 1))], list[int]()
    for at in reversed(range(len(strata))):
        coded = triangles[at][:, :-1] @ change
        coded[:, norms(coded) < 10 * NOISE] = 0
        # With the columns already estimated first, the last effects are adjusted for them.
        order = np.argsort((known**2).sum(axis=1) < 1 - 1e-9, kind="stable")
        kept = _independent(coded[:, order], tol, len(strata[at].kept))
        q = np.linalg.qr(coded[:, order[kept]])[0][:, ::-1]
        candidates = np.hstack([known, coded.T @ q])
        kept = _independent(candidates, tol, width)
        new = [column - known.shape[1] for column in kept if column >= known.shape[1]]
        known = np.linalg.qr(candidates[:, kept])[0]
        effects.append(q[:, new].T @ triangles[at])
        sources += [at] * len(new)
    return np.vstack(effects), sources


def _independent(columns: Floats, tol: float, most: int) -> list[int]:
    """The columns that are no combination of those before them."""
    r = upper(np.vstack([columns.T, np.zeros(len(columns))]))
    return list(reveal_rank(r, tol, most)[0].tolist())
