"""How the levels of a factor become columns, by one of R's families or by the user's matrix."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
lazy from formulaic.transforms.contrasts import DiffContrasts, HelmertContrasts, SumContrasts

from linmod.arrays import Floats
from linmod.caching import cache_if
from linmod.data import Matrix, numbers, read
from linmod.errors import DataError, did_you_mean

FAMILIES = ("treatment", "sum", "helmert", "poly", "SAS", "sdif")

# R's limit: past it, polynomial contrasts cannot be held accurately.
_MAX_POLYNOMIAL_LEVELS = 95
_MANY_LEVELS = 500


class Family(NamedTuple):
    """One of R's `contr.` functions. `base` is the reference level of treatment contrasts."""

    name: str
    base: int = 1


class Custom(NamedTuple):
    """The user's own contrasts, one tuple for each. `rows` are level names, if it had them."""

    columns: tuple[tuple[float, ...], ...]
    names: tuple[str, ...]
    rows: tuple[str, ...] = ()
    # R's C() fills up too few contrasts, and lm's own argument does not.
    fill: bool = False


def read_contrasts(given: Any) -> Family | Custom:
    """A family's name, with or without its `contr.`, or a matrix with a row for each level."""
    if isinstance(given, str):
        if given.removeprefix("contr.") not in FAMILIES:
            advice = did_you_mean(given, [f"contr.{name}" for name in FAMILIES])
            raise DataError(f"There are no contrasts named {given!r}. {advice}")
        return Family(given.removeprefix("contr."))
    value = given if isinstance(given, Matrix) else read("contrasts", given)
    columns = np.atleast_2d(numbers(value))
    if not np.isfinite(columns).all():
        raise DataError("A matrix of contrasts must hold finite numbers.")
    rows = given.index if hasattr(given, "iloc") and given.index.dtype.kind not in "iu" else ()
    headings = tuple(map(str, getattr(given, "columns", ())))
    names = value.names if isinstance(value, Matrix) else headings
    return Custom(tuple(map(tuple, columns.tolist())), names, tuple(map(str, rows)))


def coding(contrasts: Family | Custom, levels: tuple[str, ...]) -> tuple[Floats, list[str]]:
    """The value of each contrast (a row) at each level (a column), and the contrasts' names."""
    if isinstance(contrasts, Family):
        matrix = family_matrix(contrasts, levels)
    else:
        matrix = _completed(contrasts, levels)
    return matrix.values, list(matrix.names or map(str, range(1, len(matrix.values) + 1)))


def family_matrix(family: Family, levels: tuple[str, ...]) -> Matrix:
    size = len(levels)
    if family.name in ("treatment", "SAS"):
        base = size if family.name == "SAS" else family.base
        if base > size:
            raise DataError(f"the base level is number {base}, but there are {size} levels")
        every = indicator_table(size)
        ends = {1: every[1:], size: every[:-1]}  # These are views, and need no room.
        values = ends[base] if base in ends else np.delete(every, base - 1, axis=0)
        return Matrix(values, levels[: base - 1] + levels[base:])
    if family.name == "sdif":
        return Matrix(_values("sdif", size), tuple(f"{b}-{a}" for a, b in pairwise(levels)))
    if family.name != "poly":
        return Matrix(_values(family.name, size))
    return polynomial_contrasts(levels)


def polynomial_contrasts(levels: tuple[str, ...], scores: Floats | None = None) -> Matrix:
    """Orthogonal polynomials in the levels' scores, which by default are evenly spaced."""
    size = len(levels)
    spacing = None if scores is None else tuple(np.ravel(scores).astype(float).tolist())
    if spacing is not None and not (
        len(spacing) == len(set(spacing)) == size and np.isfinite(spacing).all()
    ):
        raise DataError(f"the scores must be {size} distinct numbers, one for each level")
    if size > _MAX_POLYNOMIAL_LEVELS:
        raise DataError(
            f"{size} levels are too many for the polynomial contrasts of an ordered factor: "
            "write factor(x, ordered = FALSE)"
        )
    names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size)))
    return Matrix(_polynomials(spacing or tuple(range(size))), names[: size - 1])


def indicator_table(size: int) -> Floats:
    """The identity matrix. A large one is a read-only window that slides over a single 1."""
    if size <= _MANY_LEVELS:
        return np.eye(size)
    line = np.eye(1, 2 * size - 1, size - 1)[0]
    return np.lib.stride_tricks.sliding_window_view(line, size)[::-1]


@cache_if(lambda values: values.size <= 10_000)
def _values(name: str, size: int) -> Floats:
    family = {"sum": SumContrasts, "helmert": HelmertContrasts, "sdif": DiffContrasts}[name]()
    values = np.array(np.transpose(family.get_coding_matrix(list(range(size)))), float, order="C")
    values.flags.writeable = False
    return values


@cache_if(lambda values: values.size <= 10_000)
def _polynomials(scores: tuple[float, ...]) -> Floats:
    """Arnoldi's process. The three-term recurrence would lose half its digits at high degrees."""
    x, size = np.array(scores) - np.mean(scores), len(scores)
    basis = np.full((size, size), size**-0.5)
    for degree in range(1, size):
        lower, column = basis[:degree], x * basis[degree - 1]
        for _ in range(2):
            column -= lower @ column @ lower
        basis[degree] = column / np.linalg.norm(column)
    # In an interaction, a column of rounding errors would be fitted rather than aliased.
    basis[np.abs(basis) < 1e-15] = 0
    basis.flags.writeable = False
    return basis[1:]


def _completed(custom: Custom, levels: tuple[str, ...]) -> Matrix:
    """The user's contrasts, with orthonormal ones to fill up their number if that is wanted."""
    values, size = np.array(custom.columns), len(levels)
    values = values[: size - 1] if custom.fill else values
    if values.shape[1] != size:
        raise DataError(f"the contrasts have {values.shape[1]} rows, for {size} levels")
    if custom.rows:
        if set(custom.rows) != set(levels):
            raise DataError(f"the rows of the contrasts are not labelled by the levels {levels}")
        values = values[:, [custom.rows.index(level) for level in levels]]
    given = len(values)
    if custom.fill and given < size - 1:
        spanned = np.column_stack([np.ones(size), values.T])
        if np.linalg.matrix_rank(spanned) <= given:
            raise DataError("the contrasts are linearly dependent")
        values = np.vstack([values, np.linalg.qr(spanned, "complete")[0][:, given + 1 :].T])
    return Matrix(values, custom.names and (*custom.names[:given], *[""] * (len(values) - given)))
