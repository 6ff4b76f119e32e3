"""R's `C` and `contr.` functions, and the codings that statsmodels' formulas give to `C`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.data import Factor, Matrix, Value, label
from linmod.errors import DataError, did_you_mean
from linmod.formula.contrasts import (
    FAMILIES,
    Custom,
    Family,
    coding,
    family_matrix,
    polynomial_contrasts,
    read_contrasts,
)
from linmod.language import (
    Recall,
    as_factor_,
    count,
    factor,
    function,
    level_names_in,
    offer_coding,
)

# A coding chooses contrasts once it is shown the factor.
type Coding = Callable[[Factor], Family | Custom]


@function("C")
def with_contrasts(
    recall: Recall,
    x: Value,
    *,
    contr: Any = None,
    how_many: object = None,
    base: object = None,
    levels: Any = None,
) -> Factor:
    result = as_factor_(recall, x) if levels is None else factor(recall, x, levels=levels)
    fitted = replace(result, levels=result.levels[: len(result.levels) - result.unseen])
    if contr is None:
        contr = "contr.poly" if result.ordered and base is None else "contr.treatment"
    contrasts = contr(fitted) if callable(contr) else read_contrasts(contr)
    if base is not None:
        if contrasts != Family("treatment"):
            raise DataError("only treatment contrasts have a base")
        contrasts = Family("treatment", count(base, "base"))
    if isinstance(contrasts, Custom):
        contrasts = contrasts._replace(fill=True)
    if how_many is not None:
        values, names = coding(contrasts, fitted.levels)
        wanted = count(how_many, "how.many")
        contrasts = _custom(Matrix(values[:wanted], tuple(names[:wanted])))
    return replace(result, contrasts=contrasts)


def _custom(matrix: Matrix) -> Custom:
    return Custom(tuple(map(tuple, matrix.values.tolist())), matrix.names)


def _offer_contrasts(name: str) -> None:
    @function(f"contr.{name}")
    def matrix(*, n: Any, base: float = 1) -> Matrix:
        levels = level_names_in(n if np.ndim(n) else range(1, count(n, "n", 2) + 1))
        return family_matrix(Family(name, count(base, "base")), tuple(levels))


for _name in FAMILIES:
    _offer_contrasts(_name)


@offer_coding("Treatment")
def _treatment(*, reference: object = None, base: object = None) -> Coding:
    wanted = base if reference is None else reference
    return lambda x: Family("treatment", 1 if wanted is None else _place(wanted, x) + 1)


@offer_coding("Sum")
def _sum(*, omit: object = None) -> Coding:
    def omitting(x: Factor) -> Custom:
        values = np.insert(np.eye(len(x.levels) - 1), _place(omit, x), -1, axis=1)
        return _custom(Matrix(values))

    return (lambda _: Family("sum")) if omit is None else omitting


@offer_coding("Helmert")
def _helmert() -> Coding:
    return lambda _: Family("helmert")


@offer_coding("Diff")
def _diff() -> Coding:
    return lambda _: Family("sdif")


@offer_coding("Poly")
def _poly(*, scores: Any = None) -> Coding:
    return lambda x: (
        Family("poly") if scores is None else _custom(polynomial_contrasts(x.levels, scores))
    )


def _place(wanted: object, x: Factor) -> int:
    """The position of a level. As in statsmodels, a number that is no level counts from 0."""
    is_number = isinstance(wanted, float)
    for at, level in enumerate(x.levels):
        if is_number and x.origin == "numbers":
            if float(level) == wanted:
                return at
        elif not is_number and level == label(wanted):
            return at
    if isinstance(wanted, float) and wanted.is_integer():
        if label(wanted) in x.levels:
            raise DataError(
                f"{label(wanted)} could be a position or a level: write a level in quotes"
            )
        if -len(x.levels) <= wanted < len(x.levels):
            return int(wanted) % len(x.levels)
    raise DataError(f"{label(wanted)!r} is not a level. {did_you_mean(label(wanted), x.levels)}")
