"""A covariance of the coefficients, with its degrees of freedom and its name."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.models import Estimation
from linmod.report import format_number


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
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(np.einsum("ij,ij->j", projected, other)))

    def of(self, combinations: Floats | None = None) -> Floats:
        """The covariance matrix of L·β̂, or of β̂."""
        root = self.root if combinations is None else combinations @ self.root
        if self.middle is None:
            return root @ root.T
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
        if not (np.isfinite(middle).all() and r.diagonal().all()) or self._is_singular(middle):
            return math.nan
        whitened = np.linalg.solve(r.T, departures)
        return float(whitened @ np.linalg.solve(middle, whitened))

    def _is_singular(self, part: Floats) -> bool:
        sizes = np.sqrt(np.abs(part.diagonal()))
        return not sizes.all() or np.linalg.eigvalsh(part / np.outer(sizes, sizes))[0] < 1e-12


def classical(estimation: Estimation) -> Covariance:
    return Covariance(estimation)
