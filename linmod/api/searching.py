"""`regsubsets`, which starts from a formula as `lm` does."""

from collections.abc import Sequence

from linmod.api.fits import LinearModel
from linmod.api.fitting import lm
from linmod.data import Data, RowValues, Variables
from linmod.errors import LinmodError
from linmod.selection import SubsetMethod, Subsets, best_subsets


def regsubsets(
    formula: str | LinearModel,
    data: Data | None = None,
    *,
    nvmax: int = 8,
    method: SubsetMethod = "exhaustive",
    force_in: str | Sequence[str] = (),
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    env: Variables | None = None,
) -> Subsets[LinearModel]:
    """The best subset of the model matrix's columns of each size, as ``regsubsets`` of R's leaps.

    Parameters
    ----------
    formula : str or LinearModel
        The full model. Each column of a factor is a candidate of its own.
    data, subset, weights, env
        With a formula, as in `lm`.
    nvmax : int
        The largest size, not counting the intercept.
    method : {"exhaustive", "forward", "backward"}
        An exhaustive search that would take more than some minutes is refused.
    force_in : str or list of str
        Terms or coefficients that every subset has.

    Returns
    -------
    Subsets
        With ``.table``, ``.which``, ``.best()`` and ``.plot()``.

    Examples
    --------
    >>> found = regsubsets("mpg ~ .", mtcars, nvmax=4)
    >>> found.table.round(2)
        rsq     rss  adjr2     cp    bic
    1  0.75  278.32   0.74  11.63 -37.79
    2  0.83  191.17   0.82   1.22 -46.35
    3  0.85  169.29   0.83   0.10 -46.77
    4  0.86  160.07   0.84   0.79 -45.10
    >>> found.best("bic").formula
    'mpg ~ wt + qsec + am'
    """
    if isinstance(formula, str):
        formula = lm(formula, data, subset=subset, weights=weights, env=env)
    elif any(given is not None for given in (data, subset, weights)):
        raise LinmodError("A fit has its own data, subset and weights. For others, pass a formula.")
    return best_subsets(formula, nvmax, method, force_in)
