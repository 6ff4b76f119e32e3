"""Link functions: how a mean depends on its linear predictor."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import check_choice

_TINY = float(np.finfo(float).eps)


class Link(NamedTuple):
    """η = `of`(μ) and μ = `inverse`(η). `slope`(η, μ) is dμ/dη.

    A mean that rounds to the edge of its range is held just inside, so its weight is not zero.
    """

    name: str
    of: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats, Floats], Floats]

    @property
    def is_power(self) -> bool:
        return self.name in ("sqrt", "inverse", "1/mu^2")

    def bend(self, eta: Floats) -> Floats:
        """d²μ/dη², by central differences. A power's η has units, so its step is relative."""
        step = 1e-5 * (np.abs(eta) if self.is_power else 1)
        above, below = (self.slope(x, self.inverse(x)) for x in (eta + step, eta - step))
        return np.asarray((above - below) / (2 * step))

    def limits(self, eta: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """The limits of the mean, from those of η. A power's inverse does not hold across zero."""
        ends = np.array([lower, upper])
        if self.is_power:
            ends = np.where(ends * eta < 0, 0 * eta, ends)
        with np.errstate(all="ignore"):
            first, second = self.inverse(ends)
        return np.minimum(first, second), np.maximum(first, second)

    def __reduce__(self) -> tuple[Callable[[str], Link], tuple[str]]:
        return link_named, (self.name,)


# `clip` with two limits is several times as fast as `maximum` with a number.
def _inside(probability: Floats) -> Floats:
    return probability.clip(_TINY, 1 - _TINY)


def _logistic(eta: Floats) -> Floats:
    odds: Floats = np.exp(eta.clip(-36.0, 36.0))
    return odds / (1.0 + odds)


def _normal_density(eta: Floats, _: Floats) -> Floats:
    density: Floats = np.exp(-0.5 * eta * eta) / math.sqrt(2 * math.pi)
    return np.maximum(density, _TINY)


def _gumbel_density(eta: Floats, _: Floats) -> Floats:
    density: Floats = np.exp(eta - np.exp(np.minimum(eta, 700)))
    return np.maximum(density, _TINY)


IDENTITY = Link("identity", lambda mean: mean, lambda eta: eta, lambda eta, _: np.ones_like(eta))
_LINKS = [
    IDENTITY,
    Link("log", np.log, lambda eta: np.exp(eta).clip(_TINY, np.inf), lambda _, mean: mean),
    Link("logit", lambda p: np.log(p / (1.0 - p)), _logistic, lambda _, p: p * (1.0 - p)),
    Link(
        "probit",
        lambda p: scipy.special.ndtri(p),
        lambda eta: _inside(scipy.special.ndtr(eta)),
        _normal_density,
    ),
    Link(
        "cloglog",
        lambda p: np.log(-np.log1p(-p)),
        lambda eta: _inside(-np.expm1(-np.exp(eta))),
        _gumbel_density,
    ),
    Link(
        "cauchit",
        lambda p: np.sign(p - 0.5) / np.tan(math.pi * np.minimum(p, 1 - p)),
        lambda eta: _inside(np.arctan2(1, -eta) / math.pi),
        lambda eta, _: np.maximum(1 / (math.pi * (1 + eta * eta)), _TINY),
    ),
    Link(
        "sqrt", np.sqrt, lambda eta: np.where(eta >= 0, eta * eta, np.nan), lambda eta, _: 2 * eta
    ),
    Link("inverse", lambda mean: 1 / mean, lambda eta: 1 / eta, lambda _, mean: -mean * mean),
    Link("1/mu^2", lambda mean: mean**-2.0, lambda eta: eta**-0.5, lambda _, mean: -(mean**3) / 2),
]
_BY_NAME = {link.name: link for link in _LINKS}

type LinkName = Literal[
    "identity", "log", "logit", "probit", "cloglog", "cauchit", "sqrt", "inverse", "1/mu^2"
]


def link_named(name: str) -> Link:
    check_choice("link", name, _BY_NAME)
    return _BY_NAME[name]
