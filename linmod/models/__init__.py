"""Fitted models: a specification, an estimation and rows, for each kind of model."""

from linmod.models.absorbed.effects import Effects
from linmod.models.absorbed.fit import AbsorbedFit, effects_line, level_counts
from linmod.models.absorbed.model import Absorbed, absorbed_means, fit_absorbed
from linmod.models.candidates import Candidates
from linmod.models.comparability import check_comparable, check_same_response, holds_same_data
from linmod.models.covariance_options import Clusters, CovarianceOptions, VcovOption, VcovType
from linmod.models.estimation import Estimation, Likelihood
from linmod.models.fit import (
    Fit,
    PerResponse,
    any_model,
    call_section,
    held_model,
    linear_model,
    linear_responses,
    model_for_means,
    model_of,
    named_fits,
    no_meaning,
    omitted_note,
    refuse_absorbed,
    response_position,
    several_responses,
    unabsorbed_model,
)
from linmod.models.fitted_rows import FittedRows
from linmod.models.generalized.families import FamilyName, Totals, family_call, family_named
from linmod.models.generalized.fit import GeneralizedFit
from linmod.models.generalized.fitting import read_start, separation_note
from linmod.models.generalized.model import (
    GLM_TOL,
    Generalized,
    GeneralizedRows,
    History,
    fit_generalized,
)
from linmod.models.generalized.outcomes import Response, Survey
from linmod.models.generalized.profile import profile_limits
from linmod.models.generalized.scoring import Control, read_control
from linmod.models.hints import HintsAtNames, no_such_function
from linmod.models.leverage import block_leverage, leverages
from linmod.models.linear import (
    Linear,
    ResidualDigest,
    check_numeric_response,
    check_rows,
    fit_linear,
)
from linmod.models.links import IDENTITY, Link, LinkName, link_named
from linmod.models.model import Model, Multivariate, Score, Search
from linmod.models.responses import by_responses
from linmod.models.specification import Specification
from linmod.models.stratified.combining import Combined
from linmod.models.stratified.error_term import (
    has_error_term,
    updated_with_strata,
    without_error_term,
)
from linmod.models.stratified.fit import AovFit, StratifiedFit, only_stratum, stratum_squares
from linmod.models.stratified.groupings import Classification
from linmod.models.stratified.model import Stratified
from linmod.models.stratified.strata import Stratum
from linmod.models.term_squares import Squares, sequential_squares
