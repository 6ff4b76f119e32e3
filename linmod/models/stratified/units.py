"""The strata that an experiment's units make, and their degrees of freedom.

Each term of `Error()` groups the rows, and has a variance of its own. If the groupings are
orthogonal and each has groups of one size, the strata are the eigenspaces of the rows' covariance
whatever those variances are (Nelder's orthogonal block structure). Only then is each F test exact.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, kind
from linmod.errors import DataError, FormulaError
from linmod.formula import Frame, Terms
from linmod.models.stratified.groupings import Classification
from linmod.models.stratified.imbalance import Factors, not_crossed, unequal_sizes


@dataclass(frozen=True, eq=False)
class Unit:
    """One term of `Error()`, or the rows themselves, and the dimension of its stratum."""

    name: str
    groups: Classification
    df: int


def read_units(terms: Terms, frame: Frame) -> list[Unit]:
    """The strata that have any degrees of freedom, in R's order."""
    labelling = _unit_factors(terms, frame)
    treatments = {
        frame.terms.variables[at].text: frame.kept(value)
        for at in frame.terms.predictors
        if isinstance(value := frame.values[at], Factor)
    }
    factors = Factors(labelling, treatments, frame)
    names = {
        label: [terms.variables[at].text for at in term]
        for label, term in zip(terms.labels, terms.terms, strict=True)
    }
    groupings = {label: factors.grouping(each) for label, each in names.items()}
    for label in sorted(names, key=lambda label: -len(groupings[label])):
        if not groupings[label].is_uniform and not _is_fixed(groupings[label], factors):
            raise unequal_sizes(names[label], factors)
    for first, second in combinations(names, 2):
        if groupings[first].common(groupings[second]) is None:
            raise not_crossed(names[first], names[second], factors)
    named = [*groupings.items(), ("Within", Classification.by(np.arange(frame.size)))]
    return [unit for unit in _with_df(named, factors) if unit.df]


def _unit_factors(terms: Terms, frame: Frame) -> dict[str, Factor]:
    values = {node.text: frame.values[at] for at, node in enumerate(frame.terms.variables)}
    factors = {}
    for name in (terms.variables[at].text for at in terms.predictors):
        if not isinstance(value := values[name], Factor):
            raise DataError(
                f"{name} in Error() must be a factor, and it gives {kind(value)}: as a numeric "
                f"variable it would make a stratum of one slope. Write factor({name}) wherever "
                f"the formula has {name}."
            )
        factors[name] = frame.kept(value)
    return factors


def _is_fixed(groups: Classification, factors: Factors) -> bool:
    """Whether the treatments fit a mean for each group, so that no error is estimated from them."""
    terms = (term for term in factors.frame.terms.sets if term <= factors.treatments.keys())
    return any(factors.grouping(sorted(term)).refines(groups) for term in terms)


def _with_df(named: list[tuple[str, Classification]], factors: Factors) -> list[Unit]:
    """Each grouping's own dimensions go to the first term that spans them."""
    dfs = [0] * len(named)
    closed = _closure([factors.grouping([]), *(groups for _, groups in named)])
    own: list[int] = []
    for groups in closed:
        coarser = (df for df, other in zip(own, closed, strict=False) if groups.refines(other))
        own.append(len(groups) - sum(coarser))
        if len(groups) == 1 or not own[-1]:
            continue
        first, *later = [at for at, (_, term) in enumerate(named) if term.refines(groups)]
        dfs[first] += own[-1]
        # Dimensions that also vary with a term which the rest of the stratum does not.
        others = [named[at][0] for at in later if not named[at][1].refines(named[first][1])]
        if others and not _is_fixed(groups, factors):
            raise FormulaError(
                f"The stratum {named[first][0]} would pool two errors, since it shares larger "
                f"units with {others[0]}. Name the larger units first in Error(), as in "
                "Error(block/plot) or Error(block/(a + b))."
            )
    return [Unit(name, groups, df) for (name, groups), df in zip(named, dfs, strict=True)]


def _closure(groupings: list[Classification]) -> list[Classification]:
    """Orthogonal groupings and all that they have in common, each once, the coarsest first."""
    closed: list[Classification] = []
    while groupings:
        new = groupings.pop()
        if not any(len(old) == len(new) and old.refines(new) for old in closed):
            shared = (new.common(old) for old in closed)
            groupings += [x for x in shared if x is not None and x is not new and x not in closed]
            closed.append(new)
    return sorted(closed, key=len)


def grand_mean_weights(units: list[Unit]) -> Floats:
    """The weights of the strata's mean squares in n times the variance of the grand mean.

    A stratum's expected mean square has a share from each kind of unit within its own, and the
    grand mean has a share from every kind.
    """
    within = [[other.groups.refines(unit.groups) for unit in units] for other in units]
    return np.linalg.solve(np.array(within, float), np.ones(len(units))).round().astype(float)
