"""What every simulation shares: its random numbers, its batches and its progress bar."""

import sys
import time
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from linmod.arrays import Flags, Floats
from linmod.describe.least_squares import basis
from linmod.errors import LinmodError
from linmod.linalg.solve import Solution
from linmod.model.fit import Fit
from linmod.model.rows import Rows

Seed: TypeAlias = "int | np.random.Generator | None"

MAX_NSIM = 1_000_000
MAX_CELLS = 50_000_000
BATCH_CELLS = 2**18
# A run shows its progress once it has taken this many seconds.
PATIENCE = 1.0


def generator(seed: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise LinmodError(
            f"seed must be a whole number, not negative, or a numpy Generator, not {seed!r}."
        ) from None


def check_nsim(nsim: Any, least: int, cells: int) -> int:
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


def check_residual_df(fit: Fit) -> None:
    if not fit.df_residual:
        raise LinmodError(
            "The fit has no residual degrees of freedom, so it tells nothing of the errors. "
            "Fit fewer terms, or more rows."
        )


def batches(nsim: int, cells: int) -> Iterator[slice]:
    """The samples, so few at a time that their `cells` numbers each take a few megabytes."""
    step, started, bar = max(BATCH_CELLS // max(cells, 1), 1), time.monotonic(), None
    try:
        for start in range(0, nsim, step):
            if bar is None and time.monotonic() - started >= PATIENCE and _is_watched():
                from tqdm import tqdm

                bar = tqdm(total=nsim, initial=start, unit=" samples", leave=False)
            stop = min(start + step, nsim)
            yield slice(start, stop)
            if bar is not None:
                bar.update(stop - start)
    finally:
        if bar is not None:
            bar.close()


def _is_watched() -> bool:
    """Whether this is a terminal or a notebook, and not a log file."""
    return "ipykernel" in sys.modules or bool(getattr(sys.stderr, "isatty", bool)())


def observed(rows: Rows) -> Flags | slice:
    """The rows whose weight is not zero."""
    return slice(None) if rows.weights is None else rows.weights > 0


def orthonormal(rows: Rows, solution: Solution) -> Floats:
    """Qᵀ, for the weighted design's observed rows. Errors e move β̂ by R⁻¹Qᵀe."""
    q = basis(rows, solution)
    if rows.weights is not None:
        q *= np.sqrt(rows.weights)
    return np.ascontiguousarray(q[:, observed(rows)])
