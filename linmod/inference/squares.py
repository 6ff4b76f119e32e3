"""Type II and III sums of squares, from the triangular factor alone."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.formula.contrasts import Family
from linmod.formula.design import Design, build_design, write
from linmod.formula.values import Factor, Matrix
from linmod.linalg.solve import Solution, norms, reveal_rank, solve
from linmod.linalg.triangle import Triangle, upper
from linmod.model.fit import Fit


class Squares(NamedTuple):
    """What a term adds to a model."""

    total: float
    df: int


def type_two(fit: Fit) -> dict[str, Squares]:
    """Each term after all the others that do not contain it."""
    sets, columns = fit.terms.sets, fit.design.term_columns
    result = {}
    for label, own, variables in zip(fit.terms.labels, columns, sets, strict=True):
        above = [
            at
            for other, span in zip(sets, columns, strict=True)
            if variables < other
            for at in span
        ]
        result[label] = _added(fit, fit.solution, own, above)
    return result


def type_three(fit: Fit) -> dict[str, Squares]:
    """Each term after all the others, when every factor's effects sum to zero."""
    solution = _sum_coded(fit)
    labels = ["(Intercept)"] * fit.terms.intercept + fit.terms.labels
    return {
        label: _added(fit, solution, range(block.start, block.stop), [])
        for label, block in zip(labels, fit.design.blocks, strict=True)
    }


def _added(fit: Fit, solution: Solution, columns: range, absent: Sequence[int]) -> Squares:
    """What some columns add to all the rest but the `absent`."""
    if solution.rank == solution.width:
        # The rows of R⁻¹ span what is lost with their columns, so a narrow QR is enough.
        lost = np.vstack([solution.inverse[[*absent, *columns]], solution.effects])
        effects = upper(lost)[len(absent) : -1, -1]
    else:
        rest = sorted(set(range(solution.width)).difference(columns, absent))
        ordered = solution.triangle.select([*rest, *columns, solution.width]).about(0.0)
        kept, _, effects, _ = reveal_rank(ordered, fit.arguments.tol, fit.tally.observations)
        effects = effects[kept >= len(rest)]
    return Squares(float(effects @ effects), len(effects))


def _sum_coded(fit: Fit) -> Solution:
    """The solution that the fit would have had with `contr.sum` for every factor."""
    design, solution = fit.design, fit.solution
    shapes = tuple(
        shape._replace(contrasts=Family("sum")) if shape.is_factor else shape
        for shape in design.shapes.values()
    )
    if shapes == tuple(design.shapes.values()):
        return solution
    recoding = _recoding(design, build_design(design.terms, shapes))
    r = solution.triangle.about(0.0)
    columns = r[:, :-1] @ recoding
    # A column that is zero in the data must not pass for one made of rounding errors.
    columns[:, norms(columns) < 1e-11 * (norms(r[:, :-1]) @ np.abs(recoding))] = 0
    triangle = Triangle(upper(np.vstack([columns.T, r[:, -1]])))
    return solve(triangle, fit.arguments.tol, fit.tally.observations)


def _recoding(old: Design, new: Design) -> Floats:
    """The matrix A with X_new = X_old·A on any rows."""
    values, size = _telling_rows(old)
    before, after = np.empty((2, len(old.names), size))
    write(old.blocks, values, slice(None), before)
    write(new.blocks, values, slice(None), after)
    recoding: Floats = scipy.linalg.lstsq(before.T, after.T, 1e-11, lapack_driver="gelsy")[0]
    if not np.allclose(recoding.T @ before, after, atol=1e-7):
        raise LinmodError(
            "Type III tests are not defined here: the formula lacks some lower-order terms, so "
            "the model itself changes with the contrasts. Add those terms, or use type=2."
        )
    recoding[np.abs(recoding) < 1e-12 * np.abs(recoding).max(axis=0)] = 0
    return recoding


def _telling_rows(design: Design) -> tuple[dict[int, Factor | Matrix], int]:
    """Made-up rows, on which columns agree only if they always do.

    Each term's variables take all their levels, or 0 and 1, while the others stay at the first.
    """
    sizes = {at: len(shape.names) + (not shape.is_factor) for at, shape in design.shapes.items()}
    points = {
        tuple((at, code) for at, code in zip(term, codes, strict=True) if code): None
        for term in design.terms.terms
        for codes in product(*(range(sizes[at]) for at in term))
    }
    codes = {at: np.zeros(len(points), dtype=np.intp) for at in sizes}
    for row, point in enumerate(points):
        for at, code in point:
            codes[at][row] = code
    values: dict[int, Factor | Matrix] = {
        at: Factor(codes[at], ()) if shape.is_factor else Matrix(np.eye(sizes[at])[1:, codes[at]])
        for at, shape in design.shapes.items()
    }
    return values, len(points)
