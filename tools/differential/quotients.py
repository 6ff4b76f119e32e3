"""Statistics that divide by a residual sum of squares, or take its logarithm.

Where that sum is zero but for rounding, they may be anything, so R's range does not bound them.
Nothing else is let off in a perfect fit: its estimates and intervals must agree with R's, and its
standard errors and residuals must be as near zero as R's.
"""

import numpy as np

from tools.differential.answers import Facts, Flags, Floats, Table

# Residuals this small, next to the terms that cancel to give them, are only rounding.
PERFECT = 1e-14
_HUGE = 1e6
_VERBS = (
    "rstandard",
    "rstudent",
    "cooks_distance",
    "dffits",
    "dfbetas",
    "covratio",
    "rstandard pearson",
)
_TESTS = ("t value", "F value", "F", "statistic")
P_VALUES = ("Pr(>|t|)", "Pr(>F)", "Pr(>Chi)", "p.value")
LIKELIHOODS = ("logLik", "AIC", "BIC")
_COLUMNS = (*_TESTS, *P_VALUES, *LIKELIHOODS, ".cooksd", ".std.resid")
# These divide by the variation of the response, which may be zero too.
_SHARES = ("r.squared", "adj.r.squared")
# The rows of the lists that checks.py and answers.py put together.
_LIKELIHOOD_ROWS, _SUMMARY_F, _SUMMARY_SHARES = [0, 1, 2, 4], [6], [1, 2]
_SUMMARY_AIC = [3]


def is_perfect(facts: Facts) -> bool:
    """With no residual degrees of freedom the residuals are exactly zero, so all must agree.

    A glm only approaches them, so its deviance is not.
    """
    if facts and facts["saturated"][0]:
        return True
    df = facts["df"][0] if facts else 0
    # R's long sums drift, and leave more in the residuals.
    return bool(df > 0 and facts["exactness"][0] < PERFECT * max(df / 1000, 1) ** 0.5)


def over_zero(verb: str, key: str, got: Table, runs: Floats, facts: Facts) -> Flags:
    """The cells whose value in `got` is as good as any, given R's `runs`."""
    unstable = _has_no_digit(runs)
    # A quotient that is itself zero but for rounding has no digit either, yet R's range bounds it.
    tiny = (np.abs(runs) < 1 / _HUGE).all(axis=0)
    # But the influence of a separated row is 0/0, of which R's runs may show only the low side.
    is_influence = verb in (*_VERBS, "influence_measures") and bool(facts["separated"][0])
    vanishing = (unstable & (~tiny | is_influence)) | is_perfect(facts)
    if verb in ("influence_measures", "dfbetas"):  # A row's cells share the σ without that row.
        vanishing |= (unstable & (np.abs(runs) > _HUGE).any(axis=0)).any(axis=1, keepdims=True)
    exact = np.zeros(got.values.shape, dtype=bool)
    if "RSS" in got.columns:  # Each row is a model of its own, and may be perfect.
        at = got.columns.index("RSS")
        # Over many rows R's rounding adds up in one direction, so its range does not show it.
        sums = np.vstack([runs[:, :, at], got.values[:, at]])
        exact[:, at] = (sums < 1e-24 * runs[0, :, at].max()).all(axis=0)
        vanishing |= unstable[:, [at]] | exact[:, [at]]
    # A perfect fit explains all the variation, unless there is none.
    constant = (unstable & ~tiny) | (is_perfect(facts) & (runs < 1 - 1e-6).any(axis=0))
    return (_scaled(verb, key, got) & vanishing) | (shares(key, got) & constant) | exact


def is_too_small(got: Table, runs: Floats) -> bool:
    """An effect that is not zero, over an error that is, must still be huge."""
    huge = np.isin(got.columns, _TESTS) & (np.abs(runs) > _HUGE**2).all(axis=0)
    return bool((huge & (np.abs(got.values) < _HUGE)).any())


def _scaled(verb: str, key: str, table: Table) -> Flags:
    cells = np.full(table.values.shape, verb in _VERBS) | np.isin(table.columns, _COLUMNS)
    if verb == "influence_measures":
        cells[:] = np.array(table.columns) != "hat"
    if verb == "likelihood":
        cells[_LIKELIHOOD_ROWS] = True
    if key == "deviances":
        cells[_SUMMARY_AIC] = True
    if key == "measures":
        cells[_SUMMARY_F] = True
    return cells


def shares(key: str, table: Table) -> Flags:
    cells = np.zeros(table.values.shape, dtype=bool) | np.isin(table.columns, _SHARES)
    if key == "measures":
        cells[_SUMMARY_SHARES] = True
    return cells


def _has_no_digit(runs: Floats) -> Flags:
    finite = np.isfinite(runs)
    known = np.where(finite, runs, np.nan)
    reach = np.fmax.reduce(known) - np.fmin.reduce(known)
    sometimes_undefined = finite.any(axis=0) & ~finite.all(axis=0)
    return (reach > 0.5 * np.fmax.reduce(np.abs(known))) | sometimes_undefined
