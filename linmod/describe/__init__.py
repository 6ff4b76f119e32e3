"""Summaries of data by formula, and least squares laid open."""

from linmod.describe.association import cor, cov, var
from linmod.describe.groups import Groups, crossed
from linmod.describe.least_squares import Coefficients, hat_matrix, read_coefficients, sse
from linmod.describe.summaries import favstats, iqr, mean, median, quantile, sd
from linmod.describe.variables import FormulaParts
