"""Marginal means, their contrasts, and Tukey's comparisons."""

from linmod.means.adjust import Method
from linmod.means.basis import estimate_with_offset
from linmod.means.contrasts import Contrasts, contrast, pairs
from linmod.means.grid import Grid, mean_given_offset, reference_grid
from linmod.means.letters import Letters, cld
from linmod.means.marginal import emmeans, emtrends
from linmod.means.predictors import Predictor, binned_factors, columns_of, predictors_in, read_at
from linmod.means.printing import level_names
from linmod.means.slopes import avg_slopes
from linmod.means.tables import MarginalMeans, Means, regrid
from linmod.means.tukey import TukeyHSD, tukey_hsd
