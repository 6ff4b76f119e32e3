"""Generalized linear models: weighted least squares, iterated."""
