"""The covariance of the coefficients: classical, robust, clustered or the user's own."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import caller_scope
from linmod.errors import LinmodError, check_choice, warn
from linmod.inference.clusters import Clusters
from linmod.inference.sandwich import clustered_meat, robust_meat
from linmod.models import Estimation, Fit, Generalized, Model, Multivariate, any_model, model_of

VcovType: TypeAlias = Literal["const", "HC0", "HC1", "HC2", "HC3"]
VcovOption: TypeAlias = VcovType | pd.DataFrame | Floats | Callable[[Any], ArrayLike] | None


class Covariance(NamedTuple):
    """The matrix `root @ middle @ root.T`, where no middle means the identity.

    `root` has a row for every coefficient, of zeros if it is aliased. A variance found through
    the root keeps the digits that multiplying by the whole matrix would cancel.
    """

    root: Floats
    middle: Floats | None = None

    def standard_errors(self, projected: Floats) -> Floats:
        """The standard error of each L·β̂, from `(L @ root).T`."""
        other = projected if self.middle is None else self.middle @ projected
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(np.einsum("ij,ij->j", projected, other)))

    def of(self, combinations: Floats | None = None) -> Floats:
        """The covariance matrix of L·β̂, or of β̂."""
        root = self.root if combinations is None else combinations @ self.root
        if self.middle is None:
            return root @ root.T
        matrix = root @ self.middle @ root.T
        return np.asarray((matrix + matrix.T) / 2)


def classical(estimation: Estimation) -> Covariance:
    return Covariance(estimation.unscaled_root() * estimation.dispersion**0.5)


def read_covariance(fit: Fit, vcov: VcovOption) -> Covariance:
    """Read a `vcov=` argument: None, the name of a type, a matrix, or a function of the fit."""
    model = model_of(fit)
    if vcov is None or isinstance(vcov, str):
        check_choice("vcov", vcov, (None, *get_args(VcovType)))
        if vcov is None or vcov == "const":
            return classical(model.estimation)
        return Covariance(model.estimation.unscaled_root(), robust_meat(model, vcov))
    matrix = _own_matrix(model, vcov(fit) if callable(vcov) else vcov)
    return Covariance(np.eye(len(model.design.names))[:, model.estimation.kept], matrix)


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


def _is_indefinite(meat: Floats, variance: float) -> bool:
    """Whether an eigenvalue is negative beyond rounding.

    In the coordinates of Q the columns' units are gone, and the classical meat is σ²I.
    """
    if not meat.size or not np.isfinite(meat).all():
        return False
    values = np.linalg.eigvalsh(meat)
    return bool(values[0] < -1e-10 * max(values[-1], variance))


def _positive_part(matrix: Floats) -> Floats:
    """The matrix with its negative eigenvalues set to zero."""
    # With the large variances first, the QR algorithm keeps the digits of the small ones.
    order = np.argsort(-np.abs(matrix.diagonal()))
    values, vectors = scipy.linalg.eigh(matrix[np.ix_(order, order)], driver="ev")
    root = vectors[np.argsort(order)] * np.sqrt(np.maximum(values, 0))
    return np.asarray(root @ root.T)


def vcov(fit: Fit, *, type: VcovType | None = None, cluster: Clusters = None) -> pd.DataFrame:
    """The covariance matrix of the coefficients, as R's ``vcov``, ``vcovHC`` and ``vcovCL``.

    Parameters
    ----------
    fit : LinearModel
    type : {"const", "HC0", "HC1", "HC2", "HC3"}, optional
        The default is the classical σ̂²(XᵀX)⁻¹, or with clusters "HC1" ("HC0" for a glm).
    cluster : str or array, optional
        What groups the rows: a column's name, ``"firm + year"`` for two ways, an array or a frame.
        It takes "HC0" or "HC1". Two ways can give a matrix with negative eigenvalues, which
        are set to zero with a warning, as by ``vcovCL(fix = TRUE)``.

    Returns
    -------
    DataFrame
        NaN in the rows and columns of aliased coefficients.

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
    estimation = model.estimation
    if cluster is None:
        check_choice("type", type, (None, *get_args(VcovType)))
        matrix = read_covariance(fit, type).of()
    else:
        check_choice("With clusters, type", type, (None, "HC0", "HC1"))
        default = "HC0" if isinstance(model, Generalized) else "HC1"
        meat = clustered_meat(model, cluster, type or default, caller_scope())
        matrix = Covariance(estimation.unscaled_root(), meat).of()
        if _is_indefinite(meat, estimation.dispersion):
            kept = np.ix_(estimation.kept, estimation.kept)
            matrix[kept] = _positive_part(matrix[kept])
            warn(
                "The clustered covariance was not positive semi-definite, so its negative "
                "eigenvalues were set to zero. This is common if one way has few clusters, or is "
                "a factor of the model: consider clustering by the other alone."
            )
    matrix[~estimation.has_error] = matrix[:, ~estimation.has_error] = np.nan
    return pd.DataFrame(matrix, model.design.index, model.design.index, copy=False)
