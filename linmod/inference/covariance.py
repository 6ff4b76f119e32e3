"""A covariance of the coefficients, with its degrees of freedom and its name."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats
from linmod.errors import warn
from linmod.models import Estimation
from linmod.report import format_number

_VANISHED = (
    "A clustered variance is zero but for rounding, so its standard error and tests are NaN. "
    "The model fits each cluster's mean exactly, as when the clusters are a factor of the model, "
    "which leaves no variation between clusters. Cluster by smaller units, or not at all."
)


class Covariance(NamedTuple):
    """The matrix `root @ middle @ root.T`, where no middle means the identity.

    `root` has a row for every coefficient, of zeros if it is aliased. A variance found through
    the root keeps the digits that multiplying by the whole matrix would cancel.
    """

    # The root, or the estimation whose classical one it is: many verbs never need that in full.
    source: Floats | Estimation
    middle: Floats | None = None
    description: str = "classical"
    # Those of the clusters, or the user's. None leaves the model's, or the verb's own.
    df: float | None = None
    # The degrees of freedom of each L·β̂, where they differ. `df` then serves joint tests.
    satterthwaite: Callable[[Floats], Floats] | None = None
    # A clustered `middle` is known only to this much, so a variance below it is none at all.
    rounding: float | None = None

    @property
    def root(self) -> Floats:
        source = self.source
        if isinstance(source, Estimation):
            return np.asarray(source.unscaled_root() * source.dispersion**0.5)
        return source

    @property
    def is_classical(self) -> bool:
        return self.middle is None

    @property
    def note(self) -> str:
        """The line by which a report says what it used. The usual covariance needs none."""
        if self.df is None:
            return "" if self.is_classical else f"Covariance: {self.description}"
        df = "Satterthwaite's" if self.satterthwaite else format_number(self.df)
        return f"Covariance: {self.description}, on {df} degrees of freedom"

    def noted(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A plain frame has no footer, so it says what it used in `.attrs`."""
        if not self.is_classical:
            frame.attrs["covariance"] = self.description
        return frame

    def df_or(self, default: float) -> float:
        return default if self.df is None else self.df

    def df_of(self, combinations: Floats, default: float) -> float | Floats:
        """The degrees of freedom of each L·β̂."""
        return self.satterthwaite(combinations) if self.satterthwaite else self.df_or(default)

    def joint_df(self, combinations: Floats, default: float) -> float:
        """The denominator's in the F test of L·β. With one row, that is the t test."""
        if len(combinations) == 1:
            return float(np.ravel(self.df_of(combinations, default))[0])
        return self.df_or(default)

    def standard_errors(self, projected: Floats) -> Floats:
        """The standard error of each L·β̂, from `(L @ root).T`."""
        other = projected if self.middle is None else self.middle @ projected
        variances = np.einsum("ij,ij->j", projected, other)
        if self.rounding is not None:
            lengths = np.einsum("ij,ij->j", projected, projected)
            if (vanished := (lengths > 0) & (variances <= self.rounding * lengths)).any():
                warn(_VANISHED)
                variances[vanished] = np.nan
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(variances))

    def vanished(self) -> Flags:
        """The coefficients whose clustered variance is zero but for rounding."""
        if self.rounding is None or not np.isfinite(self.rounding):
            return np.zeros(len(self.root), dtype=bool)
        return np.isnan(self.standard_errors(self.root.T))

    def of(self, combinations: Floats | None = None) -> Floats:
        """The covariance matrix of L·β̂, or of β̂."""
        root = self.root if combinations is None else combinations @ self.root
        if self.middle is None:
            plain: Floats = root @ root.T
            return plain
        matrix = root @ self.middle @ root.T
        return np.asarray((matrix + matrix.T) / 2)

    def wald(self, departures: Floats, combinations: Floats) -> float:
        """dᵀ(L·V·Lᵀ)⁻¹d, by way of the root of V so that no digits are lost in squaring it.

        It is NaN if L·V·Lᵀ is singular or undefined.
        """
        projected = combinations @ self.root
        if not (len(projected) and np.isfinite(projected).all()):
            return math.nan
        basis, r = np.linalg.qr(projected.T)
        middle = np.eye(len(r)) if self.middle is None else basis.T @ self.middle @ basis
        if not (np.isfinite(middle).all() and r.diagonal().all()):
            return math.nan
        if self.rounding is not None and middle.diagonal().max() <= self.rounding:
            warn(_VANISHED)
        if self._is_singular(middle):
            return math.nan
        whitened = np.linalg.solve(r.T, departures)
        return float(whitened @ np.linalg.solve(middle, whitened))

    def _is_singular(self, part: Floats) -> bool:
        if self.rounding is not None and np.linalg.eigvalsh(part)[0] <= self.rounding:
            return True
        sizes = np.sqrt(np.abs(part.diagonal()))
        return not sizes.all() or np.linalg.eigvalsh(part / np.outer(sizes, sizes))[0] < 1e-12


def classical(estimation: Estimation) -> Covariance:
    return Covariance(estimation)


def rounding_of(meat: Floats, estimation: Estimation) -> float:
    """How far from zero rounding can take a clustered variance, in the coordinates of Q.

    It comes from the meat's own products, from what is left of the scores when a fit has
    converged, and from the last digits of the fitted values.
    """
    solution, unit = estimation.solution, 16 * float(np.finfo(float).eps)
    effects = solution.r @ estimation.coefficients(aliased=0)[solution.kept]
    return float(unit * (abs(meat.trace()) + estimation.deviance + unit * (effects @ effects)))
