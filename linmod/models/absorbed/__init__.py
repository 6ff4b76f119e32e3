"""The linear model with absorbed fixed effects."""
