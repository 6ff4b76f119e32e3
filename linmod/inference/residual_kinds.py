"""Residuals, of each of R's kinds."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Literal, get_args

import pandas as pd

from linmod.arrays import Floats
from linmod.errors import matched
from linmod.inference.prediction import TermPrediction, Wanted
from linmod.models import (
    Fit,
    FittedRows,
    Generalized,
    PerResponse,
    any_model,
    model_of,
    unabsorbed_model,
)

ResidualType = Literal["response", "working", "deviance", "pearson", "partial"]

_KINDS: dict[str, Callable[[FittedRows], Floats]] = {
    "response": attrgetter("response_residuals"),
    "working": attrgetter("residuals"),
    "deviance": attrgetter("weighted_residuals"),
    "pearson": attrgetter("pearson_residuals"),
}


def residuals(fit: Fit, *, type: ResidualType | None = None) -> PerResponse:
    """The residuals, as R's ``residuals``. ``resid`` is another name for it, and the method.

    Parameters
    ----------
    fit : fit
    type : {"response", "working", "deviance", "pearson", "partial"}, optional
        The default is "response", the response less the fitted values, or for a glm "deviance".
        For a linear model, "deviance" and "pearson" multiply those by the roots of the weights.
        "partial" adds each term's contribution to the working residuals.

    Returns
    -------
    Series or DataFrame
        On the data's index. "partial" gives a column for each term, and several responses
        a column each.

    Examples
    --------
    >>> residuals(lm("dist ~ speed", cars)).head(3).round(3).tolist()
    [3.849, 11.849, -5.948]
    """
    model = any_model(fit)
    default = "deviance" if isinstance(model, Generalized) else "response"
    kind = matched("type", type or default, get_args(ResidualType))
    if kind != "partial":
        return model.per_row(_KINDS[kind])
    terms = TermPrediction(
        unabsorbed_model(fit, 'residuals(type="partial")'), Wanted.of("none", 0.95, False, None)
    )
    return model_of(fit).map(partial(_partial, terms))


resid = residuals


def _partial(terms: TermPrediction, rows: FittedRows) -> pd.DataFrame:
    table = terms.on_own_rows(rows)
    table.iloc[:] += rows.labelled(rows.residuals).to_numpy()[:, None]
    return table
