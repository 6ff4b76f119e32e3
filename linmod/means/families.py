"""The coefficients and labels of each family of contrasts, as in R's emmeans."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from numbers import Real
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Flags, Floats, Integers
from linmod.data import label
from linmod.errors import LinmodError, check_choice, check_number, some
from linmod.means.adjust import Method
from linmod.means.basis import check_entries

ContrastFamily = Literal[
    "pairwise", "revpairwise", "tukey", "trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett",
    "poly", "opoly", "consec", "mean_chg", "helmert", "eff", "del.eff", "identity",
]  # fmt: skip
type ContrastMethod = ContrastFamily | Mapping[str, object] | pd.DataFrame
type Picked = str | float | Sequence[str | float] | None

CONTRAST_FAMILIES = get_args(ContrastFamily)
PAIRWISE = ("pairwise", "revpairwise", "tukey")
_CONTROLS = ("trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett")
_ADJUSTMENTS: dict[str, Method] = {
    **dict.fromkeys(PAIRWISE, "tukey"),
    **dict.fromkeys(_CONTROLS, "dunnett"),
    **dict.fromkeys(("consec", "mean_chg"), "mvt"),
    **dict.fromkeys(("eff", "del.eff"), "fdr"),
}
_DIRECTED = (*PAIRWISE, *_CONTROLS, "consec", "mean_chg")
_DEGREES = ("linear", "quadratic", "cubic", "quartic")


class Compared(NamedTuple):
    """The means of one group: their levels as the table spells them, and as a contrast does."""

    levels: list[str]
    names: list[str]


class Coefficients(NamedTuple):
    """Named contrasts: a row of `weights` each, or for all the pairs, the two means' places."""

    names: list[str]
    weights: Floats | tuple[Integers, Integers]

    def written(self, size: int) -> Floats:
        if isinstance(self.weights, np.ndarray):
            return self.weights
        check_entries(len(self.names), size)
        return np.asarray(np.eye(size)[self.weights[0]] - np.eye(size)[self.weights[1]])

    @property
    def sum_to_zero(self) -> bool:
        if not isinstance(self.weights, np.ndarray):
            return True
        return bool((abs(self.weights.sum(axis=1)) <= 1e-8 * abs(self.weights).sum(axis=1)).all())


class Recipe(NamedTuple):
    """A family, or the user's own coefficients, with the options that shape it."""

    method: ContrastMethod
    ref: Picked = None
    reverse: bool = False
    exclude: Picked = None
    include: Picked = None
    max_degree: int | None = None
    scores: Sequence[float] | None = None

    @property
    def name(self) -> str:
        return self.method if isinstance(self.method, str) else "custom"

    @property
    def adjustment(self) -> Method:
        return _ADJUSTMENTS.get(self.name, "none")

    def count(self, means: Compared) -> int:
        """At most how many contrasts there will be."""
        if not isinstance(self.method, str):
            return len(list(self.method))
        size = len(self._used(means))
        return math.comb(size, 2) if self.name in PAIRWISE else size

    def coefficients(self, means: Compared, minus: str) -> Coefficients:
        """`minus` stands between the two sides of a comparison: "-", or "/" for a ratio."""
        if not isinstance(self.method, str):
            rows = [_own(name, given, means.levels) for name, given in self.method.items()]
            return Coefficients([str(name) for name in self.method], np.array(rows))
        used, names = self._used(means), means.names
        if len(used) < 2 - (self.name == "identity"):
            return Coefficients([], np.zeros((0, len(names))))
        if self.name in PAIRWISE:
            is_reversed = self.reverse != (self.name == "revpairwise")
            sides = np.tril_indices(len(used), -1) if is_reversed else np.triu_indices(len(used), 1)
            left, right = used[sides[0]], used[sides[1]]
            firsts = np.array([f"{name} {minus} " for name in names], dtype=object)
            labels = firsts[left] + np.array(names, dtype=object)[right]
            return Coefficients(labels.tolist(), (left, right))
        check_entries(len(used), len(names))
        own = [names[at] for at in used]
        if self.name in _CONTROLS:
            found = _against(own, self._controls(means, used), minus, self.reverse)
        elif self.name in ("poly", "opoly"):
            found = self._polynomials(len(used))
        else:
            found = _in_order(self.name, own, minus, self.reverse)
        weights = np.zeros((len(found[0]), len(names)))
        weights[:, used] = -found[1] if self.reverse and self.name in _DIRECTED else found[1]
        return Coefficients(found[0], weights)

    def _used(self, means: Compared) -> Integers:
        every = np.arange(len(means.names))
        if self.include is not None:
            return np.unique(_places("include", self.include, means))
        if self.exclude is not None:
            return np.setdiff1d(every, _places("exclude", self.exclude, means))
        return every

    def _controls(self, means: Compared, used: Integers) -> Flags:
        if self.ref is None:
            return np.asarray(used == used[-1 if self.name == "trt.vs.ctrlk" else 0])
        places = _places("ref", self.ref, means)
        if not len(places) or not np.isin(places, used).all():
            raise LinmodError("ref must name one or more of the levels that are not excluded.")
        return np.isin(used, places)

    def _polynomials(self, size: int) -> tuple[list[str], Floats]:
        most = 6 if self.max_degree is None else self.max_degree
        check_number("max_degree", most, 1)
        degrees = range(1, min(int(most), size - 1) + 1)
        scores = (
            np.arange(size)
            if self.scores is None or self.name == "poly"
            else np.asarray(self.scores)
        )
        is_numeric = scores.dtype.kind in "iuf" and np.isfinite(scores).all()
        if not is_numeric or scores.shape != (size,) or len(np.unique(scores)) < size:
            raise LinmodError(f"scores must be {size} different numbers, one for each mean.")
        exact = _orthogonal([float(x) for x in scores], len(degrees))
        if self.name == "poly":
            weights = np.array([_whole(row) for row in exact], dtype=float)
        else:
            weights = np.array([row / abs(row).max() for row in exact], dtype=float)
            weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        return [_DEGREES[d - 1] if d <= 4 else f"degree {d}" for d in degrees], weights


def check_recipes(recipes: Sequence[Recipe]) -> None:
    """Refuse an unknown family, and any of their shared options that all would ignore."""
    for method in (recipe.method for recipe in recipes):
        if isinstance(method, str):
            check_choice("method", method, CONTRAST_FAMILIES)
        elif not isinstance(method, Mapping | pd.DataFrame) or not len(method):
            raise LinmodError(
                'Give each contrast a name and coefficients, as in {"b - a": [-1, 1, 0]}, '
                'or name a family such as "pairwise".'
            )
    first = recipes[0]
    for option, given, takers in [
        ("ref", first.ref, _CONTROLS),
        ("reverse", first.reverse or None, _DIRECTED),
        ("max_degree", first.max_degree, ("poly", "opoly")),
        ("scores", first.scores, ("opoly",)),
        ("exclude", first.exclude, CONTRAST_FAMILIES),
        ("include", first.include, CONTRAST_FAMILIES),
    ]:
        if given is not None and not any(recipe.name in takers for recipe in recipes):
            raise LinmodError(f"{option}= goes only with {some(takers, 15)}.")
    if first.include is not None and first.exclude is not None:
        raise LinmodError("Give include= or exclude=, not both.")


def _against(
    names: list[str], is_control: Flags, minus: str, reverse: bool
) -> tuple[list[str], Floats]:
    controls = [names[at] for at in np.flatnonzero(is_control)]
    control = controls[0] if len(controls) == 1 else f"avg({','.join(controls)})"
    labels = [_versus(names[at], control, minus, reverse) for at in np.flatnonzero(~is_control)]
    return labels, np.eye(len(names))[~is_control] - is_control / len(controls)


def _in_order(family: str, names: list[str], minus: str, reverse: bool) -> tuple[list[str], Floats]:
    """The families that need only the means' order."""
    size = len(names)
    each, steps = np.eye(size), list(pairwise(names))
    earlier, count = np.tri(size - 1, size), np.arange(1, size)[:, None]
    if family == "consec":
        return [_versus(b, a, minus, reverse) for a, b in steps], each[1:] - each[:-1]
    if family == "mean_chg":
        return [f"{a}|{b}" for a, b in steps], (1 - earlier) / (size - count) - earlier / count
    if family == "helmert":
        return [f"{name} vs earlier" for name in names[1:]], count * each[1:] - earlier
    if family == "identity":
        return names, each
    effects = (size * each - 1) / (size if family == "eff" else size - 1)
    return [f"{name} effect" for name in names], effects


def _versus(first: str, second: str, minus: str, reverse: bool) -> str:
    return f"{second} {minus} {first}" if reverse else f"{first} {minus} {second}"


def _orthogonal(scores: list[float], degree: int) -> list[NDArray[np.object_]]:
    """Orthogonal polynomials from degree 1, by the three-term recurrence in exact fractions."""
    x = np.array([Fraction(score) for score in scores])
    found = [x * 0 + 1]
    for _ in range(degree):
        raised = x * found[-1]
        found.append(raised - sum(row * (raised @ row / (row @ row)) for row in found[-2:]))
    return found[1:]


def _whole(row: NDArray[np.object_]) -> list[int]:
    """The smallest whole numbers in these proportions, as in the published tables."""
    whole = [int(x) for x in row * math.lcm(*(x.denominator for x in row))]
    divisor = math.gcd(*whole)
    return [x // divisor for x in whole]


def _places(option: str, given: object, means: Compared) -> Integers:
    chosen = np.asarray(given, dtype=object).ravel().tolist()
    return np.array([_place(option, each, means) for each in chosen], dtype=np.intp)


def _place(option: str, given: object, means: Compared) -> int:
    """A mean by its level, or as in R by its position from 1."""
    text = _level_name(given)
    found = {spelt.index(text) for spelt in means if text in spelt}
    is_number = isinstance(given, Real) and not isinstance(given, bool)
    if is_number and text.isdigit() and 1 <= int(text) <= len(means.levels):
        if found - {int(text) - 1}:
            raise LinmodError(
                f"{option}={text} could be a level or a position. Give the level as text: "
                f"{text!r}, or {means.levels[int(text) - 1]!r} for the one in that position."
            )
        return int(text) - 1
    if not found:
        raise LinmodError(
            f"{option} must be a level or a position from 1, not {given!r}. "
            f"The levels are {some(means.levels)}."
        )
    return min(found)


def _own(name: object, given: object, levels: list[str]) -> Floats:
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
    except TypeError, ValueError:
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
