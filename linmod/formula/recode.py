"""The same terms under other contrasts, as a change of the design's columns."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.data import Factor, Matrix, Value
from linmod.formula.design import Columns, Design, Part, write

# A row that is made up: some variables, each with its level or with the column that is 1.
type Point = dict[int, int]


def recoding(old: Design, new: Design) -> Floats | None:
    """The matrix A with X_new = X_old·A on any rows, or None if there is none."""
    result = np.zeros((len(old.names), len(new.names)))
    own = dict(zip(_term_sets(old), old.blocks, strict=True))
    places = {node.text: at for at, node in enumerate(new.terms.variables)}
    renamed = {at: places.get(node.text, -1) for at, node in enumerate(old.terms.variables)}
    for variables, block in zip(_term_sets(new), new.blocks, strict=True):
        full = own.get(variables)
        if full is None or not all(map(_is_indicators, full.parts)):
            return _solved(old, new)
        if block.width == full.width == 1:  # A product of numbers is itself under any coding.
            result[full.start, block.start] = 1
            continue
        # Each of the old columns is 1 in one cell, so the new ones' values there are exact.
        cells = _cells(old, [part.variable for part in full.parts])
        points = [{renamed[at]: code for at, code in cell.items()} for cell in cells]
        result[full.start : full.stop, block.start : block.stop] = _at(new, [block], points).T
    return result


def _term_sets(design: Design) -> list[frozenset[str]]:
    return [frozenset[str]()] * design.terms.intercept + list(design.terms.sets)


def _is_indicators(part: Part) -> bool:
    table = part.table
    return table is None or np.array_equal(table, np.eye(table.shape[1]))


def _cells(design: Design, variables: Sequence[int]) -> list[Point]:
    """Each combination of some variables' levels or columns, the first varying fastest."""
    shapes = design.shapes
    codes = product(*(range(len(shapes[at].names)) for at in reversed(variables)))
    return [dict(zip(reversed(variables), each, strict=True)) for each in codes]


def _at(design: Design, blocks: Sequence[Columns], points: list[Point]) -> Floats:
    """Some terms' columns. A factor that a point leaves out has its first level, and a number 0."""
    values: dict[int, Value] = {}
    shapes = design.shapes
    for at in {part.variable for block in blocks for part in block.parts}:
        codes = np.array([point.get(at, -1) for point in points], dtype=np.intp)
        if shapes[at].is_factor:
            values[at] = Factor(np.maximum(codes, 0), ())
        else:
            values[at] = Matrix((np.arange(len(shapes[at].names))[:, None] == codes) * 1.0)
    columns = np.empty((sum(block.width for block in blocks), len(points)))
    write(blocks, values, slice(None), columns)
    return columns


def _solved(old: Design, new: Design) -> Floats | None:
    """A, by least squares on made-up rows: each cell of each subset of a term's variables."""
    terms = old.terms.terms
    parts = {part for term in terms for n in range(len(term) + 1) for part in combinations(term, n)}
    points = [point for part in sorted(parts) for point in _cells(old, part)]
    before, after = (_at(design, design.blocks, points) for design in (old, new))
    result: Floats = scipy.linalg.lstsq(before.T, after.T, 1e-11, lapack_driver="gelsy")[0]
    if not np.allclose(result.T @ before, after, atol=1e-7):
        return None
    result[np.abs(result) < 1e-12 * np.abs(result).max(axis=0)] = 0
    return result
