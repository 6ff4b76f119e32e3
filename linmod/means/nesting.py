"""Factors nested in others, whose levels are averaged within each level of their parents."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.data import as_factor, take
from linmod.language import Node
from linmod.means.predictors import GLANCE, Predictor, columns_of
from linmod.models import Model
from linmod.rows import Partition

Levels = tuple[str, ...]


class Nest(NamedTuple):
    """A nested factor's parents, and the levels it has within each combination of theirs."""

    parents: tuple[str, ...]
    within: Mapping[Levels, set[str]]


def find_nests(
    model: Model, factors: Mapping[str, Predictor], terms: Sequence[set[str]]
) -> dict[str, Nest]:
    """As in emmeans, b is nested in a if a is in all its terms, or its level determines a's.

    A covariate with two values counts as a factor here.
    """
    if len(factors) < 2:
        return {}
    order = list(factors)
    pairs = _by_formula(order, terms)
    pairs -= {(parent, child) for child, parent in pairs}
    pairs |= _by_data(model, factors)
    # Where one factor only renames another, either can be the parent.
    pairs -= {(b, a) for a, b in pairs if order.index(a) < order.index(b)}
    for middle in factors:  # A parent's parents count too.
        above = [parent for child, parent in pairs if child == middle]
        pairs |= {(child, top) for child, parent in pairs if parent == middle for top in above}
    nests = {}
    for child in factors:
        if parents := tuple(name for name in factors if name != child and (child, name) in pairs):
            within = defaultdict(set)
            for *outer, level in _observed(model, [factors[name] for name in (*parents, child)]):
                within[tuple(outer)].add(level)
            nests[child] = Nest(parents, dict(within))
    return nests


def _by_formula(factors: list[str], terms: Sequence[set[str]]) -> set[tuple[str, str]]:
    pairs = set()
    for child in factors:
        if own := [term for term in terms if child in term]:
            pairs |= {(child, name) for name in set(factors).intersection(*own) - {child}}
    return pairs


def _by_data(model: Model, factors: Mapping[str, Predictor]) -> set[tuple[str, str]]:
    """The pairs (child, parent) in which the child's level determines the parent's."""
    possible = [(a, b) for a, b in permutations(factors, 2) if factors[a].size >= factors[b].size]
    nodes = {name: each.node for name, each in factors.items()}
    found = model.rows.collect(partial(_not_ruled_out, nodes=nodes, pairs=possible))
    return {
        (child, parent)
        for child, parent in set(possible).intersection(*found)
        if len(_observed(model, [factors[child], factors[parent]])) == factors[child].size
    }


def _not_ruled_out(
    rows: Partition, nodes: Mapping[str, Node], pairs: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    columns = zip(nodes, columns_of(rows, nodes.values()), strict=True)
    codes = {name: as_factor(take(value, slice(GLANCE))).codes for name, value in columns}

    def determines(child: str, parent: str) -> bool:
        lookup = np.zeros(int(codes[child].max(initial=0)) + 2, dtype=np.intp)
        lookup[codes[child]] = codes[parent]
        return bool((lookup[codes[child]] == codes[parent]).all())

    return [pair for pair in pairs if determines(*pair)]


def _observed(model: Model, factors: Sequence[Predictor]) -> set[Levels]:
    """The combinations of some factors' levels that the model's rows have."""
    parts = model.rows.collect(partial(_combinations, nodes=[each.node for each in factors]))
    return set().union(*parts)


def _combinations(rows: Partition, nodes: list[Node]) -> set[Levels]:
    factors = [as_factor(value) for value in columns_of(rows, nodes)]
    distinct = pd.DataFrame({at: each.codes for at, each in enumerate(factors)}).drop_duplicates()
    return {
        tuple(each.levels[code] for each, code in zip(factors, codes, strict=True))
        for codes in distinct.to_numpy().tolist()
        if min(codes) >= 0
    }
