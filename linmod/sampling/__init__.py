"""Simulation and resampling."""

from linmod.sampling.distribution import SamplingDistribution, sampling_distribution
from linmod.sampling.resampling import Bootstrap, bootstrap
from linmod.sampling.responses import simulate
from linmod.sampling.runs import batches, check_nsim, orthonormal
