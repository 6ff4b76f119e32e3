"""Contrasts of marginal means: all the pairs, or the user's own."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.data import label
from linmod.errors import LinmodError, check_choice, some, warn
from linmod.inference import Covariance, Estimates, independent_rows
from linmod.linalg import spans
from linmod.means.adjust import METHODS, Adjustment, Family, Method
from linmod.means.grid import without_noise
from linmod.means.reports import EstimateReport, Means, check_means, estimate_with_offset
from linmod.models import Estimation
from linmod.report import Column, OnePanel

PAIRWISE = ("pairwise", "revpairwise")
MAX_COMPARISONS = 2_000_000
_FEWER = 'Compare within groups, as in "~ a | b", or pick fewer levels with at=.'


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(EstimateReport, OnePanel):
    """Contrasts of means, with tests, or after `confint` with intervals, in ``.table``."""

    adjustment: Adjustment
    term: str
    shows_intervals: bool = False

    def _columns(self) -> list[Column]:
        return super()._columns() if self.shows_intervals else self.values() + self.tests()

    def _footer(self) -> list[str]:
        notes = super()._footer() if self.shows_intervals else list(self.notes)
        if self.adjustment.applies:
            notes.append(self.adjustment.describe(self.shows_intervals))
        if self.undone and not self.shows_intervals:
            notes.append(f"Tests are performed on the {self.undone.name} scale")
        return notes

    def _confint(self, level: float | None) -> Self:
        return replace(super()._confint(level), shows_intervals=True)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        first = {"term": self.term, "contrast": self.labels.iloc[:, 0], "null.value": 0.0}
        labels = pd.concat([self.labels.iloc[:, 1:], pd.DataFrame(first)], axis=1)
        table = self._tidied(labels, level or (self.level if self.shows_intervals else None))
        return table.rename(columns={"p.value": "adj.p.value"} if self.adjustment.applies else {})

    def p_values(self) -> Floats:
        return self.adjustment.p_values(self.estimates.t, self.estimates.df)

    def _interval(self, level: float) -> tuple[Floats, Floats]:
        return self.adjustment.interval(self.estimates, level)


class _Group(NamedTuple):
    """The contrasts within one `by` group, and rows of L that span them."""

    first_row: int
    names: list[str]
    estimates: Estimates
    span: Floats


def pairs(means: Means, *, adjust: Method = "tukey", reverse: bool = False) -> Contrasts:
    """Compare every two marginal means, as ``pairs`` of R's emmeans.

    Parameters
    ----------
    means : MarginalMeans
        From `emmeans` or `emtrends`. With ``~ a | b``, each level of `b` is its own family.
    adjust : {"tukey", "bonferroni", "holm", "sidak", "scheffe", "none"}
        How the p-values allow for the family. Pairs that are not estimable don't count.
    reverse : bool
        Whether to take each earlier mean from the later.

    Returns
    -------
    Contrasts
        Differences, or ratios for a log response with ``type="response"``. `confint` of
        the result gives simultaneous intervals.

    Examples
    --------
    >>> pairs(emmeans(lm("weight ~ group", plant_growth), "~ group"))
     contrast    estimate    SE df t.ratio p.value
     ctrl - trt1    0.371 0.279 27   1.331  0.3909
     ctrl - trt2   -0.494 0.279 27  -1.772  0.1980
     trt1 - trt2   -0.865 0.279 27  -3.103  0.0120
    <BLANKLINE>
    P value adjustment: tukey method for comparing a family of 3 estimates
    """
    check_choice("adjust", adjust, METHODS)
    ratios = check_means(means).has_ratios
    check_pairs(rows.stop - rows.start for rows in means.groups())
    names, sign = means.row_names(), "/" if ratios else "-"
    groups = []
    for rows in means.groups():
        combinations, own = means.combinations[rows], names[rows]
        if len(combinations) > 1:
            size = len(combinations)
            left, right = np.tril_indices(size, -1) if reverse else np.triu_indices(size, 1)
            labels = [f"{own[i]} {sign} {own[j]}" for i, j in zip(left, right, strict=True)]
            estimates = differences(means.estimation, combinations, means.covariance, left, right)
            basis = _less(combinations[1:], combinations[:1])
            groups.append(_Group(rows.start, labels, estimates, basis))
    if not groups:
        raise LinmodError(
            "There is only one mean to compare. Name a factor before any |, or give a covariate "
            'several values, as in at={"x": [1, 2]}.'
        )
    return _contrasts(means, groups, adjust, ratios)


def check_pairs(sizes: Iterable[int], advice: str = _FEWER) -> None:
    """Refuse families of means that have too many pairs between them."""
    _check_count(sum(math.comb(size, 2) for size in sizes), advice)


def _check_count(count: int, advice: str) -> None:
    if count > MAX_COMPARISONS:
        raise LinmodError(
            f"There would be {count:,} comparisons, and the limit is {MAX_COMPARISONS:,}. {advice}"
        )


def differences(
    estimation: Estimation,
    combinations: Floats,
    covariance: Covariance,
    left: Integers,
    right: Integers,
) -> Estimates:
    """The `left` means less the `right`, from the covariance of the means."""
    # Subtract one mean from all: their common part may be large, or not estimable.
    reference = int(estimation.estimable(combinations[:, :-1]).argmax())
    centred = _less(combinations, combinations[[reference]])
    means = estimate_with_offset(estimation, centred, covariance).value
    matrix = covariance.of(centred[:, :-1])
    total = matrix.diagonal()[left] + matrix.diagonal()[right]
    value, variance = means[left] - means[right], total - 2 * matrix[left, right]
    errors = np.sqrt(np.where(np.isnan(value) | (variance < 0), np.nan, variance))
    # A pair needs its own row of L if its variance cancels, or neither mean is estimable.
    unknown = np.isnan(means)
    doubtful = np.flatnonzero((variance < 1e-4 * total) | (unknown[left] & unknown[right]))
    for span in spans(len(doubtful), combinations.shape[1]):
        rows = doubtful[span]
        own = _less(combinations[left[rows]], combinations[right[rows]])
        value[rows], errors[rows], _ = estimate_with_offset(estimation, own, covariance)
    return Estimates(value, errors, estimation.reference_df)


def contrast(
    means: Means,
    method: Literal["pairwise", "revpairwise"] | Mapping[str, object] | pd.DataFrame,
    *,
    adjust: Method | None = None,
) -> Contrasts:
    """Estimate and test combinations of marginal means, as ``contrast`` of R's emmeans.

    Parameters
    ----------
    means : MarginalMeans
        With ``~ a | b``, the contrasts apply within each level of `b`.
    method : mapping, DataFrame, "pairwise" or "revpairwise"
        Each contrast's name and its coefficients: a list with one for each mean, in the
        table's order, or a mapping from levels, in which those left out get 0.
    adjust : {"bonferroni", "holm", "sidak", "scheffe", "none"}, optional
        The default is "none" for your own coefficients, and "tukey" for pairs.

    Returns
    -------
    Contrasts

    Examples
    --------
    >>> means = emmeans(lm("weight ~ group", plant_growth), "~ group")
    >>> contrast(means, {"treated - control": [-1, 0.5, 0.5]})
     contrast          estimate    SE df t.ratio p.value
     treated - control   0.0615 0.241 27   0.255  0.8009
    """
    check_means(means)
    if isinstance(method, str) and method in PAIRWISE:
        return pairs(means, adjust=adjust or "tukey", reverse=method == "revpairwise")
    check_choice("adjust", adjust, (None, *METHODS))
    if not isinstance(method, Mapping | pd.DataFrame) or not len(method):
        raise LinmodError(
            'Give each contrast a name and coefficients, as in {"b - a": [-1, 1, 0]}, '
            'or ask for "pairwise".'
        )
    _check_count(len(method) * len(means.groups()), "Ask for fewer contrasts at a time.")
    if adjust == "tukey":
        warn('adjust="tukey" suits only a full set of pairs, so "sidak" is used.')
        adjust = "sidak"
    groups, sum_to_zero = [], True
    for rows in means.groups():
        columns = [means.levels[name][rows] for name in means.compared]
        levels = [" ".join(row) for row in zip(*columns, strict=True)] or ["overall"]
        weights = np.array([_coefficients(name, given, levels) for name, given in method.items()])
        own = means.combinations[rows]
        combined = without_noise(weights @ own, np.abs(weights) @ np.abs(own))
        names = [str(name) for name in method]
        estimates = estimate_with_offset(means.estimation, combined, means.covariance)
        groups.append(_Group(rows.start, names, estimates, combined))
        sum_to_zero &= bool((np.abs(weights.sum(axis=1)) <= 1e-8 * np.abs(weights).sum(1)).all())
    return _contrasts(means, groups, adjust or "none", sum_to_zero and means.has_ratios)


def _coefficients(name: object, given: object, levels: list[str]) -> Floats:
    """One contrast's coefficients, in the order of the means."""
    if isinstance(given, pd.Series) and isinstance(given.index, pd.RangeIndex):
        given = given.to_numpy()
    if isinstance(given, pd.Series | Mapping):
        named = {_level_name(level): value for level, value in given.items()}
        if unknown := [level for level in named if level not in levels]:
            raise LinmodError(
                f"The contrast {name!r} uses {some(unknown)}, but the means are {some(levels)}."
            )
        given = [named.get(level, 0) for level in levels]
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if not np.isfinite(values).all() or not values.any():
        raise LinmodError(f"The coefficients of {name!r} must be finite numbers, not all zero.")
    if values.shape != (len(levels),):
        raise LinmodError(
            f"The contrast {name!r} has {values.size} coefficients, and needs one for each of "
            f"the {len(levels)} means: {some(levels)}."
        )
    return values


def _level_name(level: object) -> str:
    """True, 4.0 or ("a", "u"), as the table of means spells it."""
    return " ".join(map(label, level)) if isinstance(level, tuple) else label(level)


def _less(left: Floats, right: Floats) -> Floats:
    return without_noise(left - right, np.abs(left))


def _contrasts(means: Means, groups: list[_Group], adjust: str, ratios: bool) -> Contrasts:
    value, errors = np.concatenate([group.estimates[:2] for group in groups], axis=1)
    estimates = Estimates(value, errors, means.estimates.df)
    testable = ~np.isnan(estimates.t)
    families, start = [], 0
    for group in groups:
        rows = slice(start, start := start + len(group.names))
        rank = len(independent_rows(group.span[:, :-1])) if adjust == "scheffe" else 0
        families.append(Family(rows, int(testable[rows].sum()), rank))
    sources = [group.first_row for group in groups for _ in group.names]
    labels = means.labels[list(means.by)].iloc[sources].reset_index(drop=True)
    names = [name for group in groups for name in group.names]
    labels.insert(0, "contrast", names, allow_duplicates=True)
    notes = list(means.notes)
    if means.undone and not ratios:
        notes.append(f"Note: contrasts are still on the {means.undone.name} scale.")
    return Contrasts(
        labels=labels,
        by=means.by,
        estimates=estimates,
        name="ratio" if ratios else "estimate",
        undone=means.undone if ratios else None,
        level=0.95,
        notes=tuple(notes),
        adjustment=Adjustment(adjust, families),
        term="*".join(means.compared),
    )
