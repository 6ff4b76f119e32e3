"""The one reader of `vcov=`, `cluster=`, `df=` and `lag=`, and the verb `vcov`."""

from collections.abc import Callable
from numbers import Real
from typing import Self, get_args

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import caller_scope
from linmod.errors import LinmodError, check_choice
from linmod.inference.autocorrelation import newey_west
from linmod.inference.bias_reduction import bias_reduced
from linmod.inference.clusters import read_ways
from linmod.inference.covariance import Covariance, classical
from linmod.inference.sandwich import clustered, heteroskedastic
from linmod.models import (
    Clusters,
    CovarianceOptions,
    Fit,
    Model,
    Multivariate,
    VcovOption,
    VcovType,
    any_model,
    model_of,
)

_TYPES = (None, *get_args(VcovType))
_NEEDS_LEVERAGE = ("HC2", "HC3", "HC4", "CR2")


def read_covariance(
    fit: Fit,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> Covariance:
    """The covariance that a verb's options ask for, or else the model's default."""
    model = model_of(fit)
    options = CovarianceOptions(vcov, cluster, df, lag).over(model.default_covariance)
    if not options.is_given:
        return classical(model.estimation)
    vcov, cluster, df, lag = options
    if df is not None and (isinstance(df, bool) or not (isinstance(df, Real) and df > 0)):
        raise LinmodError(f'df must be a positive number, or float("inf") for z tests, not {df!r}.')
    if lag is not None and not (isinstance(vcov, str) and vcov == "HAC"):
        raise LinmodError('lag= goes with the covariance "HAC". Ask for that, or leave lag= out.')
    if vcov is None or isinstance(vcov, str):
        found = _named(model, vcov, cluster, lag)
    elif cluster is None:
        found = _supplied(model, vcov(fit) if callable(vcov) else vcov)
    else:
        raise LinmodError("A matrix for vcov= is used as it is. Give either it or cluster=.")
    return found if df is None else found._replace(df=df, satterthwaite=None)


def _named(model: Model, kind: str | None, cluster: Clusters, lag: int | None) -> Covariance:
    check_choice("vcov", kind, _TYPES)
    if kind in _NEEDS_LEVERAGE and not model.has_leverages:
        raise LinmodError(f'{kind} needs leverages, which a {model.kind} lacks. Use "HC1".')
    if cluster is not None:
        check_choice("With clusters, the type", kind, (None, "HC0", "HC1", "CR2"))
        model, ways = read_ways(model, cluster, caller_scope())
        if kind == "CR2":
            return bias_reduced(model, ways)
        return clustered(model, ways, kind or model.clustered_type)
    if kind == "CR2":
        raise LinmodError('CR2 needs cluster=. For independent rows, use "HC2".')
    if kind is None or kind == "const":
        return classical(model.estimation)
    return newey_west(model, lag) if kind == "HAC" else heteroskedastic(model, kind)


class _CarriedDf(float):
    """A number to pandas, which copies, compares and saves `attrs`. It brings CR2's rule along."""

    satterthwaite: Callable[[Floats], Floats]
    names: tuple[str, ...]

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _carried_df(covariance: Covariance, names: tuple[str, ...]) -> float | None:
    if covariance.df is None or covariance.satterthwaite is None:
        return covariance.df
    carried = _CarriedDf(covariance.df)
    carried.satterthwaite, carried.names = covariance.satterthwaite, names
    return carried


def _supplied(model: Model, given: object) -> Covariance:
    names, attributes = model.design.names, given.attrs if isinstance(given, pd.DataFrame) else {}
    df, matrix = attributes.get("df"), _own_matrix(model, given)
    # `vcov` shows these as NaN, which would spread to every other variance.
    vanished = model.design.index[model.estimation.kept].isin(attributes.get("zero_variance", ()))
    matrix[vanished] = matrix[:, vanished] = 0
    return Covariance(
        np.eye(len(names))[:, model.estimation.kept],
        matrix,
        str(attributes.get("covariance", "as supplied")),
        float(df) if isinstance(df, Real) else None,
        df.satterthwaite if isinstance(df, _CarriedDf) and df.names == names else None,
        0.0 if vanished.any() else None,
    )


def _own_matrix(model: Model, given: object) -> Floats:
    """The user's matrix on the coefficients that are not aliased."""
    kept, names = model.estimation.kept, model.design.index
    if isinstance(given, pd.DataFrame) and not (
        given.index.equals(names) and given.columns.equals(names)
    ):
        if not (names[kept].isin(given.index).all() and names[kept].isin(given.columns).all()):
            raise LinmodError("The rows and columns of vcov must be named as the coefficients are.")
        given = given if not names.is_unique else given.loc[names[kept], names[kept]]
    matrix = np.asarray(given)
    if matrix.shape == (len(names), len(names)):
        matrix = matrix[np.ix_(kept, kept)]
    if matrix.shape != (len(kept), len(kept)) or matrix.dtype.kind not in "fiu":
        raise LinmodError(
            f'vcov must be a name such as "HC3", or a {len(names)} × {len(names)} numeric matrix.'
        )
    return matrix.astype(np.float64)


def vcov(
    fit: Fit,
    *,
    type: VcovType | None = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> pd.DataFrame:
    """The covariance matrix of the coefficients, as R's ``vcov`` and those of sandwich.

    Every verb that uses a covariance takes these options too, with `type` under the name
    ``vcov=``. That may also be a matrix, or a function of the fit that returns one.

    Parameters
    ----------
    fit : fit
    type : {"const", "HC0", "HC1", "HC2", "HC3", "HC4", "HAC", "CR2"}, optional
        The default is the classical σ̂²(XᵀX)⁻¹, or with clusters "HC1" ("HC0" for a glm).
        "HC0" to "HC4" are ``vcovHC``'s. "HAC" is ``NeweyWest(prewhite = FALSE)``, for rows in
        time order. "CR2" is estimatr's, with Satterthwaite's degrees of freedom.
    cluster : str or array, optional
        What groups the rows, as in ``vcovCL``: a column's name, ``"state:year"`` for each
        combination, ``"firm + year"`` for two ways, an array or a frame. It takes "HC0", "HC1" or
        "CR2". Two ways can give negative eigenvalues, which are set to zero with a warning.
    df : float, optional
        The degrees of freedom of tests and intervals. With clusters the default is one less than
        their number, in the way that has fewest.
    lag : int, optional
        For "HAC", the greatest lag. The default is Newey and West's (1994) choice.

    Returns
    -------
    DataFrame
        NaN in the rows and columns of aliased coefficients. Its ``.attrs`` hold its description
        and degrees of freedom, which a verb uses if it is passed on as ``vcov=``.

    Examples
    --------
    >>> fit = lm("dist ~ speed", cars)
    >>> vcov(fit).round(3)
                 (Intercept)  speed
    (Intercept)       45.677 -2.659
    speed             -2.659  0.173
    >>> vcov(fit, type="HC3").round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    several = any_model(fit)
    if isinstance(several, Multivariate) and type in (None, "const") and cluster is None:
        return several.covariance()
    model = model_of(fit)
    check_choice("type", type, _TYPES)
    covariance, has_error = read_covariance(fit, type, cluster, df, lag), model.estimation.has_error
    matrix, vanished = covariance.of(), covariance.vanished()
    unknown = vanished | ~has_error
    matrix[unknown] = matrix[:, unknown] = np.nan
    frame = pd.DataFrame(matrix, model.design.index, model.design.index, copy=False)
    if vanished.any():
        frame.attrs["zero_variance"] = model.design.index[vanished].tolist()
    if covariance.df is not None:
        frame.attrs["df"] = _carried_df(covariance, model.design.names)
    return covariance.noted(frame)
