"""Distributions that scipy lacks, or computes too slowly. Arrays only."""

from linmod.distributions.multivariate_t import LargestT, largest_t
from linmod.distributions.quadratic_forms import probability_negative
from linmod.distributions.seeds import Seed, generator
from linmod.distributions.student import t_critical, t_upper_tail
from linmod.distributions.studentized_range import range_quantile, range_upper_tail
