"""Marginal means, their contrasts, and Tukey's comparisons."""

from linmod.means.contrasts import Contrasts, contrast, pairs
from linmod.means.grid import Grid, mean_given_offset, reference_grid
from linmod.means.letters import cld
from linmod.means.marginal import MarginalMeans, emmeans, emtrends
from linmod.means.predictors import Predictor, binned_factors, columns_of, predictors_in, read_at
from linmod.means.reports import Means, estimate_with_offset, level_names
from linmod.means.slopes import avg_slopes
from linmod.means.tukey import TukeyHSD, tukey_hsd
