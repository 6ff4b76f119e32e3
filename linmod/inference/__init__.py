"""Estimates, intervals, predictions and tests from a fit."""

from linmod.inference.absorbed import AbsorbedPrediction, fixef, under_covariance
from linmod.inference.absorbed_summaries import AbsorbedGoodness, FixedEffectsSummary
from linmod.inference.aliases import Aliases, alias
from linmod.inference.analysis import Anova, Test, anova
from linmod.inference.anova_tables import AnovaTable, anova_table
from linmod.inference.aov_summaries import AovSummary, aov_summary
from linmod.inference.clusters import Way, read_grouping, read_ways
from linmod.inference.covariance import Covariance, classical
from linmod.inference.covariance_choice import read_covariance, vcov
from linmod.inference.delta import delta_method
from linmod.inference.estimates import (
    Estimates,
    by_response,
    chisq_p_values,
    coefficient_estimates,
    estimate,
    f_test,
    tidy_estimates,
    two_sided,
    upper_f,
)
from linmod.inference.explained import goodness, is_perfect, warn_if_perfect
from linmod.inference.extractors import (
    coef,
    coefficients,
    design_rows,
    deviance,
    df_residual,
    fitted,
    model_frame,
    model_matrix,
    nobs,
    sigma,
)
from linmod.inference.glm_summaries import GlmSummary
from linmod.inference.hypothesis import coeftest, independent_rows, linear_hypothesis
from linmod.inference.intervals import coefficient_limits, confint, percentages
from linmod.inference.likelihood import aic, bic, equivalent_aic, extract_aic, log_lik
from linmod.inference.predicting import predict
from linmod.inference.prediction import Interval, MeanPrediction, Wanted, Weights
from linmod.inference.residual_kinds import resid, residuals
from linmod.inference.summaries import Summary
from linmod.inference.summarising import summary
from linmod.inference.wald_tables import dropping_test
