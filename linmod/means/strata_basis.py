"""The basis of a fit with error strata, where each estimate has degrees of freedom of its own."""

from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.inference import Estimates
from linmod.linalg import spans
from linmod.means.basis import Basis, Combinations
from linmod.models import Combined, Estimation


class StrataBasis(NamedTuple):
    """It serves as a `Basis` does. With no `df` from the user, they are Satterthwaite's."""

    estimation: Estimation
    combined: Combined
    df: float | None
    df_method: str = ""

    def estimate(self, combinations: Combinations) -> Estimates:
        loadings, coefficients = self._loadings(combinations), self.estimation.coefficients(0)
        found = np.empty((3, len(combinations.left)))
        for span in spans(len(combinations.left), len(coefficients)):
            rows = combinations.take(span).written()
            found[0, span] = rows[:, :-1] @ coefficients + rows[:, -1]
            found[1:, span] = self.combined.variances_and_df(loadings.take(span).written())
            found[:, span][:, ~self.estimation.estimable(rows[:, :-1])] = np.nan
        return Estimates(found[0], np.sqrt(found[1]), found[2] if self.df is None else self.df)

    def correlation(self, combinations: Combinations) -> Floats:
        matrix = self.combined.covariance(self._loadings(combinations).written())
        errors = np.sqrt(matrix.diagonal())
        return np.asarray(matrix / np.outer(errors, errors))

    def _loadings(self, combinations: Combinations) -> Combinations:
        """The same estimates as combinations of the strata's independent effects."""
        return combinations._replace(matrix=combinations.matrix[:, :-1] @ self.combined.root)


type AnyBasis = Basis | StrataBasis
