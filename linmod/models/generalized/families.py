"""The error distributions of a generalized linear model, after McCullagh and Nelder (1989)."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import scipy

from linmod.arrays import Flags, Floats
from linmod.errors import LinmodError, check_choice
from linmod.language import Call, Constant, Name, Node
from linmod.models.estimation import normal_log_likelihood
from linmod.models.links import Link, link_named
from linmod.rows import Tally

type FamilyName = Literal[
    "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial", "quasipoisson"
]


class Outcome(NamedTuple):
    """The response as a number, with its prior weights.

    A binomial response is a proportion, whose weight is the number of its `trials` times any
    weight that was given.
    """

    y: Floats
    weights: Floats | None
    trials: Floats | None = None

    def within(self, rows: slice | Flags) -> Outcome:
        y, weights, trials = self
        return Outcome(
            y[rows],
            None if weights is None else weights[rows],
            None if trials is None else trials[rows],
        )

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> float:
        return float(np.add.reduce(self.weighted(values)))


class Totals(NamedTuple):
    """The sums that turn a deviance into a log-likelihood."""

    tally: Tally
    weight: float
    constant: float


@dataclass(frozen=True)
class GlmFamily(ABC):
    """A variance function with its deviance. A quasi family has no likelihood."""

    name: str
    link: Link

    canonical: ClassVar[str]
    # Means lie strictly between these. A count may also lie on them.
    limits: ClassVar[tuple[float, float]] = (0, math.inf)
    counts: ClassVar[bool] = False

    @property
    def is_quasi(self) -> bool:
        return self.name.startswith("quasi")

    @cached_property
    def known_dispersion(self) -> bool:
        return self.counts and not self.is_quasi

    @cached_property
    def is_linear(self) -> bool:
        return (self.name, self.link.name) == ("gaussian", "identity")

    @cached_property
    def is_canonical(self) -> bool:
        return self.link.name == self.canonical

    @cached_property
    def has_edge(self) -> bool:
        """False for counts with a link that gives a valid mean at every η."""
        links = ("logit", "probit", "cloglog", "cauchit") if self.limits[1] == 1 else ("log",)
        return not (self.counts and self.link.name in links)

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def unit_deviance(self, y: Floats, mean: Floats) -> Floats: ...

    def deviance(self, outcome: Outcome, mean: Floats) -> float:
        return outcome.total(self.unit_deviance(outcome.y, mean))

    def start(self, outcome: Outcome) -> Floats:
        """The means that the first iteration works from."""
        return outcome.y

    def constant(self, outcome: Outcome) -> float:
        """What the log-likelihood needs of the response, besides the deviance."""
        return outcome.total(np.log(outcome.y))

    def log_likelihood(self, deviance: float, totals: Totals) -> float:
        """As in R, a dispersion is taken here to be the mean deviance."""
        return totals.constant - deviance / 2

    def allows(self, mean: Floats) -> bool:
        if not self.has_edge:
            return True  # An overflow shows in the deviance.
        low, high = self.limits
        return not mean.size or bool(low < mean.min() and mean.max() < high)

    def working(self, outcome: Outcome, eta: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """The working residuals and the working weights."""
        slope = self.link.slope(eta, mean)
        cancels = self.counts and self.is_canonical
        weights = slope if cancels else slope * slope / self.variance(mean)
        return (outcome.y - mean) / slope, outcome.weighted(weights)


class Gaussian(GlmFamily):
    canonical, limits = "identity", (-math.inf, math.inf)

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return np.square(y - mean)

    def constant(self, outcome: Outcome) -> float:
        return 0.0

    def log_likelihood(self, deviance: float, totals: Totals) -> float:
        return normal_log_likelihood(deviance, totals.tally)


class Binomial(GlmFamily):
    canonical, limits, counts = "logit", (0, 1), True

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        failures = 1.0 - y
        if not y.dot(failures):  # In every row, one of the two terms is zero.
            return -2.0 * np.log(np.abs(mean - failures))
        return 2 * (_times_log_ratio(y, mean) + _times_log_ratio(failures, 1 - mean))

    def start(self, outcome: Outcome) -> Floats:
        size = 1.0 if outcome.weights is None else outcome.weights
        size = size if outcome.trials is None else outcome.trials
        return (size * outcome.y + 0.5) / (size + 1)

    def constant(self, outcome: Outcome) -> float:
        y, weights, trials = outcome
        if weights is None or not y.dot(1.0 - y):
            return 0.0
        size, special = weights if trials is None else trials, scipy.special
        ways = -np.log1p(size) - special.betaln(size * y + 1, size * (1 - y) + 1)
        return outcome.total(ways / size - special.entr(y) - special.entr(1 - y))


class Poisson(GlmFamily):
    canonical, counts = "log", True

    def variance(self, mean: Floats) -> Floats:
        return mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        shares = _times_log_ratio(y, mean)
        shares -= y - mean
        shares *= 2.0
        return shares

    def start(self, outcome: Outcome) -> Floats:
        return outcome.y + 0.1

    def constant(self, outcome: Outcome) -> float:
        y, special = outcome.y, scipy.special
        return -outcome.total(special.entr(y) + y + special.gammaln(y + 1.0))


class GammaFamily(GlmFamily):
    canonical = "inverse"

    def variance(self, mean: Floats) -> Floats:
        return mean * mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * ((y - mean) / mean - np.log(y / mean))

    def log_likelihood(self, deviance: float, totals: Totals) -> float:
        if deviance <= 0:
            return math.inf
        shape = totals.weight / deviance
        each = shape * math.log(shape) - math.lgamma(shape) - shape - 0.5
        return totals.weight * each - totals.constant


class InverseGaussian(GlmFamily):
    canonical = "1/mu^2"

    def variance(self, mean: Floats) -> Floats:
        return mean * mean * mean

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        # A wild mean overflows here, so its step is halved before its weight can overflow too.
        return np.square(y - mean) / (y * mean * mean)

    def log_likelihood(self, deviance: float, totals: Totals) -> float:
        if deviance <= 0:
            return math.inf
        each = math.log(2 * math.pi * deviance / totals.weight) + 1
        return -(totals.weight * each + 3 * totals.constant) / 2


def _times_log_ratio(y: Floats, mean: Floats) -> Floats:
    """y·log(y/μ), which is zero where y is."""
    ratios = y / mean
    np.log(np.fmax(ratios, 1e-300, out=ratios), out=ratios)
    ratios *= y
    return ratios


_FAMILIES: dict[str, type[GlmFamily]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "poisson": Poisson,
    "Gamma": GammaFamily,
    "inverse.gaussian": InverseGaussian,
    "quasibinomial": Binomial,
    "quasipoisson": Poisson,
}

_AS_CALL = re.compile(r"([\w.]+)\((?:.*=)?(.*)\)")


def family_named(name: str, link: str | None) -> GlmFamily:
    """A family with a link, which by default is its canonical one."""
    if isinstance(name, str) and "(" in name and (found := _AS_CALL.fullmatch(name)):
        inner = found[2].strip("'\" ")
        advice = f'family="{found[1]}"' + (f', link="{inner}"' if inner else "")
        raise LinmodError(f"The family and the link are separate arguments: write {advice}.")
    check_choice("family", name, _FAMILIES)
    return _family(name, link_named(_FAMILIES[name].canonical if link is None else link))


@cache
def _family(name: str, link: Link) -> GlmFamily:
    return _FAMILIES[name](name, link)


def family_call(family: GlmFamily, link: str | None) -> Node:
    """The family as R's call would have it."""
    return Name(family.name) if link is None else Call(family.name, [("link", Constant(link))])
