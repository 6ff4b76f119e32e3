"""Which means are wanted: the arguments `specs`, `by`, `at` and `cov_reduce`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import like, numbers, to_pandas
from linmod.errors import LinmodError
from linmod.language import Call, Chain, Constant, Node, names_in, parse_formula
from linmod.means.families import CONTRAST_FAMILIES
from linmod.means.grid import Grid, reference_grid
from linmod.means.predictors import columns_of, read_at
from linmod.means.reports import Names, listed
from linmod.models import Model
from linmod.rows import Partition

type Reducer = Callable[[Floats], ArrayLike] | bool | None


def read_specs(grid: Grid, specs: object, by: Names) -> tuple[list[str], list[str], str | None]:
    """The compared predictors, those of the groups, and any family of contrasts."""
    compared, within, method = _read_spec(specs, list(grid.predictors))
    compared, within = (
        [grid.predictor_for(name) for name in names]
        for names in (compared, [*within, *listed(by, "by")])
    )
    # A nested factor's levels mean nothing without its parents', so they come along.
    within = grid.with_parents(within)
    nested = [name for name in compared if name in grid.nests]
    compared = [name for name in grid.with_parents([*nested, *compared]) if name not in within]
    return compared, within, method


def grid_at(model: Model, at: object, cov_reduce: Reducer, cov_keep: Names) -> Grid:
    """The reference grid, with each covariate at the values that these arguments give it."""
    chosen = read_at(at)
    grid = reference_grid(model, chosen)
    kept = [grid.predictor_for(name) for name in listed(cov_keep, "cov_keep")]
    if not (cov_reduce is None or isinstance(cov_reduce, bool) or callable(cov_reduce)):
        raise LinmodError("cov_reduce must be a function such as np.median, or False.")
    reduced = {}
    for name, each in grid.predictors.items():
        reducer = False if name in kept else cov_reduce
        if each.is_measured and name not in chosen and reducer not in (None, True):
            parts = model.rows.collect(partial(_present, node=each.node))
            values = _reduced(np.concatenate(parts), reducer)
            reduced[name] = to_pandas(like(each.values, values))
    return reference_grid(model, {**chosen, **reduced}) if reduced else grid


def _present(rows: Partition, node: Node) -> Floats:
    (values,) = map(numbers, columns_of(rows, [node]))
    return np.asarray(values[~np.isnan(values)])


def _reduced(values: Floats, reducer: object) -> Floats:
    if reducer is range:  # R's range, as someone from R means it.
        return np.unique([values.min(), values.max()])
    return np.unique(np.asarray(reducer(values) if callable(reducer) else values, dtype=float))


def _read_spec(spec: object, known: list[str]) -> tuple[list[str], list[str], str | None]:
    """The compared variables, the `by` variables and the method of `method ~ compared | by`."""
    if isinstance(spec, list | tuple) and all(isinstance(name, str) for name in spec):
        return list(spec), [], None
    if not isinstance(spec, str):
        raise LinmodError(f'specs must be a formula such as "~ a | b", not {spec!r}.')
    if spec in known:
        return [spec], [], None
    left, right = parse_formula(spec if "~" in spec else f"~{spec}")
    if left is not None and left.text not in CONTRAST_FAMILIES:
        raise LinmodError(
            f'Only a family of contrasts, such as "pairwise", can stand before the ~, not '
            f"{left.text!r}. For other comparisons, use contrast()."
        )
    compared, *by = right.children if right.is_chain("|") else [right]
    names = [name for node in by for name in _names(node, known)]
    return _names(compared, known), names, left.text if left else None


def _names(node: Node, known: list[str]) -> list[str]:
    if isinstance(node, Call) and node.text in known:
        return [node.text]
    if node.is_chain("$") or node.text == ".":
        return known if node.text == "." else [node.text]
    if isinstance(node, Chain):
        if not all(operator in ("*", "+", ":", "/", "%in%") for operator, _ in node.rest):
            raise LinmodError(f"Cannot read {node.text} in specs. Join variables with *, + or |.")
        return [name for part in node.children for name in _names(part, known)]
    return [] if isinstance(node, Constant) and node.value == 1 else names_in(node) or [node.text]
