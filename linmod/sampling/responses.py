"""New responses from a fitted model."""

from collections.abc import Callable
from typing import cast

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats, Integers
from linmod.data import Factor
from linmod.distributions import Seed, generator
from linmod.errors import LinmodError, warn
from linmod.models import Fit, FittedRows, Generalized, GeneralizedRows, linear_model, model_of
from linmod.rows import Partition
from linmod.sampling.runs import batches, check_nsim, check_residual_df

# Draws of a shape whose last axis is the model's rows.
type _Sampler = Callable[[tuple[int, int]], Floats]


def simulate(fit: Fit, *, nsim: int = 1, seed: Seed = None) -> pd.DataFrame:
    """Responses drawn from the fitted model, as R's ``simulate``.

    Parameters
    ----------
    fit : fit
        A linear model has normal errors, and a glm draws from its family. A quasi family has no
        distribution, and is refused.
    nsim : int
        How many responses to draw for each row.
    seed : int or numpy Generator, optional
        The same seed gives the same draws. They are numpy's, and not R's.

    Returns
    -------
    DataFrame
        The columns ``sim_1``, ``sim_2``, ..., in the form of the formula's left side: numbers,
        proportions, a factor, or for ``cbind`` a pair of columns under each name.
        A weight divides a row's variance, and a row of weight zero is NaN. As in R, a Poisson or
        factor response takes no account of weights.

    Examples
    --------
    >>> simulate(lm("dist ~ speed", cars), nsim=2, seed=1).head(3).round(1)
       sim_1  sim_2
    0    3.5    3.1
    1   10.8  -14.4
    2   15.0   21.2
    >>> simulate(glm("am ~ wt", mtcars, family="binomial"), seed=1)["sim_1"].head(4).tolist()
    [1.0, 0.0, 1.0, 1.0]
    """
    model, rng = model_of(fit), generator(seed)
    if not isinstance(model, Generalized):
        linear_model(fit, "simulate")
    rows = model.in_memory()
    nsim = check_nsim(nsim, 1, rows.partition.size * rows.partition.responses)
    if model.estimation.reference_df < np.inf:
        check_residual_df(model)
    sample, draws = _sampler(rows, rng), np.empty((nsim, rows.partition.size))
    for batch in batches(nsim, rows.partition.size):
        draws[batch] = sample(draws[batch].shape)
    names = [f"sim_{at + 1}" for at in range(nsim)]
    if isinstance(rows, GeneralizedRows) and rows.family.name == "binomial":
        assert isinstance(model, Generalized)
        return _as_response(rows, draws, names, model.history.response.levels)
    result: pd.DataFrame = rows.labelled(draws, names)
    return result


def _sampler(rows: FittedRows, rng: "np.random.Generator") -> _Sampler:
    means, family, weights = rows.fitted, "gaussian", rows.partition.weights
    if isinstance(rows, GeneralizedRows):
        family = rows.family.name
        # A row of weight zero may have a mean that the family cannot draw from.
        means = np.where(rows.prior_weights > 0, means, 0.5)
    weights = np.ones(1) if weights is None else np.where(weights > 0, weights, np.nan)
    dispersions = rows.estimation.dispersion / weights
    match family:
        case "gaussian":
            return lambda shape: rng.standard_normal(shape) * np.sqrt(dispersions) + means
        case "binomial":
            trials = _trials(rows)
            return lambda shape: rng.binomial(trials, means, shape).astype(float)
        case "poisson":
            if (weights[weights > 0] != 1).any():
                warn("Poisson draws take no account of weights. Give an exposure as an offset.")
            return lambda shape: rng.poisson(means, shape) + 0 * weights
        case "Gamma":
            shapes = _gamma_shape(rows.estimation.deviance, rows.partition) * weights
            return lambda shape: rng.standard_gamma(shapes, shape) * (means / shapes)
        case "inverse.gaussian":
            return lambda shape: rng.wald(means, 1 / dispersions, shape)
    raise LinmodError(
        f"simulate has no meaning for the {family} family, which has a variance but no "
        f'distribution. Use bootstrap(fit), or fit with family="{family.removeprefix("quasi")}".'
    )


def _gamma_shape(deviance: float, rows: Partition) -> float:
    """The maximum-likelihood shape α of a row of weight 1, which R draws with.

    It solves Σw·(log wα − ψ(wα)) = D/2, and 1/2x < log x − ψ(x) < 1/x brackets it.
    """
    weights = np.ones(rows.size) if rows.weights is None else rows.weights[rows.observed]
    least = len(weights) / max(deviance, 1e-300)
    if least * weights.min() > 1e6:  # The bound is then the root, and the difference only noise.
        return least

    def excess(shape: float) -> float:
        shapes = shape * weights
        return float(weights @ (np.log(shapes) - scipy.special.digamma(shapes))) - deviance / 2

    return float(scipy.optimize.brentq(excess, least / 2, 2 * least, xtol=1e-12 * least))


def _is_factor(rows: FittedRows) -> bool:
    value = rows.partition.frame.values[0]
    return isinstance(value, Factor) and value.origin != "logical"


def _trials(rows: FittedRows) -> Integers:
    assert isinstance(rows, GeneralizedRows)
    trials = np.sign(rows.prior_weights) if _is_factor(rows) else rows.prior_weights
    if np.abs(trials - np.rint(trials)).max() > 1e-7:
        raise LinmodError(
            "simulate needs whole numbers of trials, and this fit's weights or counts are not. "
            "Use bootstrap(fit), which resamples the rows."
        )
    return np.rint(trials).astype(np.intp)


def _as_response(
    rows: FittedRows, successes: Floats, names: list[str], levels: tuple[str, ...]
) -> pd.DataFrame:
    """Numbers of successes, in the form that the binomial response had."""
    trials, value = _trials(rows), rows.partition.frame.values[0]
    if rows.partition.responses == 2:
        given = getattr(value, "names", None) or ("", "")
        pair = [x or usual for x, usual in zip(given, ("successes", "failures"), strict=True)]
        both = np.stack([successes, trials - successes], axis=1).reshape(-1, len(trials))
        return cast(pd.DataFrame, rows.labelled(both, pd.MultiIndex.from_product([names, pair])))
    result: pd.DataFrame = rows.labelled(successes / np.where(trials > 0, trials, np.nan), names)
    if not _is_factor(rows):
        return result
    kind, codes = pd.CategoricalDtype(list(levels)), result.fillna(-1).to_numpy(np.int8).T
    columns = [pd.Categorical.from_codes(each, dtype=kind) for each in codes]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), result.index)
