"""Pearson's, Spearman's and Kendall's measures of association, on arrays."""

from dataclasses import dataclass

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.describe.groups import Groups
from linmod.errors import warn


@dataclass(frozen=True)
class Measure:
    """A covariance by one of the three methods, or if it `is_scaled`, a correlation."""

    method: str
    is_scaled: bool

    def by_group(self, groups: Groups, x: Floats, y: Floats) -> Floats:
        """The measure of two variables in each group."""
        if self.method != "pearson":
            pairs = (np.array([x[rows], y[rows]]) for rows in groups.members())
            return np.array([self._of_pair(pair) for pair in pairs])
        x, y = groups.deviations(x), groups.deviations(y)
        if not self.is_scaled:
            return groups.mean_products(x, y)
        x, y = _rescaled(x), _rescaled(y)
        scales = np.sqrt(groups.mean_products(x, x)) * np.sqrt(groups.mean_products(y, y))
        return _correlation(groups.mean_products(x, y), scales)

    def matrix(self, variables: Floats, first: slice, second: slice) -> Floats:
        """Each of the `first` variables against each of the `second`. A row is a variable."""
        if variables.shape[1] < 2:
            return np.full((len(variables[first]), len(variables[second])), np.nan)
        moments = _concordances if self.method == "kendall" else self._covariances
        with np.errstate(all="ignore"):
            products, squares = moments(variables, first, second)
        if not self.is_scaled:
            return products
        scales = np.sqrt(squares)
        found = _correlation(products, np.outer(scales[first], scales[second]))
        if not second.start:  # The variables are set against themselves.
            np.fill_diagonal(found, 1)
        return found

    def pairwise(self, variables: Floats, first: slice, second: slice) -> Floats:
        """The same, with each pair on the rows that have both its values."""
        present = ~np.isnan(variables)
        if present.all():
            return self.matrix(variables, first, second)
        places = range(len(variables))
        found: dict[tuple[int, int], float] = {}
        for i in places[first]:
            for j in places[second]:
                if (j, i) in found:
                    found[i, j] = found[j, i]
                else:
                    found[i, j] = self._of_pair(
                        variables[[i, j]].compress(present[i] & present[j], 1)
                    )
        return np.reshape(list(found.values()), (len(places[first]), -1))

    def _of_pair(self, pair: Floats) -> float:
        return float(self.matrix(pair, slice(1), slice(1, None))[0, 0])

    def _covariances(self, variables: Floats, first: slice, second: slice) -> tuple[Floats, Floats]:
        """Those of the pairs, and each variable's own."""
        if self.method == "spearman":
            variables = np.asarray(scipy.stats.rankdata(variables, axis=1), float)
        everyone, df = Groups(variables.shape[1]), variables.shape[1] - 1
        centred = np.empty(variables.shape)
        for at, variable in enumerate(variables):
            deviations = everyone.deviations(variable)
            centred[at] = _rescaled(deviations) if self.is_scaled else deviations
        return centred[first] @ centred[second].T / df, np.einsum("ij,ij->i", centred, centred) / df


def _concordances(variables: Floats, first: slice, second: slice) -> tuple[Floats, Floats]:
    """Kendall's Σ sign(xᵢ − xⱼ)·sign(yᵢ − yⱼ) for the pairs, and for each variable with itself."""
    untied = np.array([_untied_pairs(x) for x in variables])
    scales = np.sqrt(np.outer(untied[first], untied[second]))
    products = scales.copy()
    for i, j in np.argwhere(scales > 0):
        products[i, j] *= scipy.stats.kendalltau(variables[first][i], variables[second][j])[0]
    return products.round(), untied


def _untied_pairs(x: Floats) -> float:
    if np.isnan(x).any():
        return np.nan
    return float(len(x) ** 2 - np.square(np.unique(x, return_counts=True)[1]).sum())


def _correlation(products: Floats, scales: Floats) -> Floats:
    if (scales == 0).any():
        warn("A standard deviation is zero, so the correlation is NaN.")
    with np.errstate(all="ignore"):
        return np.clip(products / scales, -1, 1)


def _rescaled(deviations: Floats) -> Floats:
    """In units where their squares neither overflow nor vanish. A power of two loses nothing."""
    power = np.frexp(np.fmax.reduce(deviations, initial=0))[1]
    return np.ldexp(deviations, -power) if abs(power) > 100 else deviations
