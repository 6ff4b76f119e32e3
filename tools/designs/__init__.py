"""Compares `aov`, its means and their contrasts with live R, on generated experiments."""
