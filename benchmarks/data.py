"""Seeded data for the benchmarks."""

import numpy as np
import pandas as pd


def make(
    rows: int,
    numbers: int,
    levels: int = 0,
    seed: int = 0,
    *,
    correlation: float = 0.0,
    r_squared: float | None = None,
) -> pd.DataFrame:
    """A response `y`, predictors x1, x2, … with unequal means and scales, and a factor `g`.

    Every pair of predictors has the `correlation`. With no `r_squared`, σ is 1.
    """
    random = np.random.default_rng([rows, numbers, levels, seed])
    columns, noise, y = {}, random.normal(size=rows), np.zeros(rows)
    shared = correlation**0.5 * random.normal(size=rows) if correlation else 0
    for at in range(1, numbers + 1):
        x = shared + (1 - correlation) ** 0.5 * random.normal(size=rows)
        y += x * random.normal() * (at % 2)  # Half of the predictors have no effect.
        columns[f"x{at}"] = (x + random.uniform(0, 5)) * 10 ** random.uniform(-1, 2)
    if levels:
        codes = random.permutation(np.arange(rows) % levels)
        y += random.normal(size=levels)[codes]
        columns["g"] = pd.Categorical.from_codes(codes, [f"g{at:04}" for at in range(levels)])
    y += noise * (y.std() * (1 / r_squared - 1) ** 0.5 if r_squared else 1)
    return pd.DataFrame({"y": y, **columns})


def additive(data: pd.DataFrame) -> str:
    return "y ~ " + " + ".join(data.columns[1:])
