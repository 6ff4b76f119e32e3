"""Fitted models: a specification, an estimation and rows, for each kind of model."""

from linmod.models.comparability import check_comparable, holds_same_data
from linmod.models.estimation import Estimation
from linmod.models.fit import (
    AnyFit,
    Fit,
    PerResponse,
    any_model,
    call_section,
    linear_model,
    linear_responses,
    model_of,
    response_position,
    several_responses,
)
from linmod.models.fitted_rows import FittedRows
from linmod.models.leverage import block_leverage, leverages
from linmod.models.linear import Linear, fit_linear
from linmod.models.model import Model, Score, Search
from linmod.models.specification import Specification
