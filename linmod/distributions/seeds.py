"""Reading the `seed=` argument."""

import numpy as np

from linmod.errors import LinmodError

type Seed = int | np.random.Generator | None


def generator(seed: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise LinmodError(
            f"seed must be a whole number, not negative, or a numpy Generator, not {seed!r}."
        ) from None
