"""The hat matrix, and the sum of squares that least squares minimises."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.errors import LinmodError, some
from linmod.models import Fit, linear_model, linear_responses

# A hat matrix of this many rows takes 200 MB.
MAX_HAT_ROWS = 5000


def hat_matrix(fit: Fit) -> pd.DataFrame:
    """The matrix H that turns the response into the fitted values: X(XᵀWX)⁻¹XᵀW.

    R has no function for it. Its diagonal is R's ``hatvalues``.

    Returns
    -------
    DataFrame
        A row and a column for each row of the model. It is symmetric unless the fit is weighted.
        With an offset, it acts on the response less the offset.

    Raises
    ------
    LinmodError
        If the model has more than 5,000 rows.

    Examples
    --------
    >>> hat_matrix(lm("y ~ x", {"x": [1, 2, 3], "y": [2, 1, 4]})).round(3)
           0      1      2
    0  0.833  0.333 -0.167
    1  0.333  0.333  0.333
    2 -0.167  0.333  0.833
    """
    model = linear_responses(fit, "hat_matrix")[0]
    size = model.rows.tally.rows
    if size > MAX_HAT_ROWS:
        raise LinmodError(
            f"The hat matrix of {size:,} rows would take {8e-9 * size**2:,.1f} GB, and the limit "
            f"is {MAX_HAT_ROWS:,} rows. hatvalues(fit) gives its diagonal."
        )
    rows = model.rows.in_memory()
    q = rows.basis(model.solution)
    hat = q.T @ (q if rows.weights is None else q * rows.weights)
    return pd.DataFrame(hat, rows.frame.index.view(), rows.frame.index.view(), copy=False)


type Coefficients = ArrayLike | Mapping[str, ArrayLike]


@overload
def sse(fit: Fit, coefficients: pd.DataFrame) -> "pd.Series[float]": ...
@overload
def sse(fit: Fit, coefficients: "Sequence[float] | pd.Series[float]") -> float: ...
@overload
def sse(fit: Fit, coefficients: Coefficients) -> Floats | float: ...
def sse(fit: Fit, coefficients: Coefficients) -> "pd.Series[float] | Floats | float":
    """The sum of squared errors that the model would have with other coefficients.

    In R this is ``sum(w * (y - X %*% b)^2)``, and at the estimates it is ``deviance``.
    Its cost does not depend on the number of rows.

    Parameters
    ----------
    fit : LinearModel
    coefficients : array, Series, frame or mapping
        One vector, or many along the last axis of an array. A Series, the columns of a frame
        and the keys of a mapping are matched by name. A mapping's values are broadcast against
        each other, which makes a grid. NaN for an aliased coefficient counts as 0.

    Returns
    -------
    float, array or Series
        One sum for each vector. A frame gives a Series on its index.

    Examples
    --------
    >>> fit = lm("Minutes ~ Units", computer_repair)
    >>> round(sse(fit, [5, 12]))
    7473
    >>> sse(fit, {"(Intercept)": [[0], [5]], "Units": [14, 15, 16]}).round()
    array([[3053., 1107.,  397.],
           [1553.,  447.,  577.]])
    """
    model = linear_model(fit, "sse")
    solution = model.solution
    vectors = read_coefficients(coefficients, model.design.names)
    vectors = np.where(solution.aliased & np.isnan(vectors), 0, vectors)
    # The triangle R of [X y] has the same cross-products, so |R·(b, −1)| is |Xb − y|.
    r = solution.triangle.about(0.0)
    errors = vectors @ r[:, :-1].T
    errors -= r[:, -1]
    sums = np.einsum("...i,...i->...", errors, errors)
    if isinstance(coefficients, pd.DataFrame):
        return pd.Series(sums, coefficients.index.view())
    return sums if sums.ndim else float(sums)


def read_coefficients(given: Coefficients, names: tuple[str, ...]) -> Floats:
    """The user's coefficients, in the model's order along the last axis."""
    order: slice | list[int] = slice(None)
    if isinstance(given, pd.Series | pd.DataFrame | Mapping):
        keys = list(given.keys())
        if keys not in (list(names), list(range(len(names)))):
            order = _order(keys, names)
    if isinstance(given, Mapping):
        _check_same_labels([each for each in given.values() if isinstance(each, pd.Series)])
    try:
        if isinstance(given, Mapping):
            given = np.stack(np.broadcast_arrays(*given.values()), axis=-1)
        vectors = np.atleast_1d(np.asarray(given, dtype=float))[..., order]
    except (TypeError, ValueError) as error:
        raise LinmodError(f"The coefficients must be an array of numbers: {error}") from None
    if given is None or vectors.shape[-1] != len(names):
        raise LinmodError(
            f"The model has {len(names)} coefficient(s), {some(names)}, "
            f"and each vector given has {0 if given is None else vectors.shape[-1]}."
        )
    return vectors


def _check_same_labels(columns: "list[pd.Series[float]]") -> None:
    if not all(each.index.equals(columns[0].index) for each in columns):
        raise LinmodError(
            "The coefficients are Series with different indexes. To match them by label, pass "
            "pd.DataFrame(coefficients), and by position, arrays."
        )


def _order(keys: Sequence[object], names: tuple[str, ...]) -> list[int]:
    if Counter(keys) != Counter(names) or len(set(names)) < len(names):
        raise LinmodError(
            f"The model's coefficients are {some(names)}, and those given are {some(keys)}. "
            "To match them by position, pass a list or an array."
        )
    return [keys.index(name) for name in names]
