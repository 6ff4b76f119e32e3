"""What every simulation shares: its limits and batches."""

from collections.abc import Iterator

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.linalg import Solution
from linmod.models import Model
from linmod.progress import tracked
from linmod.rows import Partition

MAX_NSIM = 1_000_000
MAX_CELLS = 50_000_000
BATCH_CELLS = 2**18


def check_nsim(nsim: float, least: int, cells: int) -> int:
    """The number of samples, each of which adds `cells` numbers to the result."""
    number = isinstance(nsim, int | float | np.integer) and not isinstance(nsim, bool)
    if not (number and nsim >= least and nsim % 1 == 0):
        raise LinmodError(f"nsim must be a whole number, {least} or more, not {nsim!r}.")
    most = max(min(MAX_NSIM, MAX_CELLS // max(cells, 1)), least)
    if nsim > most:
        raise LinmodError(
            f"nsim can be at most {most:,} here: the limits are {MAX_NSIM:,} samples, and "
            f"{MAX_CELLS:,} numbers in the result. For more, make several runs with other seeds."
        )
    return int(nsim)


def check_residual_df(model: Model) -> None:
    if not model.estimation.df_residual:
        raise LinmodError(
            "The fit has no residual degrees of freedom, so it tells nothing of the errors. "
            "Fit fewer terms, or more rows."
        )


def batches(nsim: int, cells: int) -> Iterator[slice]:
    """Batches of a few megabytes, where one sample takes `cells` numbers."""
    step = max(BATCH_CELLS // max(cells, 1), 1)
    slices = (slice(at, min(at + step, nsim)) for at in range(0, nsim, step))
    return tracked(slices, nsim, "samples")


def orthonormal(rows: Partition, solution: Solution) -> Floats:
    """Qᵀ, for the weighted design's observed rows. Errors e move β̂ by R⁻¹Qᵀe."""
    q = rows.basis(solution)
    if rows.weights is not None:
        q *= np.sqrt(rows.weights)
    return np.ascontiguousarray(q[:, rows.observed])
