"""How the levels of a factor become columns, and R's functions that choose among the ways."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.caching import cache_if
from linmod.data import Factor, Matrix, Value, numbers, read
from linmod.errors import DataError, did_you_mean
from linmod.language import Recall, as_factor_, count, function, level_names_in

FAMILIES = ("treatment", "sum", "helmert", "poly", "SAS")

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
    if family.name != "poly":
        return Matrix(_values(family.name, size))
    if size > _MAX_POLYNOMIAL_LEVELS:
        raise DataError(
            f"{size} levels are too many for the polynomial contrasts of an ordered factor: "
            "write factor(x, ordered = FALSE)"
        )
    names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size)))
    return Matrix(_values("poly", size), names[: size - 1])


def indicator_table(size: int) -> Floats:
    """The identity matrix. A large one is a read-only window that slides over a single 1."""
    if size <= _MANY_LEVELS:
        return np.eye(size)
    line = np.eye(1, 2 * size - 1, size - 1)[0]
    return np.lib.stride_tricks.sliding_window_view(line, size)[::-1]


@cache_if(lambda values: values.size <= 10_000)
def _values(name: str, size: int) -> Floats:
    from formulaic.transforms import contrasts

    family = {
        "sum": contrasts.SumContrasts(),
        "helmert": contrasts.HelmertContrasts(),
        "poly": contrasts.PolyContrasts(),
    }[name]
    matrix = np.asarray(family.get_coding_matrix(list(range(size))), dtype=float)
    if name == "poly":  # The recurrence drifts from orthogonality at high degrees.
        basis, triangle = np.linalg.qr(np.column_stack([np.ones(size), matrix]))
        matrix = np.where(matrix == 0, 0, (basis * np.sign(np.diag(triangle)))[:, 1:])
    values = np.ascontiguousarray(matrix.T)
    values.flags.writeable = False
    return values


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


@function("C")
def with_contrasts(
    recall: Recall, x: Value, *, contr: Any = None, how_many: object = None, base: object = None
) -> Factor:
    result = as_factor_(recall, x)
    if contr is None:
        contr = "contr.poly" if result.ordered and base is None else "contr.treatment"
    contrasts = read_contrasts(contr)
    if base is not None:
        if contrasts != Family("treatment"):
            raise DataError("only treatment contrasts have a base")
        contrasts = Family("treatment", count(base, "base"))
    if isinstance(contrasts, Custom):
        contrasts = contrasts._replace(fill=True)
    if how_many is not None:
        values, names = coding(contrasts, result.levels[: len(result.levels) - result.unseen])
        wanted = count(how_many, "how.many")
        contrasts = Custom(tuple(map(tuple, values[:wanted].tolist())), tuple(names[:wanted]))
    return replace(result, contrasts=contrasts)


def _offer_contrasts(name: str) -> None:
    @function(f"contr.{name}")
    def matrix(*, n: Any, base: float = 1) -> Matrix:
        levels = level_names_in(n if np.ndim(n) else range(1, count(n, "n", 2) + 1))
        return family_matrix(Family(name, count(base, "base")), tuple(levels))


for _name in FAMILIES:
    _offer_contrasts(_name)
