"""The analysis of variance of a designed experiment, with or without error strata."""
