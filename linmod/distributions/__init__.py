"""Distributions that scipy lacks, or computes too slowly. Arrays only."""

from linmod.distributions.quadratic_forms import probability_negative
from linmod.distributions.studentized_range import range_quantile, range_upper_tail
