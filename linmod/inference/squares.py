"""Sums of squares of types I, II and III, from the triangle alone."""

from collections.abc import Sequence

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.formula import Design, recoding
from linmod.linalg import Solution, Triangle, lost_effects, norms, reveal_rank, solve, upper
from linmod.models import Linear, Squares, sequential_squares


def type_one(model: Linear) -> dict[str, Squares]:
    """Each term after those before it."""
    return sequential_squares(model.design, model.solution.kept, model.solution.effects)


def type_two(model: Linear) -> dict[str, Squares]:
    """Each term after all the others that do not contain it."""
    design = model.design
    return {
        label: _added(model, model.solution, own, above)
        for label, own, above in zip(
            design.terms.labels, design.term_columns, containing_columns(design), strict=True
        )
    }


def containing_columns(design: Design) -> list[list[int]]:
    """For each term, the columns of the terms that contain it."""
    pairs = list(zip(design.terms.sets, design.term_columns, strict=True))
    return [[at for other, span in pairs if own < other for at in span] for own, _ in pairs]


def type_three(model: Linear) -> dict[str, Squares]:
    """Each term after all the others, when every factor's effects sum to zero."""
    solution = _sum_coded(model)
    labels = ["(Intercept)"] * model.terms.intercept + list(model.terms.labels)
    return {
        label: _added(model, solution, range(block.start, block.stop), [])
        for label, block in zip(labels, model.design.blocks, strict=True)
    }


def _added(model: Linear, solution: Solution, columns: range, absent: Sequence[int]) -> Squares:
    """What some columns add to all the rest but the `absent`."""
    if solution.rank == solution.width:
        effects = lost_effects(solution, [*absent, *columns])[len(absent) :]
    else:
        rest = sorted(set(range(solution.width)).difference(columns, absent))
        ordered = solution.triangle.select([*rest, *columns, solution.width]).about(0.0)
        kept, _, effects, _ = reveal_rank(
            ordered, model.spec.arguments.tol, model.rows.tally.observations
        )
        effects = effects[kept >= len(rest)]
    return Squares(float(effects @ effects), len(effects))


def _sum_coded(model: Linear) -> Solution:
    """The solution that the fit would have had with `contr.sum` for every factor."""
    design, solution = model.design, model.solution
    if design.sum_coded() is design:
        return solution
    triangle = Triangle(upper(sum_coded_columns(design, solution.triangle.about(0.0)).T))
    return solve(triangle, model.spec.arguments.tol, model.rows.tally.observations)


def sum_coded_columns(design: Design, r: Floats) -> Floats:
    """The columns of a triangle of X and any responses, with `contr.sum` for every factor."""
    change, width = sum_recoding(design, design.sum_coded()), len(design.names)
    return np.hstack([recoded_columns(r[:, :width], change), r[:, width:]])


def recoded_columns(r: Floats, change: Floats) -> Floats:
    columns: Floats = r @ change
    # A column that is zero in the data must not pass for one made of rounding errors.
    columns[:, norms(columns) < 1e-11 * (norms(r) @ np.abs(change))] = 0
    return columns


def sum_recoding(design: Design, coded: Design) -> Floats:
    change = recoding(design, coded)
    if change is None:
        raise LinmodError(
            "Type III tests are not defined here: the formula lacks some lower-order terms, so "
            "the model itself changes with the contrasts. Add those terms, or use type=2."
        )
    return change
