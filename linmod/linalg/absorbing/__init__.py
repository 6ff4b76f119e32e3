"""Least squares on the indicators of factors, with no column for a level."""
