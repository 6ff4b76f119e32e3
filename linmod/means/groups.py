"""A family of contrasts, laid out over each `by` group of a table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain, count, cycle, product
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import to_number
from linmod.errors import LinmodError, some
from linmod.means.basis import Combinations, check_entries, weighted_sums
from linmod.means.families import (
    PAIRWISE,
    Coefficients,
    Compared,
    ContrastFamily,
    ContrastMethod,
    Recipe,
    check_recipes,
)
from linmod.means.reports import EstimateReport, picked

type Interaction = (
    bool | ContrastFamily | Sequence[ContrastMethod] | Mapping[str, ContrastMethod] | None
)

MAX_COMPARISONS = 2_000_000
_FEWER = 'Compare within groups, as in "~ a | b", or pick fewer levels with at=.'


class ContrastGroup(NamedTuple):
    """The contrasts within one `by` group, and their labels under each heading."""

    rows: slice
    coefficients: Coefficients
    labels: list[list[str]]


def simple_contrasts(means: EstimateReport, recipe: Recipe, minus: str) -> list[ContrastGroup]:
    check_recipes([recipe])
    levels, names = _spelt(means.levels, means.compared, len(means.labels))
    groups = [(rows, (tuple(levels[rows]), tuple(names[rows]))) for rows in means.groups()]
    distinct = {key: Compared(*map(list, key)) for _, key in groups}
    advice = _FEWER if recipe.name in PAIRWISE else "Ask for fewer contrasts at a time."
    counts = {key: recipe.count(each) for key, each in distinct.items()}
    _check_count(sum(counts[key] for _, key in groups), advice)
    found = {key: recipe.coefficients(each, minus) for key, each in distinct.items()}
    return [ContrastGroup(rows, found[key], [found[key].names]) for rows, key in groups]


def _spelt(levels: Mapping[str, list[str]], variables: Sequence[str], size: int) -> Compared:
    """Each row's levels, and its name in a contrast, where numbers follow their variable's name."""
    if not variables:
        return Compared(["overall"] * size, ["overall"] * size)
    columns, parts = [levels[name] for name in variables], []
    for name, column in zip(variables, columns, strict=True):
        numeric = not any(np.isnan(to_number(level)) for level in set(column))
        parts.append([name + level for level in column] if numeric else column)
    plain, names = ([" ".join(row) for row in zip(*x, strict=True)] for x in (columns, parts))
    return Compared(plain, [f"({name})" if set(name) & set("+-*/") else name for name in names])


def interaction_recipes(
    variables: list[str], recipe: Recipe, interaction: Interaction
) -> dict[str, Recipe]:
    """The family for each variable, in the order of the result's columns."""
    given = recipe.method if interaction is True else interaction
    if isinstance(given, Mapping) and interaction is not True:
        methods = dict(given)
    else:
        each = list(given) if isinstance(given, list | tuple) else [given]
        methods = dict(zip(variables, cycle(each))) if len(each) <= len(variables) else {}
    if not methods or set(methods) != set(variables):
        raise LinmodError(f"interaction needs one method for each of {some(variables)}.")
    recipes = {name: recipe._replace(method=cast(ContrastMethod, x)) for name, x in methods.items()}
    check_recipes(list(recipes.values()))
    return recipes


def crossed_contrasts(
    means: EstimateReport, recipes: dict[str, Recipe], minus: str
) -> list[ContrastGroup]:
    """Products of each variable's contrasts, of which the first varies fastest."""
    groups, total = [], 0
    for rows in means.groups():
        size, factors, weights = rows.stop - rows.start, [], []
        for name, recipe in recipes.items():
            codes, levels = pd.factorize(np.array(means.levels[name][rows], dtype=object))
            own = _spelt({name: list(levels)}, [name], len(levels))
            _check_count(recipe.count(own), _FEWER)
            factors.append(recipe.coefficients(own, minus))
            weights.append(factors[-1].written(len(levels))[:, codes])
        if math.prod(len(set(means.levels[name][rows])) for name in recipes) != size:
            raise LinmodError(
                f"interaction needs every combination of {some(recipes)}, and one is nested in "
                "another. Compare within its parent with by=."
            )
        _check_count(total := total + math.prod(map(len, weights)), _FEWER)
        check_entries(total, max(size, means.combinations.matrix.shape[1]))
        products = reduce(lambda fast, slow: (slow[:, None] * fast).reshape(-1, size), weights)
        cells = list(product(*(factor.names for factor in reversed(factors))))
        labels = [[cell[-at] for cell in cells] for at in range(1, len(factors) + 1)]
        groups.append(ContrastGroup(rows, Coefficients(labels[0], products), labels))
    return groups


def combined_rows(matrix: Floats, groups: list[ContrastGroup]) -> Combinations:
    """The contrasts' rows of L, from those of the means."""
    sides = [
        np.array(weights) + group.rows.start
        for group in groups
        if isinstance(weights := group.coefficients.weights, tuple)
    ]
    if sides:
        return Combinations(matrix, *np.hstack(sides))
    check_entries(sum(len(group.coefficients.names) for group in groups), matrix.shape[1])
    sums = [
        weighted_sums(coefficients.written(rows.stop - rows.start), matrix[rows])
        for rows, coefficients, _ in groups
    ]
    return Combinations.of(np.vstack(sums))


def contrast_labels(
    means: EstimateReport, headings: list[str], groups: list[ContrastGroup]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    own = {}
    for at, heading in enumerate(headings):
        # The contrasts of an earlier call may now be the groups.
        taken = chain([heading], (f"{heading}{number}" for number in count(1)))
        free = next(name for name in taken if name not in means.by)
        own[free] = list(chain.from_iterable(group.labels[at] for group in groups))
    sources = np.repeat([x.rows.start for x in groups], [len(x.labels[0]) for x in groups])
    labels = pd.DataFrame(own | {name: means.labels[name].array[sources] for name in means.by})
    return labels, own | {name: picked(means.levels[name], sources) for name in means.by}


def check_pairs(sizes: Iterable[int], advice: str = _FEWER) -> None:
    """Refuse families of means that have too many pairs between them."""
    _check_count(sum(math.comb(size, 2) for size in sizes), advice)


def _check_count(count: int, advice: str) -> None:
    if count > MAX_COMPARISONS:
        raise LinmodError(
            f"There would be {count:,} comparisons, and the limit is {MAX_COMPARISONS:,}. {advice}"
        )
