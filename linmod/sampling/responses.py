"""New responses from a fitted model."""

import numpy as np
import pandas as pd

from linmod.models import Fit, linear_model
from linmod.sampling.runs import Seed, batches, check_nsim, check_residual_df, generator


def simulate(fit: Fit, *, nsim: int = 1, seed: Seed = None) -> pd.DataFrame:
    """Responses drawn from the fitted model with normal errors, as R's ``simulate``.

    Parameters
    ----------
    fit : LinearModel
    nsim : int
        How many responses to draw for each row.
    seed : int or numpy Generator, optional
        The same seed gives the same draws. They are numpy's, and not R's.

    Returns
    -------
    DataFrame
        The columns ``sim_1``, ``sim_2``, ..., on the scale of the formula's left side.
        A row of weight w has variance σ̂²/w, and is NaN if w is zero.

    Examples
    --------
    >>> simulate(lm("dist ~ speed", cars), nsim=2, seed=1).head(3).round(1)
       sim_1  sim_2
    0    3.5    3.1
    1   10.8  -14.4
    2   15.0   21.2
    """
    model = linear_model(fit, "simulate")
    rows = model.in_memory()
    nsim, rng = check_nsim(nsim, 1, rows.partition.size), generator(seed)
    check_residual_df(model)
    means, weights = rows.fitted, np.ones(1) if rows.weights is None else rows.weights
    sigmas = np.sqrt(model.estimation.dispersion / np.where(weights > 0, weights, np.nan))
    draws = np.empty((nsim, len(means)))
    for batch in batches(nsim, len(means)):
        rng.standard_normal(out=draws[batch])
        draws[batch] *= sigmas
        draws[batch] += means
    result: pd.DataFrame = rows.labelled(draws, [f"sim_{at + 1}" for at in range(nsim)])
    return result
