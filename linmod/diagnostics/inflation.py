"""Variance inflation factors, from the triangle."""

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import LinmodError, some, warn
from linmod.labels import labels
from linmod.linalg import upper
from linmod.models import Fit, unabsorbed_model


def vif(fit: Fit) -> pd.DataFrame:
    """Generalised variance inflation factors, as ``vif`` of R's car.

    Parameters
    ----------
    fit : LinearModel
        With two or more terms, and no aliased coefficient. Interactions bring a warning.

    Returns
    -------
    DataFrame
        A row for each term. With one ``Df``, ``GVIF`` is the usual 1 / (1 − R²).
        ``GVIF^(1/(2*Df))`` compares terms of different sizes, as inflation of a standard error.

    Examples
    --------
    >>> vif(lm("mpg ~ wt + hp + factor(cyl)", mtcars)).round(3)
                  GVIF  Df  GVIF^(1/(2*Df))
    wt           2.581   1            1.607
    hp           3.496   1            1.870
    factor(cyl)  5.106   2            1.503
    """
    model = unabsorbed_model(fit, "vif")
    solution, terms = model.estimation.solution, model.design.term_columns
    if solution.rank < solution.width:
        raise LinmodError(
            f"The fit has aliased coefficients ({some(model.design.index[solution.aliased])}), "
            "whose inflation is infinite. Drop the redundant terms."
        )
    if model.estimation.divergent is not None:
        raise LinmodError("Under separation some variances are infinite. Drop the terms at fault.")
    if len(terms) < 2:
        raise LinmodError("vif needs a model with at least two terms.")
    if not model.terms.intercept:
        warn("The model has no intercept, so its variance inflation factors may not be sensible.")
    if any(len(term) > 1 for term in model.terms.terms):
        warn(
            "The model has interactions, which inflate the factors of their own variables by an "
            "amount that depends on the coding. To judge collinearity, use vif on the model "
            'without them, or centre the covariates and give the factors "contr.sum".'
        )
    # GVIF is the determinant of a term's block of (XᵀX)⁻¹, times that of its block of centred XᵀX.
    centred = solution.r[int(model.terms.intercept) :].T
    logs = np.array([_log_gram(solution.inverse[at]) + _log_gram(centred[at]) for at in terms])
    df = np.array([len(columns) for columns in terms])
    columns = {"GVIF": np.exp(logs), "Df": df, "GVIF^(1/(2*Df))": np.exp(logs / (2 * df))}
    return pd.DataFrame(columns, labels(model.terms.labels))


def _log_gram(rows: Floats) -> float:
    """log det(rows·rowsᵀ). The rows are overwritten."""
    return float(2 * np.log(np.abs(upper(rows).diagonal())).sum())
