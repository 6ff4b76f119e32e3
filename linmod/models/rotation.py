"""The response rotated by the whole of Q, which only R's `effects` needs."""

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.models.fitted_rows import FittedRows


def orthogonal_effects(rows: FittedRows) -> Floats:
    """Their signs, and those past the rank, come from Householder's reflections of X itself."""
    partition, solution = rows.partition, rows.estimation.solution
    x = partition.block(slice(0, partition.size))[solution.kept]
    y: Floats = solution.estimates @ x + rows.residuals
    if rows.weights is not None:
        roots = np.sqrt(rows.weights)
        x, y = (x * roots)[:, rows.observed], (y * roots)[rows.observed]
    if not solution.rank:
        return y
    lapack = scipy.linalg.lapack
    packed, tau = lapack.dgeqrf(x.T, overwrite_a=True)[:2]
    return np.asarray(lapack.dormqr("L", "T", packed, tau, y[:, None], 64)[0][:, 0])
